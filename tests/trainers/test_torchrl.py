"""TorchRL's own wrapper round plain `make_env`."""

import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torchrl.envs import PettingZooWrapper, check_env_specs

from rover_envs import make_env
from tests.snippets import DOCS, run_page

pytestmark = [pytest.mark.trainers, pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL")]


@pytest.fixture(scope="module")
def train():
    return run_page(DOCS / "torchrl.md")["train"]


def test_the_specs_hold(env_id):
    env = PettingZooWrapper(make_env(env_id), return_state=True)
    check_env_specs(env)
    assert set(env.group_map) == {agent.rpartition("_")[0] for agent in env.possible_agents}


def test_a_rollout_is_the_episode_that_make_env_plays(env_id):
    env = PettingZooWrapper(make_env(env_id, max_cycles=6), return_state=True, seed=2)
    twin = make_env(env_id, max_cycles=6)
    twin.reset(seed=2), twin.reset()
    rollout = env.rollout(100)
    assert len(rollout) == 6
    for step in rollout:
        actions = torch.cat([step[group, "action"] for group in env.group_map])
        _, rewards, terminated, truncated, _ = twin.step(
            dict(zip(twin.agents, actions, strict=True))
        )
        paid = torch.cat([step["next", group, "reward"] for group in env.group_map])
        assert_allclose(paid[:, 0], list(rewards.values()), rtol=1e-6)
        assert_array_equal(step["next", "state"], twin.state())
        assert step["next", "terminated"].item() == all(terminated.values())
        assert step["next", "truncated"].item() == all(truncated.values())


def test_the_docs_page_trains_on_every_id(env_id, train):
    (steps, score), (later_steps, later_score) = train(env_id, 2, seed=1, max_cycles=20)
    assert later_steps == 2 * steps == 240 * len(make_env(env_id).possible_agents)
    assert 0 <= score <= 1 and 0 <= later_score <= 1


def test_the_docs_page_learns(train):
    assert train("rover_required_v0", 10, seed=1)[-1][1] > 0.2  # random gets 0.15
