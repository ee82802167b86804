"""Other labs' rover domains, from settings alone.

labs.npz holds eight episodes of six rovers and four POIs, and the numbers that each repository
below gave for them, at the commit named. Its own functions were called with one position per rover
and step: first the score, then the sensors. docs/labs.md says where their loops differ.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rover_envs import make_batch
from tests.rovers.driving import close
from tests.snippets import DOCS, run_page

DATA = dict(np.load(Path(__file__).with_name("labs.npz")))
PAGE = run_page(DOCS / "labs.md")
SHARED = {"n_rovers": 6, "n_pois": 4, "world_size": 20, "max_cycles": 12}
EDGED = {"sectors": "edged", "angular_weighting": False}


class Lab(NamedTuple):
    settings: dict
    channels: tuple = (0, 1)  # which of ours each of theirs is
    clockwise: bool = False  # their sectors run from +y
    unit_values: bool = False
    from_behind: bool = False  # their sectors begin half a turn on
    scale: float = 1  # of all lengths
    pois: tuple = (0, 1, 2, 3)  # which of the stored ones each of ours is


INFLUENCE = EDGED | {
    "rovers": {"rover": {"count": 4, "sensor_range": 6}, "uav": {"count": 2, "sensor_range": 12}},
    "observed_by": ["rover"],
    "team_size": 2,
    "team_rule": "product",
    "frame": "world",
    "sensor_reduce": "mean",
    "sensor_floor": 0.001,
    "empty_reading": -1,
}
HIDDEN = {"count": 4, "sensor_range": 6, "senses": ["rover", "uav"]}
TAKEN = EDGED | {
    "team_rule": "flat",
    "when_observed": "vanish",
    "frame": "world",
    "empty_reading": -1,
}


def two_objectives(first=(), second=(), **settings):
    pois = {
        "first": {"count": 2, "team_size": 2, "poi_weight": 5} | dict(first),
        "second": {"count": 2, "team_size": 1, "poi_weight": 2, "observation_radius": 3},
    }
    pois["second"] |= second
    sensors = {"sensor_falloff": "exponential", "sensor_scale": 2, "sensor_reduce": "mean"}
    settings |= EDGED | sensors | {"frame": "world", "sensor_range": 8}
    return Lab(settings | {"pois": pois, "team_rule": "flat"}, (0, 1, 2), unit_values=True)


def vmas(**settings):
    settings |= EDGED | {"world_size": 2, "max_speed": 0.1, "observation_radius": 0.4}
    settings |= {"team_rule": PAGE["LOG_OF_NEAREST"], "min_sq_distance": 1e-4, "scoring": "sum"}
    sensors = {"sensor_falloff": "inverse", "sensor_floor": 0.0025, "sensor_range": 0.8}
    return Lab(settings | sensors | {"frame": "world"}, (1, 0), from_behind=True, scale=0.1)


LAST = EDGED | {"scoring": "last", "walls": False, "team_size": 2}
SQUARED = {"objective_distance": "squared"}
COOK = LAST | {"observation_radius": 4.1, "sensor_floor": 16}
ALONE = {"frame": "world", "team_rule": "flat", "team_size": 1}
SITES = {
    f"mark{site}": {"count": 1, "poi_weight": 0, "observed_by": ["rover"], "observation_radius": 3}
    for site in range(4)
} | {
    f"dig{site}": {
        "count": 1,
        "after": [f"mark{site}"],
        "observed_by": ["excavator"],
        "observation_radius": 2,
    }
    for site in range(4)
}

WORK = {"time_window": 12, "observation_radius": 2}
PERIODS = {"early": {"count": 4, "open_steps": (1, 6)}, "late": {"count": 4, "open_steps": (7, 12)}}

LABS = {
    # github.com/zerbeln/RoverDomain, 39f1a82
    "zerbeln": Lab(EDGED | {"team_size": 2, "observation_radius": 3, "frame": "world"}),
    # github.com/AADILab/rover_domain, 91fc459
    "aadi": Lab(EDGED | {"team_size": 2, "sensor_falloff": "inverse", "sensor_floor": 1e-4}),
    # github.com/tuladhay/Rover-Domain, 7d492f0
    "tuladhay": Lab(
        EDGED
        | {"team_rule": "nearest", "objective_distance": "squared"}
        | {"score_start": True, "walls": False},
        channels=(1, 0),
    ),
    # github.com/ShawK91/MERL, 52088bd
    "merl": Lab(
        TAKEN
        | {"team_size": 2, "observation_radius": 3, "walls": False}
        | {"n_sectors": 36, "sensor_reduce": "max", "sensor_floor": 1e-6},
        channels=(1, 0),
        clockwise=True,
        unit_values=True,
    ),
    # github.com/Magraz/rovers, c3ccbac
    "magraz": Lab(
        TAKEN
        | {"score_start": True, "sensor_range": 8, "sensor_reduce": "mean", "sensor_floor": 0.001},
        channels=(1, 0),
        clockwise=True,
    ),
    # github.com/AADILab/influence-shaping, 8a71aa8
    "influence_final": Lab(INFLUENCE | {"scoring": "last", "score_start": True}, (1, 2, 0)),
    "influence_sequential": Lab(
        INFLUENCE | {"rovers": INFLUENCE["rovers"] | {"rover": HIDDEN}, "score_start": True},
        channels=(1, 2, 0),
    ),
    # github.com/raghavthakar/DMO-Python, cf54421
    "dmo_once": two_objectives(),
    "dmo_timed": two_objectives({"open_steps": (3, 7)}, {"open_steps": (5, 10), "scoring": "sum"}),
    "dmo_final": two_objectives(scoring="last"),
    # github.com/goldenrockefeller/roverdomain, a4c767f
    "rockefeller": Lab(
        EDGED | {"team_rule": "flat", "score_start": True, "walls": False},
        channels=(1, 0),
        from_behind=True,
    ),
    # github.com/JenJenChung/include, 30a2113
    "chung": Lab({"team_size": 1, "observation_radius": 4, "walls": False}),
    # github.com/jaeioursh/alignment, d871cff
    "alignment": Lab(
        LAST
        | SQUARED
        | {
            "team_rule": PAGE["NEAREST_IN_RADIUS"],
            "min_sq_distance": 12.25,
            "observation_radius": 6,
        },
        channels=(1, 0),
    ),
    # github.com/JershCook/Rover-Domain, 0f95963
    "cook_flat": Lab(COOK | {"team_rule": "flat"}, channels=(1, 0)),
    "cook_mean": Lab(
        LAST
        | SQUARED
        | {"team_rule": PAGE["MEAN_IN_RADIUS"], "min_sq_distance": 1e-6, "observation_radius": 7}
    ),
    # github.com/Magraz/vmas_rovers, 88eeb4f
    "vmas": vmas(team_size=2),
    "vmas_until_done": vmas(team_size=1, end_when_done=True),
    # github.com/zerbeln/Counterfactual_Focused_Learning, 08c6242
    "construction": Lab(
        ALONE
        | {
            "rovers": {"rover": {"count": 3}, "excavator": {"count": 3}},
            "pois": SITES,
            "n_pois": 8,
        },
        pois=(0, 1, 2, 3) * 2,
    ),
    # github.com/AndrewTFesta/island_influence, 0749ee3
    "island": Lab(
        ALONE
        | {
            "rovers": {"harvester": {"count": 3}, "excavator": {"count": 3}},
            "pois": {
                "poi": {"count": 2, "observed_by": ["harvester"]},
                "obstacle": {"count": 2, "observed_by": ["excavator"]},
            },
            "observation_radius": 2,
            "walls": False,
            "vector_rewards": True,
        },
        unit_values=True,
    ),
    # github.com/AADILab/influence-multi-objective, 8c7772f
    "marine": Lab(
        {
            "rovers": {"submarine": {"count": 4}, "vessel": {"count": 2}},
            "observed_by": ["submarine"],
            "team_size": 1,
            "scoring": "sum",
            "score_start": True,
        }
    ),
    # github.com/jaeioursh/teaming, 3c4fdf4
    "teaming": Lab(
        WORK
        | {"team_rule": PAGE["ENOUGH_VISITS"], "observation_radius": 3}
        | {"pois": PERIODS, "n_pois": 8},
        pois=(0, 1, 2, 3) * 2,
    ),
    # github.com/jaeioursh/AIC, 00a75e0
    "aic_linear": Lab(WORK | {"team_rule": PAGE["LINEAR_WORK"]}, unit_values=True),
    "aic_tanh": Lab(WORK | {"team_rule": PAGE["TANH_WORK"]}, unit_values=True),
}


def replayed(name, **settings):
    """Drive a batch along the stored paths; return it, its observations and its summed rewards."""
    lab = LABS[name]
    paths = DATA["paths"] * lab.scale
    layout = {
        "rover_positions": paths[:, 0],
        "rover_headings": DATA["start_headings"],
        "poi_positions": DATA["poi_positions"][:, lab.pois] * lab.scale,
        "poi_values": np.ones(4) if lab.unit_values else DATA["poi_values"][:, lab.pois],
    }
    settings = SHARED | lab.settings | settings
    batch = make_batch("rover_classic_v0", len(paths), layout=layout, **settings)
    observations, paid = [batch.reset(seed=0)[0]], 0
    for targets in paths.swapaxes(0, 1)[1:]:
        scene = batch.scene()
        moves = (targets - scene.rover_positions) @ [1, 1j] / lab.scale
        if batch.config.frame == "own":
            moves /= scene.rover_directions @ [1, 1j]
        step = batch.step(np.stack((moves.real, moves.imag), axis=-1))
        observations.append(step.observations)
        paid = paid + step.rewards
    return batch, np.stack(observations, axis=1), paid


def stored(*kinds):
    return [(name, kind) for name in LABS for kind in kinds if f"{name}.{kind}" in DATA]


@pytest.mark.parametrize(
    ("name", "kind"), stored("system", "difference", "system_by_type", "difference_by_type")
)
def test_their_objectives(name, kind):
    ours, theirs = getattr(replayed(name)[0].objectives(), kind), DATA[f"{name}.{kind}"]
    close(ours, theirs)


def test_construction_differs_only_by_digs_in_the_step_of_the_mark():
    offsets = DATA["paths"][:, 1:, :, None] - DATA["poi_positions"][:, None, None]
    distances = np.linalg.norm(offsets, axis=-1)  # (episodes, steps, rovers, sites)
    steps_marked = np.logical_or.accumulate((distances[:, :, :3] < 3).any(2), 1).cumsum(1)
    digging = (distances[:, :, 3:] < 2).any(2)
    only_then = (digging & (steps_marked == 1)).any(1) & ~(digging & (steps_marked > 1)).any(1)
    missed = (only_then * DATA["poi_values"]).sum(1)
    assert np.count_nonzero(missed) == 3
    close(replayed("construction")[0].objectives().system + missed, DATA["construction.paid"])


def test_the_share_that_merl_pays():
    close(replayed("merl")[0].metrics()["team_score_share"], DATA["merl.share"])


@pytest.mark.parametrize(
    ("name", "mode"), stored("dpp_per_rover", "indirect", "indirect_trajectory")
)
def test_their_rewards(name, mode):
    close(replayed(name, reward_mode=mode)[2], DATA[f"{name}.{mode}"])


@pytest.mark.parametrize("name", [name for name, _ in stored("sensors")])
def test_their_sensors(name):
    lab, theirs = LABS[name], DATA[f"{name}.sensors"]
    ours = replayed(name)[1][:, DATA["sensed_steps"]]
    by_channel = (*ours.shape[:3], len(lab.channels), -1)
    ours, theirs = ours.reshape(by_channel)[..., lab.channels, :], theirs.reshape(by_channel)
    if lab.clockwise:
        n_sectors = ours.shape[-1]
        ours = ours[..., n_sectors // 4 - 1 - np.arange(n_sectors)]
    if lab.from_behind:
        ours = np.roll(ours, ours.shape[-1] // 2, axis=-1)
    if name == "zerbeln":  # its sectors lie around the world's centre, so only the totals agree
        ours, theirs = ours.sum(axis=-1), theirs.clip(min=0).sum(axis=-1)
    assert_allclose(ours, theirs, rtol=2e-4, atol=1e-6)
