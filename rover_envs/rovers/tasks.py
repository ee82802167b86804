"""The rover ids. Each is only a dict of settings, on top of the defaults of `RoverConfig`."""

from typing import Literal

RoverId = Literal[
    "rover_required_v0",
    "rover_encouraged_v0",
    "rover_heterogeneous_v0",
    "rover_classic_v0",
    "rover_depleting_v0",
    "rover_hidden_v0",
    "rover_ordered_v0",
    "rover_timed_v0",
    "rover_moving_v0",
    "rover_typed_v0",
]
"""The built-in rover ids, for type annotations."""

Settings = dict[str, object]

# The required task as later papers run it: small, with the whole team there at once.
_CLASSIC: Settings = {
    "n_rovers": 12,
    "n_pois": 10,
    "max_cycles": 40,
    "world_size": 30,
    "max_speed": 1,
    "poi_value_range": (1, 10),
    "observation_radius": 4,
    "time_window": 0,
    "min_sq_distance": 1,
    "objective_distance": "plain",
    "team_size": 3,
}

TASKS: dict[RoverId, Settings] = {
    "rover_required_v0": {"team_size": 2},
    "rover_encouraged_v0": {"task": "encouraged", "team_size": 2},
    "rover_heterogeneous_v0": {
        "task": "heterogeneous",
        "blue_fraction": 0.5,
        "beta_blue": 1,
        "beta_green": 1,
    },
    "rover_classic_v0": _CLASSIC,
    "rover_depleting_v0": _CLASSIC
    | {
        "team_rule": "flat",
        "scoring": "first",
        "observation_radius": 2,
        "when_observed": "vanish",
        "end_when_done": True,
    },
    "rover_hidden_v0": _CLASSIC
    | {
        "rovers": {
            "rover": {"count": 9, "senses": ["rover", "uav"]},
            "uav": {"count": 3, "max_speed": 2},
        },
        "observed_by": ["rover"],
        "observation_radius": 2,  # too small for a blind sweep
        "when_observed": "vanish",  # so that a UAV can tell when to lead on
    },
    "rover_ordered_v0": _CLASSIC
    | {
        # The flags are how a rover can sense that the next type is unlocked.
        "pois": {
            "beacon": {"count": 2, "when_observed": "flag"},
            "relay": {"count": 2, "after": ["beacon"], "when_observed": "flag"},
            "rock": {"count": 6, "after": ["relay"]},
        }
    },
    "rover_timed_v0": _CLASSIC
    | {"pois": {"urgent": {"count": 4, "open_steps": (0, 16)}, "steady": {"count": 6}}},
    "rover_moving_v0": _CLASSIC | {"poi_speed": 0.4},
    "rover_typed_v0": _CLASSIC
    | {
        "rovers": {"scout": {"count": 4}, "digger": {"count": 4}, "hauler": {"count": 4}},
        "pois": {
            "vein": {"count": 4, "team_size": {"scout": 1, "digger": 2}},
            "cache": {"count": 3, "team_size": {"scout": 1, "hauler": 2}},
            "wreck": {"count": 3, "team_size": {"scout": 1, "digger": 1, "hauler": 1}},
        },
    },
}
