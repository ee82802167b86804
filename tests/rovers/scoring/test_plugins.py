"""Team rules, reward modes and counterfactuals of the user's own."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from rover_envs import TeamRule, counterfactual, make_batch, make_env
from tests.playing import random_actions
from tests.reference import rovers_scoring as scoring
from tests.rovers.auditing import audit, facts_of, played
from tests.rovers.driving import FAR, PAPER_IDS, drive, step
from tests.rovers.test_against_reference import WORLDS, small_batch
from tests.sampling import sampled


def odd_teams(attendance, value, terms):
    """Not monotone: a rover more can spoil a window, and so can a closer visit."""
    if attendance.size % 2 == 0:
        return 0, 0, False
    median = attendance.distances[attendance.size // 2]
    return median, value * attendance.size / median, attendance.size > terms.team_size


def two_blue(attendance, value, terms):
    return attendance.blue == 2, value * (1 + attendance.green), True


ODD_TEAMS = TeamRule(odd_teams)
TWO_BLUE = TeamRule(two_blue, uses_distances=False)
RULES = ("rover_encouraged_v0", ODD_TEAMS), ("rover_heterogeneous_v0", TWO_BLUE)


@pytest.mark.parametrize("number", range(len(WORLDS) - 1))
@pytest.mark.parametrize(("env_id", "rule"), sampled(RULES, RULES[0]))
def test_a_team_rule_gets_every_objective(env_id, rule, number):
    batch = small_batch(env_id, number, team_rule=rule, reward_mode="dpp")
    audit(batch, number, sensors=False)
    assert_array_equal(pickle.loads(pickle.dumps(batch)).state(), batch.state())


@pytest.mark.thorough
def test_a_rule_that_reads_past_its_attendance_raises():
    rule = TeamRule(lambda attendance, value, terms: (attendance.distances[1], value, True))
    with pytest.raises(IndexError):
        drive("required", [[(100, 100)]], team_rule=rule)


def removal(episode):
    rovers = range(len(episode.rover_types))
    return [episode.objectives.system - counterfactual(episode, remove=[j]) for j in rovers]


@pytest.mark.parametrize("timing", ["step", "episode"])
def test_a_reward_mode_can_rebuild_difference(timing):
    settings = {"n_rovers": 5, "n_pois": 4, "world_size": 40, "max_cycles": 6}
    settings |= {"reward_timing": timing, "scale_rewards": True}
    own = make_batch("rover_encouraged_v0", 3, reward_mode=removal, **settings)
    built_in = make_batch("rover_encouraged_v0", 3, **settings)
    own.reset(seed=0)
    built_in.reset(seed=0)
    total = 0
    for count, actions in enumerate(random_actions(own, 8)):
        if count == 2:
            own.reset(worlds=[False, True, False])
            built_in.reset(worlds=[False, True, False])
        rewards = built_in.step(actions).rewards
        assert_allclose(own.step(actions).rewards, rewards, atol=1e-9)
        total += abs(rewards).sum()
    assert total > 0


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        (lambda episode: [1.0], r"reward_mode's result must have shape \(2,\)"),
        (lambda episode: [1.0, np.nan], r"reward_mode's result\[1\]"),
        (lambda episode: episode.rover_positions.fill(0), "read-only"),
    ],
)
def test_a_faulty_reward_mode_is_named(reward, message):
    with pytest.raises(ValueError, match=message):
        drive("required", [[FAR, FAR]], reward_mode=reward)


@pytest.mark.parametrize("env_id", PAPER_IDS)
def test_counterfactuals_match_the_reference(env_id):
    episode = played(small_batch(env_id, 5, record_trajectories=True), 5)[0].episode()
    assert counterfactual(episode) == episode.objectives.system
    parked = np.tile(episode.poi_positions[0], (len(episode.rover_positions), 1))
    names = list(episode.config.rover_counts)
    changed = counterfactual(
        episode, remove=[0, 8], replace={3: parked}, add=[parked], add_types=names[:1]
    )
    facts = facts_of(episode)
    cast = [*scoring.real_cast(*facts)[:8], (names[0], parked.tolist())]
    cast[3] = cast[3][0], parked.tolist()
    assert changed == approx(scoring.system_with(*facts, cast[1:]).sum(), rel=1e-5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"remove": [2]}, "number must be from 0 to 1"),
        ({"add": [[FAR]]}, r"must have shape \(2, 2\)"),
        ({"add": [[FAR, FAR]]}, "add_types must name"),
        ({"replace": {0: [FAR, (0, 300)]}}, "must be from 0 to 250"),
        ({"remove": [0], "replace": {0: [FAR, FAR]}}, "both removed and replaced"),
    ],
)
def test_a_bad_counterfactual_is_named(changes, message):
    env, _ = drive("heterogeneous", [[FAR, FAR]], record_trajectories=True)
    with pytest.raises(ValueError, match=message):
        counterfactual(env.episode(), **changes)


def test_an_episode_holds_every_step_and_outlives_the_next():
    env, _ = drive("required", [[(1, 2)], [(3, 4)]], record_trajectories=True)
    episode = env.episode()
    env.max_cycles = 5
    env.reset()
    for _ in range(5):
        step(env, [(1, 0)])
    assert episode.rover_positions.tolist() == [[list(FAR)], [[1, 2]], [[3, 4]]]
    assert len(env.episode().rover_positions) == 6
    with pytest.raises(RuntimeError, match="record_trajectories"):
        make_env("rover_required_v0").episode()
