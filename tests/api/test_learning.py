"""The settings and the scoring that all trainers share."""

from itertools import islice

import numpy as np
import pytest
from gymnasium.vector.utils import batch_space
from numpy.testing import assert_array_equal, assert_equal

from rover_envs import make_batch, make_env
from rover_envs.api.learning import evaluate, learning_settings, uniform_actions
from tests.playing import random_actions


def test_learning_settings_change_the_rewards_but_not_the_score(env_id):
    plain, tuned = make_batch(env_id, 4), make_batch(env_id, 4, **learning_settings(env_id))
    plain.reset(seed=0), tuned.reset(seed=0)
    steps = [(plain.step(each), tuned.step(each)) for each in random_actions(plain, 30)]
    is_standard = env_id in ("stag_hunt_v0", "find_prey_v0", "wolfpack_v0")
    assert any((one.rewards != other.rewards).any() for one, other in steps) != is_standard
    assert_equal(plain.metrics(), tuned.metrics())


def test_learning_settings_draw_a_whole_new_map_each_episode():
    batch = make_batch("rover_classic_v0", 4, **learning_settings("rover_classic_v0"))
    batch.reset(seed=0)
    before = batch.scene().poi_positions
    batch.reset()
    assert (batch.scene().poi_positions != before).all()


def test_evaluate_reports_the_end_of_the_episode_that_make_env_plays(env_id):
    actions = random_actions(make_batch(env_id, 3), 25)
    upcoming, seen = iter(actions), []

    def policy(observations):
        seen.append(observations[0])
        return next(upcoming)

    episodes = evaluate(env_id, policy, 3, seed=5, max_cycles=25)
    env = make_env(env_id, max_cycles=25, extras=[])
    observations, _ = env.reset(seed=5)
    for shown, each in zip(seen, actions, strict=True):
        assert_array_equal(shown, list(observations.values()))
        observations, *_, infos = env.step(dict(zip(env.agents, each[0], strict=True)))
    expected = infos[env.possible_agents[0]] | env.metrics()
    assert {name: values[0] for name, values in episodes.items()} == expected


def test_the_random_policy_repeats_under_a_seed_and_only_then(env_id):
    def measures(seed):
        return np.array(list(evaluate(env_id, None, 8, seed, max_cycles=30).values()))

    assert_array_equal(measures(1), measures(np.int64(1)))
    assert not np.array_equal(measures(1), measures(2))


def test_bad_arguments_are_named(env_id):
    with pytest.raises(ValueError, match="n_episodes must be at least 1"):
        evaluate(env_id, None, 0)
    with pytest.raises(ValueError, match="actions must have shape"):
        evaluate(env_id, lambda observations: np.zeros(3), 2)
    with pytest.raises(ValueError, match=env_id):
        learning_settings(env_id + "1")


@pytest.mark.parametrize("settings", [{}, {"signal_size": 3}, {"actions": "discrete"}])
def test_random_actions_are_those_that_gymnasium_samples(settings):
    batch = make_batch("rover_classic_v0", 3, **settings)
    space = batch_space(batch.action_space, 3 * 12)
    space.seed(7)
    for actions in islice(uniform_actions(batch, 7), 3):
        expected = space.sample()
        assert actions.dtype == expected.dtype
        assert np.array_equal(actions.reshape(expected.shape), expected)
