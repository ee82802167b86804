"""The paper's tasks against the plain reference, on seeded random worlds."""

from itertools import product

import pytest
from numpy.testing import assert_allclose

from rover_envs import make_batch
from tests.reference import rovers_scoring as scoring
from tests.rovers.auditing import audit, facts_of, played
from tests.rovers.driving import PAPER_IDS, close
from tests.sampling import sampled

SMALL = {"world_size": 40, "max_speed": 6, "observation_radius": 8, "start_fraction": 0.7}
WORLDS = [
    {"n_rovers": 2, "n_pois": 1, "max_cycles": 25, "world_size": 20},
    {"n_rovers": 7, "n_pois": 5, "max_cycles": 17, "team_size": 3, "time_window": 2},
    {"n_rovers": 17, "n_pois": 3, "max_cycles": 9, "time_window": 0, "failure_fraction": 0.4},
    {"n_rovers": 5, "n_pois": 3, "max_cycles": 15, "team_size": (1, 4, 2), "time_window": 40},
    {"n_rovers": 6, "n_pois": 3, "max_cycles": 15, "observation_radius": (3, 9, 14)},
    {"n_rovers": 9, "n_pois": 4, "max_cycles": 12, "failure_fraction": 0.5, "time_window": 4},
    {"n_rovers": 67, "n_pois": 2, "max_cycles": 5, "time_window": 1, "observation_radius": 4},
]


def small_batch(env_id, number, n_worlds=1, **settings):
    settings = SMALL | WORLDS[number] | settings
    if "heterogeneous" in env_id:
        settings.pop("team_size", None)
        settings |= {"blue_fraction": 0.4, "beta_blue": 1 + number % 2, "beta_green": 1.5}
    return make_batch(env_id, n_worlds, **settings)


MODES = "system", "local", "difference", "dpp"
CASES = list(product(PAPER_IDS, MODES, range(len(WORLDS)), ["all", "closest"]))
# Each task and mode once, through all the worlds. D++ and "closest" cost a kernel for each task.
SAMPLE = [
    *((*pair, n % len(WORLDS), "all") for n, pair in enumerate(product(PAPER_IDS, MODES[:3]))),
    ("rover_required_v0", "dpp", 1, "all"),
    ("rover_required_v0", "difference", 5, "closest"),
]


@pytest.mark.parametrize(("env_id", "mode", "number", "visits"), sampled(CASES, *SAMPLE))
def test_objectives_and_rewards(env_id, mode, number, visits):
    seed, settings = 10 * number + len(mode), {"reward_mode": mode, "visits": visits}
    [episode] = audit(small_batch(env_id, number, **settings), seed, sensors=mode == "system")
    _, lump = played(small_batch(env_id, number, reward_timing="episode", **settings), seed)
    assert_allclose(lump[0], episode.paid, atol=1e-9)
    if mode != "dpp":
        assert_allclose(episode.paid, getattr(episode.batch.objectives(), mode)[0], atol=1e-9)


@pytest.mark.parametrize(
    "sensor",
    [
        {"frame": "world"},
        {"sensor_range": 12, "angular_weighting": False},
        {"n_sectors": 8},
        *sampled([{"n_sectors": 1}, {"n_sectors": 3, "frame": "world"}]),
        *sampled([{"n_sectors": 7, "sensor_range": 20, "angular_weighting": False}]),
    ],
)
def test_sensor_settings(sensor):
    audit(small_batch("rover_heterogeneous_v0", 2, **sensor), 1)


def test_difference_at_the_papers_size():
    settings = {"record_trajectories": True, "max_cycles": 20, "n_pois": 25}
    batch, paid = played(make_batch("rover_required_v0", 1, **settings), 0)
    expected = scoring.difference(*facts_of(batch.episode())).sum(axis=1)
    assert max(expected) > 0
    close(paid[0], expected)
