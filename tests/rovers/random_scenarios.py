"""Seeded random scenarios: small, crowded worlds in which every rule comes into play."""

import os
from random import Random

import numpy as np

from rover_envs import TeamRule

SEEDS = range(int(os.environ.get("RANDOM_SCENARIOS", 5)))
TEAM_RULES = ("required", "flat", "nearest", "product", "encouraged", "heterogeneous")
SCORINGS = ("best", "first", "last", "sum")
REWARD_MODES = ("system", "local", "difference", "dpp", "dpp_per_rover")
COUNTERFACTUAL_MODES = ("standing_still", "indirect", "indirect_trajectory")


def weather(world):
    """A wind, a drift of the POIs, and values that rise and fall."""
    world.rover_positions[..., 0] += 0.7
    world.poi_positions[:, ::2, 1] -= 0.4
    world.poi_values *= np.where(world.step % 3, 0.8, 1.7)[:, None]


def lattice(world):
    """Makes ties: things at a radius exactly, on a sector's edge, or equally near."""
    world.rover_positions = np.round(world.rover_positions / 2) * 2
    world.poi_positions = np.round(world.poi_positions / 2) * 2
    world.poi_values = np.round(world.poi_values * np.where(world.step % 2, 0.5, 2.5)[:, None])


def _escort(attendance, value, terms):
    """Reads all that a rule can, and promises nothing: one rover more can spoil a window."""
    if attendance.counts[0] == 0 or attendance.size == terms.params[0]:
        return 0.0, 0.0, False
    for rank in range(attendance.size):
        if attendance.types[rank] == 0:
            reach = terms.radius**2 - attendance.distances[rank] / terms.params[1]
    return reach, value * reach / attendance.size - 20, attendance.size >= terms.team_size


ESCORT = TeamRule(_escort, params=(3, 1.5))
ESCORT_WITH_LOCAL = TeamRule(
    _escort,
    available=lambda values, floor: 9 * values + floor,
    local=lambda value, distance: value / (1 + distance),
    params=(2, 4),
)


def _labour(attendance, value, terms):
    """Every step counts alike, up to the work that there is."""
    done = min(sum(attendance.steps) / (terms.params[0] * terms.team_size), 1.0)
    return done, done * value, done == 1


def _brief_stay(attendance, value, terms):
    """Monotone in rovers and distances, although a stay of one step is better than a longer one."""
    brief = 0
    for steps in attendance.steps:
        brief += steps == 1
    return brief, brief * value, brief >= terms.team_size


def _shift(attendance, value, terms):
    """Its worth is wrong unless each one's steps, type and distance are at the same rank."""
    quality = worth = 0.0
    for rank in range(attendance.size):
        effort = attendance.steps[rank] * (1 + attendance.types[rank])
        quality += effort
        worth += value * effort / attendance.distances[rank]
    return quality % 7, worth, quality > 2 * terms.team_size


LABOUR = TeamRule(_labour, uses_distances=False, monotone=True, params=[2], uses_steps=True)
BRIEF_STAY = TeamRule(_brief_stay, uses_distances=False, monotone=True, uses_steps=True)
SHIFT = TeamRule(_shift, uses_steps=True)


def sometimes(rng, chance, **settings):
    return {name: value for name, value in settings.items() if rng.random() < chance}


def some_of(rng, names):
    return rng.sample(names, rng.randint(1, len(names)))


def rover_type(rng, names):
    return {"count": rng.randint(1, 3)} | sometimes(
        rng,
        0.3,
        max_speed=rng.uniform(1, 8),
        sensor_range=rng.uniform(3, 12),
        senses=some_of(rng, names),
        rover_region=(1, 2, 6, 9),
    )


