"""Stable-Baselines3, on our own `VecEnv` and through SuperSuit."""

import numpy as np
import pytest
import supersuit
import torch
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

from rover_envs import make_batch, make_env, make_vec, register
from rover_envs.api.sb3 import SB3VecEnv
from tests.api.test_extras import ALL, BOTH_DOMAINS
from tests.playing import action_dict, random_actions, vector_actions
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


def test_ppo_trains_on_a_registered_id_with_discrete_actions_and_early_endings(own_id):
    easy = {"n_pois": 1, "team_size": 1, "observation_radius": 8, "actions": "discrete"}
    register(own_id, "rover_depleting_v0", **easy)
    trained_on(SB3VecEnv(own_id, 4), seed=0)
    with pytest.raises(ValueError, match="vector_rewards=False"):
        SB3VecEnv(own_id, vector_rewards=True)


def test_ppo_trains_through_supersuit(env_id, page):
    env = page["through_supersuit"](env_id, max_cycles=10)
    one_world, other_world = np.split(env.reset(), 2)
    assert not np.array_equal(one_world, other_world)
    trained_on(env)


def test_the_docs_page_learns(page):
    assert page["train"]("rover_required_v0", 5, seed=1)[-1][1] > 0.25  # random gets 0.15


def by_agent(array, n_worlds=2):
    """From the order of `make_vec`'s slots to that of SB3's."""
    return array.reshape(n_worlds, -1, *array.shape[1:]).swapaxes(0, 1).reshape(array.shape)


def test_an_ending_is_reported_as_sb3_expects(env_id):
    env, twin = SB3VecEnv(env_id, 2, max_cycles=20), make_vec(env_id, 2, max_cycles=20)
    env.seed(3)
    assert_array_equal(env.reset(), by_agent(twin.reset(seed=3)[0]))
    returns = 0
    for actions in vector_actions(twin, 20):
        observations, rewards, ended, infos = env.step(torch.from_numpy(by_agent(actions)))
        *arrays, info = twin.step(actions)
        expected, expected_rewards, terminated, truncated = map(by_agent, arrays)
        returns += expected_rewards
        assert_array_equal(rewards, expected_rewards.astype(np.float32))
        assert_array_equal(ended, terminated | truncated)
        assert_array_equal([each["team_score"] for each in infos], by_agent(info["team_score"]))
        assert ["terminal_observation" in each for each in infos] == ended.tolist()
    assert ended.all() and len({id(each) for each in infos}) == env.num_envs
    assert_array_equal([each["terminal_observation"] for each in infos], expected)
    assert_array_equal([each["TimeLimit.truncated"] for each in infos], truncated)
    reports = [(each["episode"]["r"], each["episode"]["l"]) for each in infos if "episode" in each]
    assert_allclose(reports, [(returns[world::2].mean(), 20) for world in (0, 1)], atol=1e-9)
    assert_array_equal(observations, by_agent(twin.reset()[0]))
    assert not any(each["team_score"] for each in env.reset_infos)
    assert_array_equal(env.reset(), by_agent(twin.reset()[0]))  # the seed was for one reset only


class Ahead:
    def predict(self, observations, **_):
        return np.tile([0.5, 0.1], (len(observations), 1)), None


@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
@pytest.mark.parametrize(
    ("n_worlds", "n_episodes", "wrap"),
    [(1, 5, None), (2, 5, None), (8, 5, None), (2, 11, None), (8, 5, VecMonitor)],
)
def test_evaluate_policy_scores_as_many_different_episodes_as_asked(n_worlds, n_episodes, wrap):
    settings = {"n_rovers": 4, "reward_mode": "system", "poi_change_fraction": 1}
    env = SB3VecEnv("rover_classic_v0", n_worlds, observation_radius=30, **settings)
    env.seed(0)
    returns, lengths = evaluate_policy(
        Ahead(), wrap(env) if wrap else env, n_episodes, return_episode_rewards=True
    )
    assert len(set(returns)) == n_episodes and lengths == [40] * n_episodes


def test_a_reset_by_index_restarts_only_the_worlds_of_those_slots():
    env = SB3VecEnv("rover_classic_v0", 3)
    env.reset()
    env.step(np.ones((env.num_envs, 2)))
    ((observation, info),) = env.env_method("reset", seed=[0, 7, 0], indices=4)
    assert env.vec.scene().step.tolist() == [1, 0, 1]
    assert_array_equal(observation, make_env("rover_classic_v0").reset(seed=7)[0]["rover_1"])
    assert info["team_score"] == 0
    assert len(env.env_method("reset")) == env.num_envs and not env.vec.scene().step.any()
    with pytest.raises(ValueError, match="all worlds step together"):
        env.env_method("step", np.ones((env.num_envs, 2)), indices=0)


def test_supersuits_frame_skip_repeats_an_action(env_id):
    env, twin = supersuit.frame_skip_v0(make_env(env_id), 4), make_env(env_id)
    env.reset(seed=0), twin.reset(seed=0)
    actions = action_dict(twin)
    assert_equal(env.step(actions)[0], [twin.step(actions) for _ in range(4)][-1][0])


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
    assert env.observation_names == single.observation_names
    assert_equal(env.env_method("state", indices=0), [single.state()[None]])
    with pytest.raises(AttributeError, match="settings are fixed"):
        env.set_attr("reward_mode", "local")
    with pytest.raises(ValueError, match="the same for all slots"):
        env.set_attr("max_cycles", 3, indices=0)
    env.set_attr("max_cycles", 3)
    assert env.vec.config.max_cycles == env.max_cycles == 3


@BOTH_DOMAINS
def test_extras_reach_each_slots_observation_info_and_mask(env_id, settings):
    settings = settings | {"extras": ALL, "max_cycles": 4}
    env, batch = SB3VecEnv(env_id, 3, **settings), make_batch(env_id, 3, **settings)

    def by_slot(values):
        return np.concatenate(values.swapaxes(0, 1))

    def assert_seen(seen, observations, info):
        expected = {name: info[name] for name in ("heard", "entities", "entity_mask")}
        expected["observation"] = observations
        assert_equal(seen, {name: by_slot(each) for name, each in expected.items()})

    env.seed(0)
    assert_seen(env.reset(), *batch.reset(seed=0))
    for actions in random_actions(batch, 4):
        assert_array_equal(env.env_method("action_masks"), by_slot(batch.extras()["action_mask"]))
        seen, _, _, infos = env.step(by_slot(actions))
        observations, *_, info = batch.step(actions)
        for name in batch.extra_spaces:
            assert_array_equal([own[name] for own in infos], by_slot(info[name]))
    last = {name: np.array([own["terminal_observation"][name] for own in infos]) for name in seen}
    assert_seen(last, observations, info)
    assert_seen(seen, *batch.reset())
    ((observation, _),) = env.env_method("reset", indices=1)
    assert env.observation_space.contains(observation)


@BOTH_DOMAINS
def test_maskable_ppo_obeys_the_masks_and_reads_the_entities(env_id, settings):
    from sb3_contrib import MaskablePPO

    env = VecNormalize(SB3VecEnv(env_id, 2, extras=ALL, **settings), norm_obs_keys=["observation"])
    model = MaskablePPO("MultiInputPolicy", env, n_steps=32, batch_size=32, n_epochs=1, seed=0)
    played = model.learn(1).rollout_buffer
    allowed = played.action_masks[np.arange(len(played.actions)), played.actions[:, 0].astype(int)]
    assert allowed.all() and played.observations["entities"].any()
    assert not played.action_masks.all()
    with pytest.raises(ValueError, match="extras="):
        SB3VecEnv(env_id).action_masks()
