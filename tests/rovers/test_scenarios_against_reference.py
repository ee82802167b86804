"""Compiled kernels against the plain reference, on random scenarios that share a few of them."""

import pytest

from rover_envs import make_batch
from tests.rovers.auditing import audit
from tests.rovers.random_scenarios import (
    SHIFT,
    TEAM_RULES,
    random_scoring,
    with_an_open_team,
    with_every_feature,
)
from tests.sampling import sampled

SENSORS = {"sectors": "edged", "sensor_reduce": "mean", "empty_reading": -1, "n_sectors": 6}


def scenario(seed, mode):
    settings = with_every_feature(random_scoring(seed, TEAM_RULES[:5]))
    return settings | SENSORS | {"reward_mode": mode}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("mode", sampled(["dpp", "standing_still"], "dpp"))
def test_every_feature_at_once(mode, seed):
    audit(make_batch("rover_classic_v0", 2, **scenario(seed, mode)), seed)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("mode", sampled(["dpp", "standing_still"], "dpp"))
def test_open_teams(mode, seed):
    settings = with_an_open_team(scenario(seed, mode), seed, 2) | {"observe_time": True}
    audit(make_batch("rover_classic_v0", 2, **settings), seed)


@pytest.mark.parametrize("own_rule", [None, SHIFT], ids=["named", "steps"])
@pytest.mark.parametrize("mode", sampled(["dpp", "indirect"], "dpp"))
def test_more_rovers_than_a_word_has_bits(mode, own_rule):
    settings = scenario(7, mode) | {"max_cycles": 3, "observation_radius": 2, "time_window": 1}
    if own_rule:
        settings["pois"] = {"site": {"count": 3, "team_rule": own_rule, "team_size": 3}}
        settings["rovers"] = {"scout": {}, "digger": {}}
    for kind in settings["rovers"].values():
        kind["count"] = 1 + 66 // len(settings["rovers"])
    [episode] = audit(make_batch("rover_classic_v0", 1, **settings), 0, sensors=False)
    assert episode.paid[64:].any()
