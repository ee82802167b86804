"""Team rules, reward modes and counterfactuals of the user's own."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from rover_envs import TeamRule, counterfactual, make_batch, make_env
from tests.playing import random_actions
from tests.reference import rovers as reference
from tests.rovers.driving import FAR, RULES, as_plain, drive, step
from tests.rovers.test_against_reference import WORLDS, close, random_steps, started


def odd_teams(attendance, value, terms):
    """Not monotone: a rover more can spoil a window, and so can a closer visit."""
    if attendance.size % 2 == 0:
        return 0, 0, False
    median = attendance.distances[attendance.size // 2]
    return median, value * attendance.size / median, attendance.size > terms.team_size


def plain_odd_teams(settings, poi, value, distances, types):
    if len(types) % 2 == 0:
        return 0, 0, False
    median = sorted(distances)[len(types) // 2]
    full = len(types) > reference.for_poi(settings.team_size, poi)
    return median, value * len(types) / median, full


def two_blue(attendance, value, terms):
    return attendance.blue == 2, value * (1 + attendance.green), True


def plain_two_blue(settings, poi, value, distances, types):
    return types.count(0) == 2, value * (1 + types.count(1)), True


ODD_TEAMS = TeamRule(odd_teams)
TWO_BLUE = TeamRule(two_blue, uses_distances=False)


def played(env_id, number, **settings):
    env = started(env_id, WORLDS[number], number, **settings)
    rewards = [list(step(env, actions)[1].values()) for actions in random_steps(env, number)]
    return env, np.sum(rewards, axis=0)


@pytest.mark.parametrize("number", range(len(WORLDS) - 1))
@pytest.mark.parametrize(
    ("env_id", "rule", "plain"),
    [
        ("rover_encouraged_v0", ODD_TEAMS, plain_odd_teams),
        ("rover_heterogeneous_v0", TWO_BLUE, plain_two_blue),
    ],
)
def test_a_team_rule_gets_every_objective(env_id, rule, plain, number):
    env, paid = played(env_id, number, team_rule=rule, reward_mode="dpp")
    facts = (plain, env.config, *as_plain(env.episode()))
    close(paid, reference.dpp(*facts))
    for name in ("system", "local", "difference"):
        close(getattr(env.objectives(), name), getattr(reference, name)(*facts))
    assert env.metrics()["pois_observed"] == sum(w[2] for w in reference.best_windows(*facts))
    assert_array_equal(pickle.loads(pickle.dumps(env)).state(), env.state())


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


@pytest.mark.parametrize("env_id", RULES)
def test_counterfactuals_match_the_reference(env_id):
    env, _ = played(env_id, 5)
    episode = env.episode()
    assert counterfactual(episode) == env.objectives().system
    paths, types, pois = as_plain(episode)
    parked = np.tile(episode.poi_positions[0], (len(episode.rover_positions), 1))
    names = list(env.config.rover_counts)
    changed = counterfactual(
        episode, remove=[0, 8], replace={3: parked}, add=[parked], add_types=names[:1]
    )
    paths[3] = parked[1:].tolist()
    facts = [*paths[1:8], paths[3]], [*types[1:8], 0], pois
    assert changed == approx(reference.system(RULES[env_id], env.config, *facts), rel=1e-5)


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
