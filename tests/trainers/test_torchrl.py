"""`TorchRLEnv`, on the newest TorchRL and on the one that BenchMARL takes."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torchrl.envs import (
    ActionMask,
    Compose,
    FrameSkipTransform,
    PettingZooWrapper,
    TransformedEnv,
    check_env_specs,
)

from rover_envs import list_envs, make_batch, make_env
from rover_envs.api.torchrl import TorchRLEnv
from tests.api.test_extras import ALL, BOTH_DOMAINS, FAILING
from tests.snippets import DOCS, run_page

pytestmark = [pytest.mark.trainers, pytest.mark.benchmarl]


@pytest.fixture(scope="module")
def train():
    return run_page(DOCS / "torchrl.md")["train"]


def joined(env, data, name):
    return torch.cat([data[group, name] for group in env.group_map], 1)


@pytest.mark.parametrize(
    ("env_id", "settings"),
    [
        *((each, {}) for each in list_envs()),
        ("predator_prey_v0", {"message_size": 3}),
        ("rover_classic_v0", {"signal_size": 2}),
        ("rover_typed_v0", {"actions": "discrete", "vector_rewards": True}),
    ],
)
def test_the_specs_hold(env_id, settings):
    env = TorchRLEnv(env_id, 3, **settings)
    check_env_specs(env)
    assert env.observation_names == make_env(env_id, **settings).observation_names
    agents = [agent for names in env.group_map.values() for agent in names]
    assert agents == make_env(env_id, **settings).possible_agents
    assert all(
        agent.startswith(f"{group}_") for group in env.group_map for agent in env.group_map[group]
    )


@pytest.mark.parametrize("staggered", [False, True])
def test_a_rollout_is_what_the_batch_plays_through_its_resets(env_id, staggered):
    env, twin = TorchRLEnv(env_id, 3, seed=2, max_cycles=4), make_batch(env_id, 3, max_cycles=4)
    start, (observations, _) = env.reset(), twin.reset(seed=2)
    if staggered:
        start, mask = env.rand_step(start), np.array([False, True, False])
        twin.step(joined(env, start, "action"))
        start = env.reset(env.step_mdp(start).set("_reset", torch.tensor(mask)[:, None]))
        observations, _ = twin.reset(worlds=mask)
    rollout = env.rollout(11, auto_reset=False, tensordict=start, break_when_any_done=False)
    assert rollout["next", "done"].sum() >= 6
    for data in rollout.unbind(1):
        assert_array_equal(joined(env, data, "observation"), observations)
        assert_array_equal(data["state"], twin.state())
        observations, rewards, terminated, truncated, info = twin.step(joined(env, data, "action"))
        after, ended = data["next"], (terminated | truncated)[:, 0]
        assert_array_equal(joined(env, after, "observation"), observations)
        assert_array_equal(after["state"], twin.state())
        assert_allclose(joined(env, after, "reward")[..., 0], rewards, rtol=1e-6)
        assert_allclose(after["info", "team_score"][:, 0], info["team_score"], rtol=1e-6)
        assert_array_equal(after["terminated"], terminated[:, :1])
        assert_array_equal(after["truncated"], truncated[:, :1])
        assert_array_equal(after["done"][:, 0], ended)
        observations, _ = twin.reset(worlds=ended)


def test_worlds_may_end_at_different_times_but_not_pause():
    env = TorchRLEnv("rover_classic_v0", 2, max_cycles=3)
    start = env.reset()
    env.max_cycles = 5
    start = env.reset(start.set("_reset", torch.tensor([[False], [True]])))
    with pytest.raises(ValueError, match="may leave out only ended ones"):
        env.rand_step(start.clone().set("_step", torch.tensor([True, False])))
    rollout = env.rollout(9, auto_reset=False, tensordict=start, break_when_all_done=True)
    assert rollout["next", "done"][..., 0].tolist() == [[0, 0, 1, 1, 1], [0, 0, 0, 0, 1]]


def test_a_seed_holds_for_the_next_reset_and_copies_carry_on_alike():
    env = TorchRLEnv("rover_classic_v0", 2)
    env.set_seed(5)
    first, second = env.reset()["state"], env.reset()["state"]
    assert deepcopy(env).reset()["state"].equal(env.reset()["state"])
    env.set_seed(5)
    assert env.reset()["state"].equal(first) and not first.equal(second)
    assert not first[0].equal(first[1])


def test_each_world_takes_a_seed_at_its_own_next_reset():
    env, twin = TorchRLEnv("rover_classic_v0", 3, seed=0), make_batch("rover_classic_v0", 3)
    data = env.reset()
    env.set_seed(5)
    twin.reset(seed=5)
    twin.reset(worlds=[True, False, False])
    for mask in ([True, False, False], [True, True, False], [False, False, True]):
        data = env.reset(data.set("_reset", torch.tensor(mask)[:, None]))
    assert_array_equal(data["state"], twin.state())


@pytest.mark.parametrize("env_id", ["rover_classic_v0", "predator_prey_v0"])
@pytest.mark.parametrize("skip", [2, 3, 4])
def test_an_episode_may_end_inside_a_frame_skip(env_id, skip):
    settings = {"max_cycles": 5, "reward_mode": "system"}
    settings |= {"observation_radius": 20} if "rover" in env_id else {"shaping_reward": 1}
    env = TorchRLEnv(env_id, 2, seed=1, **settings)
    twin = make_batch(env_id, 2, **settings)
    twin.reset(seed=1)
    rollout = env.append_transform(FrameSkipTransform(skip)).rollout(7, break_when_any_done=False)
    n_skips = -(-5 // skip)
    actions = joined(env, rollout, "action")
    steps = [twin.step(actions[:, step // skip]) for step in range(5)]
    after = rollout["next"][:, :n_skips]
    assert after["done"][..., 0].tolist() == [[False] * (n_skips - 1) + [True]] * 2
    assert_array_equal(joined(env, after[:, -1], "observation"), steps[-1].observations)
    paid = sum(step.rewards for step in steps)
    assert paid.any()
    assert_allclose(joined(env, after, "reward").sum(1)[..., 0], paid, rtol=1e-5)


def test_a_step_after_the_end_raises():
    env = TorchRLEnv("rover_classic_v0", 2, max_cycles=1)
    ended = env.step_mdp(env.rand_step(env.reset()))
    with pytest.raises(RuntimeError, match="after the episode ended"):
        env.rand_step(ended)


def test_the_state_can_be_turned_off(env_id):
    env = TorchRLEnv(env_id, 2, state=False)
    check_env_specs(env)
    assert env.rollout(2).get("state", None) is None


def test_a_layout_and_a_picture():
    options = {"layout": {"poi_values": [3] * 10}}
    env = TorchRLEnv("rover_classic_v0", 2, seed=1, render_mode="rgb_array")
    single = make_env("rover_classic_v0", render_mode="rgb_array")
    single.reset(seed=1, options=options)
    assert_array_equal(env.reset(options=options)["state"][0], single.state())
    assert_array_equal(env.render(), single.render())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_tensors_come_and_go_on_the_device(env_id):
    env = TorchRLEnv(env_id, 2, device="cuda", max_cycles=2)
    check_env_specs(env)
    rollout = env.rollout(5, break_when_any_done=False)
    assert {each.device.type for each in rollout.values(True, True)} == {"cuda"}


def test_bad_actions_are_named():
    env = TorchRLEnv("rover_heterogeneous_v0", 2)
    data = env.rand_action(env.reset())
    with pytest.raises(ValueError, match=r"missing actions.*green"):
        env.step(data.exclude(("green", "action")))
    data["green", "action"][1, 2] = torch.nan
    with pytest.raises(ValueError, match="green_2 in world 1"):
        env.step(data)


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL")
def test_torchrls_own_wrapper_takes_make_env(env_id):
    check_env_specs(PettingZooWrapper(make_env(env_id), return_state=True))


def test_the_docs_page_trains_each_type_of_agent(env_id, train):
    (steps, score), (later_steps, later_score) = train(env_id, 2, seed=1, max_cycles=20)
    assert later_steps == 2 * steps
    assert 0 <= score <= 1 and 0 <= later_score <= 1


def test_the_docs_page_learns(train):
    assert train("rover_required_v0", 5, seed=1)[-1][1] > 0.25  # random gets 0.15


@BOTH_DOMAINS
@pytest.mark.parametrize("extra", ALL)
def test_each_extra_passes_the_check_of_specs(env_id, settings, extra):
    check_env_specs(TorchRLEnv(env_id, 3, extras=[extra], **settings))


@pytest.mark.parametrize("extra", ALL)
def test_each_extra_passes_through_the_wrapper_for_pettingzoo(extra):
    env = make_env("rover_classic_v0", extras=[extra], **FAILING)
    check_env_specs(PettingZooWrapper(env, categorical_actions=True))


@pytest.mark.parametrize("signal_size", [0, 2])
def test_each_group_has_its_extras_and_samples_within_its_mask(signal_size):
    settings = FAILING | {"n_rovers": 6, "signal_size": signal_size, "extras": ALL}
    env = TorchRLEnv("rover_heterogeneous_v0", 3, seed=1, **settings)
    batch = make_batch("rover_heterogeneous_v0", 3, **settings)
    masks = [ActionMask((group, "action"), (group, "action_mask")) for group in env.group_map]
    played = TransformedEnv(env, Compose(*masks)).rollout(8)
    batch.reset(seed=1)
    for moment in played.unbind(1):
        actions = joined(env, moment, "action")
        assert not actions[~joined(env, moment, "mask")].any()
        info = batch.step(actions).info
        for name in batch.extra_spaces:
            key = "mask" if name == "active" else name
            assert_array_equal(joined(env, moment["next"], key), info[name], strict=True)
    assert not info["active"].all()
