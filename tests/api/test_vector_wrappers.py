"""Gymnasium's own vector wrappers, on every id."""

import numpy as np
import pytest
from gymnasium.spaces import Box
from gymnasium.wrappers import vector as wrappers
from numpy.testing import assert_allclose, assert_array_equal

from rover_envs import make_vec
from tests.playing import vector_actions

pytestmark = pytest.mark.filterwarnings("error")


def both_ways(env_id, wrap, n_steps=12, **settings):
    """The steps of a wrapped env, and those of a bare one."""
    bare = make_vec(env_id, 2, max_cycles=5, **settings)
    wrapped = wrap(make_vec(env_id, 2, max_cycles=5, **settings))
    bare.reset(seed=0), wrapped.reset(seed=0)
    actions = vector_actions(bare, n_steps)
    return [wrapped.step(each) for each in actions], [bare.step(each) for each in actions]


def test_episode_statistics_count_whole_episodes(env_id):
    wrapped, bare = both_ways(env_id, wrappers.RecordEpisodeStatistics)
    for first, last in [(0, 4), (6, 10)]:
        episode = wrapped[last][4]["episode"]
        assert (episode["l"] == 5).all()
        assert_allclose(episode["r"], sum(step[1] for step in bare[first : last + 1]))


def test_normalising_observations_and_rewards(env_id):
    def wrap(vec):
        return wrappers.NormalizeReward(wrappers.NormalizeObservation(vec))

    wrapped, bare = both_ways(env_id, wrap)
    assert abs(wrapped[-1][0].mean()) < 1 and np.isfinite(wrapped[-1][0]).all()
    assert_array_equal(np.sign(wrapped[-2][1]), np.sign(bare[-2][1]))


def test_clipping_rewards_and_reshaping_observations(env_id):
    def wrap(vec):
        column = (*vec.single_observation_space.shape, 1)
        return wrappers.ClipReward(wrappers.ReshapeObservation(vec, column), 0.5, 1.0)

    for wrapped, bare in zip(*both_ways(env_id, wrap), strict=True):
        assert_array_equal(wrapped[0], bare[0][..., None])
        assert_array_equal(wrapped[1], bare[1].clip(0.5, 1.0))


@pytest.mark.filterwarnings("ignore:.*precision lowered")
def test_clipping_continuous_actions(env_id):
    if not isinstance(make_vec(env_id).single_action_space, Box):
        pytest.skip("the actions are discrete")
    wrapped, bare = both_ways(env_id, wrappers.ClipAction)
    assert_array_equal(wrapped[-2][0], bare[-2][0])


def test_infos_turn_into_a_list(env_id):
    wrapped, bare = both_ways(env_id, wrappers.DictInfoToList, 5, autoreset_mode="SameStep")
    last_slot, info = wrapped[-1][4][-1], bare[-1][4]
    assert last_slot["team_score"] == info["team_score"][-1]
    assert last_slot["final_info"]["team_score"] == info["final_info"]["team_score"][-1]
    assert_array_equal(last_slot["final_obs"], info["final_obs"][-1])
