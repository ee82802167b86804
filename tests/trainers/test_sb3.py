"""Stable-Baselines3, on our own `VecEnv` and through SuperSuit."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal, assert_equal
from stable_baselines3 import PPO

from rover_envs import make_env, make_vec
from rover_envs.api.sb3 import SB3VecEnv
from tests.playing import vector_actions
from tests.snippets import DOCS, run_page

pytestmark = pytest.mark.trainers


@pytest.fixture(scope="module")
def page():
    return run_page(DOCS / "sb3.md")


def weights_of(model):
    return torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach()


def trained_on(env, **arguments):
    model = PPO("MlpPolicy", env, n_steps=16, batch_size=env.num_envs, n_epochs=1, **arguments)
    before = weights_of(model)
    after = weights_of(model.learn(32 * env.num_envs))
    assert after.isfinite().all() and not after.equal(before)
    return after


def test_ppo_trains_and_repeats_under_its_seed(env_id):
    one, again, other = (
        trained_on(SB3VecEnv(env_id, 2, max_cycles=10), seed=seed) for seed in (1, 1, 2)
    )
    assert one.equal(again) and not one.equal(other)


def test_ppo_trains_through_supersuit(env_id, page):
    env = page["through_supersuit"](env_id, max_cycles=10)
    one_world, other_world = np.split(env.reset(), 2)
    assert not np.array_equal(one_world, other_world)
    trained_on(env)


def test_the_docs_page_learns(page):
    assert page["train"]("rover_required_v0", 5, seed=1)[-1][1] > 0.25  # random gets 0.15


def test_an_ending_is_reported_as_sb3_expects(env_id):
    env, twin = SB3VecEnv(env_id, 2, max_cycles=20), make_vec(env_id, 2, max_cycles=20)
    env.seed(3)
    assert_array_equal(env.reset(), twin.reset(seed=3)[0])
    for actions in vector_actions(twin, 20):
        observations, rewards, ended, infos = env.step(torch.from_numpy(actions))
        expected, expected_rewards, terminated, truncated, info = twin.step(actions)
        assert_array_equal(rewards, expected_rewards.astype(np.float32))
        assert_array_equal(ended, terminated | truncated)
        assert_array_equal([each["team_score"] for each in infos], info["team_score"])
        assert ["terminal_observation" in each for each in infos] == ended.tolist()
    assert ended.all() and len({id(each) for each in infos}) == env.num_envs
    assert_array_equal([each["terminal_observation"] for each in infos], expected)
    assert_array_equal([each["TimeLimit.truncated"] for each in infos], truncated)
    assert_array_equal(observations, twin.reset()[0])
    assert not any(each["team_score"] for each in env.reset_infos)
    assert_array_equal(env.reset(), twin.reset()[0])  # the seed was for one reset only


def test_options_apply_to_the_next_reset_alone():
    env, options = SB3VecEnv("rover_required_v0", 2), {"layout": {"poi_values": [0] * 50}}
    env.set_options(options)
    assert not env.reset()[:, :4].any()
    assert env.reset()[:, :4].any()
    with pytest.raises(TypeError, match="one dict"):
        env.set_options([options] * env.num_envs)


def test_attributes_methods_and_pictures(env_id):
    env, single = (make(env_id, render_mode="rgb_array") for make in (SB3VecEnv, make_env))
    env.seed(0), env.reset(), single.reset(seed=0)
    assert_array_equal(env.render(), single.render())
    assert env.get_attr("config", [0, 1]) == [single.config] * 2
    assert_equal(env.env_method("state", indices=0), [single.state()[None]])
    with pytest.raises(AttributeError, match="settings are fixed"):
        env.set_attr("max_cycles", 3)