def poi_type(rng, rules, rover_names, earlier_names, max_cycles):
    rule = rng.choice([each for each in rules if each != "heterogeneous" or len(rover_names) == 2])
    settings = {"count": rng.randint(1, 2), "team_rule": rule, "scoring": rng.choice(SCORINGS)}
    observers = rover_names
    if rule != "heterogeneous":
        if rng.random() < 0.3:
            settings["observed_by"] = observers = some_of(rng, rover_names)
        settings["team_size"] = rng.choice((1, 1, 2, 2, 3))
        if rule != "encouraged" and rng.random() < 0.4:
            by_type = {name: rng.choice((1, 1, 2)) for name in some_of(rng, observers)}
            settings["team_size"] = by_type if rng.random() < 0.8 else None
    if earlier_names and rng.random() < 0.6:
        settings["after"] = some_of(rng, earlier_names)
    first = rng.randint(0, max_cycles // 2)
    return settings | sometimes(
        rng,
        0.3,
        poi_value_range=(0, rng.uniform(1, 30)),
        observation_radius=rng.uniform(3, 9),
        poi_region=(3, 1, 9, 8),
        open_steps=(first, rng.randint(first + 1, max_cycles + 2)),
        poi_weight=rng.choice((-1.5, 0, 0.5, 3)),
        when_observed=rng.choice(("vanish", "flag")),
        poi_speed=rng.uniform(0.2, 4),
    )


def random_scoring(seed, rules=TEAM_RULES):
    """Settings for `rover_classic_v0`: types, and everything that changes a score."""
    rng = Random(seed)
    rover_names = ["scout", "digger", "uav"][: rng.randint(1, 3)]
    poi_names = ["beacon", "rock", "ice", "crater"][: rng.randint(1, 4)]
    max_cycles = rng.randint(6, 12)
    # A type may wait for one that is listed after it.
    order = rng.sample(poi_names, len(poi_names))
    pois = {
        name: poi_type(rng, rules, rover_names, order[: order.index(name)], max_cycles)
        for name in poi_names
    }
    pois[order[-1]].pop("poi_weight", None)  # so that there is something to earn
    rovers = {name: rover_type(rng, rover_names + poi_names) for name in rover_names}
    in_regions = all("rover_region" in kind for kind in rovers.values())
    start = {} if in_regions else {"start_fraction": 0.8}
    return (
        start
        | {
            "rovers": rovers,
            "pois": pois,
            "max_cycles": max_cycles,
            "world_size": rng.choice((12, (15, 10))),
            "max_speed": 3,
            "observation_radius": 5,
            "time_window": rng.choice((0, 0, 1, 3, 20)),
            "min_sq_distance": rng.choice((0.25, 1, 6)),
            "objective_distance": "squared",
            "reward_mode": rng.choice(REWARD_MODES),
        }
        | sometimes(
            rng,
            0.3,
            score_start=True,
            end_when_done=True,
            vector_rewards=True,
            scale_rewards=True,
            reward_timing="episode",
            failure_fraction=0.4,
            walls=False,
            dynamics=weather,
            record_trajectories=True,
        )
    )


def random_work(seed):
    """Rules that read the steps. Half have few features, so that windows can be skipped."""
    rng = Random(f"work {seed}")
    if rng.random() < 0.5:
        settings = with_few_features(random_scoring(seed, (LABOUR, BRIEF_STAY, SHIFT)), seed)
    else:
        settings = random_scoring(seed, (LABOUR, BRIEF_STAY, SHIFT, ESCORT, "required"))
    return settings | {"time_window": rng.choice((0, 1, 2, 3, 5, 20))}


def with_every_feature(settings):
    """With these types first, all scenarios share a kernel, but for the reward mode's."""
    first = next(iter(settings["rovers"]))
    showcase = {
        "key": {"team_rule": "required", "team_size": {first: 1}, "scoring": "first"},
        "door": {"team_rule": "flat", "team_size": 2, "after": ["key"], "poi_speed": 1},
        "well": {"team_rule": "nearest", "team_size": 1, "scoring": "sum", "open_steps": (2, 5)},
        "reef": {"team_rule": "product", "team_size": 2, "when_observed": "flag"},
        "camp": {"team_rule": "encouraged", "team_size": 2, "after": ["door"]},
    }
    pois = {name: kind | {"count": 1} for name, kind in showcase.items()}
    rovers = settings["rovers"] | {"guide": {"count": 1, "senses": ["key"], "sensor_range": 9}}
    return settings | {"pois": pois | settings["pois"], "rovers": rovers}


def with_an_open_team(settings, seed, n_worlds):
    """A schedule, for all worlds or for each, or chance, or both."""
    rng = np.random.default_rng(seed)
    n = sum(kind["count"] for kind in settings["rovers"].values())
    shape = (n_worlds, n) if seed % 2 else (n,)
    steps = rng.integers(settings["max_cycles"] + 2, size=(2, *shape))
    join, leave = np.where(rng.random(steps.shape) < 0.4, steps, np.nan)
    layout = {"join_steps": np.nan_to_num(join), "leave_steps": np.nan_to_num(leave, nan=np.inf)}
    chance = {"team_range": (n // 3, n), "join_probability": 0.4, "leave_probability": 0.2}
    return settings | ({"layout": layout} if seed % 3 else {}) | (chance if seed % 3 < 2 else {})


def with_few_features(settings, seed):
    """Each feature that is left out is compiled away, and some shortcuts need it to be."""
    rng = Random(f"few {seed}")
    features = ["after", "scoring", "open_steps", "poi_weight", "poi_speed", "observed_by"]
    features += ["dynamics", "score_start", "end_when_done", "team_size"]
    dropped = rng.sample(features, rng.randint(len(features) - 3, len(features)))
    rule = next(iter(settings["pois"].values()))["team_rule"]
    for part in (settings, *settings["pois"].values()):
        for name in dropped:
            part.pop(name, None)
    for poi in settings["pois"].values():
        poi["team_rule"] = rule
        if rule in ("encouraged", "heterogeneous"):
            poi.pop("team_size", None)
            poi.pop("observed_by", None)
    return settings | {"team_size": None if rule == "heterogeneous" else 2}


def with_large_teams(settings, seed):
    """D++ skips the numbers of copies that cannot matter, and only large teams have any."""
    rng = Random(f"large {seed}")
    for poi in settings["pois"].values():
        if isinstance(poi.get("team_size"), dict):
            poi["team_size"] = {name: rng.randint(1, 5) for name in poi["team_size"]}
        elif "team_size" in poi:
            poi["team_size"] = rng.randint(1, 12)
    return settings | {"reward_mode": rng.choice(("dpp", "dpp_per_rover"))}


def with_closest_passes(settings):
    """The nearest scenario that `visits="closest"` applies to."""
    for poi in settings["pois"].values():
        poi |= {"scoring": "best", "after": []}
        if not isinstance(poi.get("team_size", 2), int):
            poi["team_size"] = 2
    return settings | {"visits": "closest", "dynamics": None}


def random_sensing(seed):
    """Settings that change only what rovers sense and how they act."""
    rng = Random(-seed)
    settings = {
        "sectors": rng.choice(("centred", "edged")),
        "n_sectors": rng.choice((1, 2, 3, 4, 4, 8, 13)),
        "sensor_falloff": rng.choice(("inverse_square", "inverse", "exponential", "none")),
        "sensor_reduce": rng.choice(("sum", "mean", "max")),
    }
    if settings["sensor_falloff"] == "exponential":
        settings |= sometimes(rng, 0.5, sensor_scale=3)
    elif settings["sensor_falloff"] != "none":
        settings |= sometimes(rng, 0.5, sensor_floor=rng.choice((0.1, 9)))
    return settings | sometimes(
        rng,
        0.35,
        angular_weighting=False,
        sensor_range=7,
        empty_reading=rng.choice((-1, 2)),
        frame="world",
        log_readings=True,
        observe_time=True,
        actions="discrete",
    )
