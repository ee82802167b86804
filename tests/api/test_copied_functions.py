"""A copy of an env has its own copy of whatever its user's functions keep."""

import pickle
from copy import deepcopy
from functools import partial

import cloudpickle
import numpy as np
import pytest

from rover_envs import credit, make_batch, make_env
from tests.playing import random_actions

CLASSIC = "rover_classic_v0"
COPIERS = {
    "deepcopy": deepcopy,
    "pickle": lambda value: pickle.loads(pickle.dumps(value)),
    "cloudpickle": lambda value: pickle.loads(cloudpickle.dumps(value)),
}


@pytest.fixture(params=COPIERS)
def copied(request):
    return COPIERS[request.param]


class Counter:
    def __init__(self):
        self.count = 0

    def __call__(self, world):
        self.count += 1
        world.poi_values[:] = self.count


class Holder:
    def __init__(self, function):
        self.function = function

    def __call__(self, world):
        self.function(world)


def closure():
    count = 0

    def dynamics(world):
        nonlocal count
        count += 1
        world.poi_values[:] = count

    return dynamics


def over_an_array():
    count = np.zeros(1)
    return lambda world: np.copyto(world.poi_values, np.add(count, 1, out=count))


def in_a_notebook():
    names = {"__name__": "__main__", "counter": Counter()}
    exec("def dynamics(world): counter(world)", names)
    return names["dynamics"]


def of_a_local_class():
    class Local(Counter):
        pass

    return Local()


def value_after_a_step(batch):
    batch.step(random_actions(batch, 1)[0])
    return batch.scene().poi_values[0, 0]


@pytest.mark.parametrize(
    "make",
    [
        closure,
        over_an_array,
        in_a_notebook,
        of_a_local_class,
        Counter,
        lambda: Counter().__call__,
        lambda: partial(closure()),
        lambda: Holder(closure()),
    ],
)
def test_a_copy_goes_on_with_dynamics_of_its_own(copied, make):
    batch = make_batch(CLASSIC, dynamics=make())
    batch.reset(seed=0)
    assert value_after_a_step(batch) == 1
    copy = copied(batch)
    assert [value_after_a_step(each) for each in (copy, copy, batch)] == [2, 3, 2]
    assert value_after_a_step(copied(copy)) == 4


@pytest.mark.parametrize("kind", ["batched", "per_episode"])
def test_dynamics_and_a_reward_that_shared_state_share_its_copy(copied, kind):
    used = 0

    def drain(world):
        nonlocal used
        used += 1

    rewards = {
        "batched": credit.Batched(lambda scene, objectives: np.full((1, 12), used**2)),
        "per_episode": lambda episode: np.full(12, used**2),
    }
    batch = make_batch(CLASSIC, dynamics=drain, reward_mode=rewards[kind], reward_timing="step")
    batch.reset(seed=0)
    (actions,) = random_actions(batch, 1)
    batch.step(actions)
    copy = copied(batch)
    assert [copy.step(actions).rewards[0, 0] for _ in range(2)] == [4 - 1, 9 - 4]
    assert used == 1


def test_a_hunts_reward_is_copied(copied):
    calls = []

    def reward(scene, objectives):
        calls.append(0)
        return np.full((1, 8), len(calls) ** 2)

    batch = make_batch("predator_prey_v0", reward_mode=credit.Batched(reward))
    batch.reset(seed=0)
    (actions,) = random_actions(batch, 1)
    batch.step(actions)
    assert [each.step(actions).rewards[0, 0] for each in (copied(batch), batch)] == [3, 3]


class Task:
    """Holds its env, which holds it in turn."""

    def __init__(self, how):
        self.counter = Counter()
        ways = {"object": self.counter, "method": self.drain, "lambda": lambda w: self.drain(w)}
        self.batch = make_batch(CLASSIC, dynamics=ways[how])

    def drain(self, world):
        self.counter(world)


@pytest.mark.parametrize("how", ["object", "method", "lambda"])
def test_the_copy_of_an_envs_owner_is_the_one_that_its_dynamics_change(copied, how):
    task = Task(how)
    task.batch.reset(seed=0)
    for copy in (copied(task), copied((task.batch, task))[1]):
        assert value_after_a_step(copy.batch) == 1
        assert (task.counter.count, copy.counter.count) == (0, 1)


def test_a_pettingzoo_env_that_draws_has_its_lambda_copied(copied):
    env = make_env(CLASSIC, dynamics=over_an_array(), render_mode="rgb_array")
    env.reset(seed=0)
    env.render()
    for each in (copied(env), env):
        each.step(dict.fromkeys(env.agents, (0, 0)))
        assert each.scene().poi_values[0] == 1
