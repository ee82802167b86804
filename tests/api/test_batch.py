"""What every id promises through `make_batch`."""

import multiprocessing
import pickle
import subprocess
import sys
from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from rover_envs import make_batch, make_env
from tests.playing import random_actions


def rollout(batch, actions, seed=5):
    """Observations and rewards, as (worlds, everything)."""
    arrays = [batch.reset(seed=seed)[0].copy()]
    for action in actions:
        arrays += [array.copy() for array in batch.step(action)[:2]]
    return np.concatenate([array.reshape(batch.n_worlds, -1) for array in arrays], axis=1)


def test_a_world_depends_on_neither_batch_size_nor_threads_nor_buffers(every_id):
    large = make_batch(every_id, n_worlds=7)
    actions = random_actions(large, 20)
    expected = rollout(large, actions)
    assert_array_equal(rollout(make_batch(every_id, 7, n_threads=3), actions), expected)
    assert_array_equal(rollout(make_batch(every_id, 7, reuse_buffers=True), actions), expected)
    assert_array_equal(rollout(make_batch(every_id, 2), actions[:, :2]), expected[:2])


@pytest.mark.parametrize("n_rovers", [1, 3, 5, 16, 21])
def test_worlds_that_share_a_vector_do_not_touch_each_other(n_rovers):
    """Each has its own age and failures, and some have ended."""
    settings = {"n_rovers": n_rovers, "team_size": 1, "failure_fraction": 0.5, "max_cycles": 8}
    settings |= {"observation_radius": 12, "observe_time": True}
    together = make_batch("rover_classic_v0", 19, n_threads=3, **settings)
    alone = [make_batch("rover_classic_v0", **settings) for _ in range(19)]
    together.reset(seed=range(19))
    for seed, batch in enumerate(alone):
        batch.reset(seed=seed)
    for number, actions in enumerate(random_actions(together, 12)):
        step = together.step(actions)
        restarting = np.arange(19) % 7 == number
        for world, batch in enumerate(alone):
            if batch.n_running:
                own = batch.step(actions[world, None])
                assert_equal([each[0] for each in own[:4]], [each[world] for each in step[:4]])
            assert_array_equal(together.state()[world], batch.state()[0])
            if restarting[world]:
                batch.reset()
        together.reset(worlds=restarting)


def test_world_0_is_what_make_env_gives(env_id):
    batch, env = make_batch(env_id, n_worlds=3), make_env(env_id)
    batch.reset(seed=2)
    env.reset(seed=2)
    for actions in random_actions(batch, 10):
        step = batch.step(actions)
        observations, rewards, *_ = env.step(dict(zip(env.agents, actions[0], strict=True)))
        assert_array_equal(list(observations.values()), step.observations[0])
        assert_array_equal(list(rewards.values()), step.rewards[0])


def states(env_id, n_worlds, seed):
    batch = make_batch(env_id, n_worlds)
    batch.reset(seed=seed)
    return batch.state()


def test_neighbouring_seeds_share_no_world(env_id):
    both = np.concatenate([states(env_id, 16, 1), states(env_id, 16, 2)])
    assert len(np.unique(both, axis=0)) == 32


def test_a_seed_per_world(env_id):
    assert_array_equal(states(env_id, 2, [4, 9])[1], states(env_id, 1, 9)[0])
    with pytest.raises(ValueError, match="3 seeds for 2 worlds"):
        states(env_id, 2, [1, 2, 3])


def test_a_finished_world_freezes_until_it_alone_is_reset(env_id):
    batch = make_batch(env_id, n_worlds=2, max_cycles=4)
    actions = random_actions(batch, 6)
    batch.reset(seed=0)
    batch.step(actions[0])
    before = batch.step(actions[1])
    observations, _ = batch.reset(worlds=[False, True])
    assert_array_equal(observations[0], before.observations[0])

    batch.step(actions[2])
    last = batch.step(actions[3])
    assert (last.terminated | last.truncated).all(axis=1).tolist() == [True, False]
    state = batch.state()
    frozen = batch.step(actions[4])
    assert not frozen.rewards[0].any()
    assert (frozen.terminated | frozen.truncated)[0].all()
    assert_array_equal(frozen.observations[0], last.observations[0])
    assert_array_equal(batch.state()[0], state[0])
    batch.step(actions[5])
    with pytest.raises(RuntimeError, match="after the episode ended"):
        batch.step(actions[5])


def test_returned_arrays_are_the_callers_to_keep(env_id):
    batch = make_batch(env_id, n_worlds=2)
    actions = random_actions(batch, 2)
    returned = [batch.reset(seed=0), batch.step(actions[0])]
    kept = deepcopy(returned)
    batch.step(actions[1])
    assert_equal(returned, kept)


def test_awkward_arrays_give_the_same_result(env_id):
    batch = make_batch(env_id, n_worlds=3)
    actions = random_actions(batch, 3)
    expected = rollout(batch, actions)
    read_only = actions.copy()
    read_only.flags.writeable = False
    swapped = actions.astype(actions.dtype.newbyteorder())
    for form in (actions.tolist(), np.asfortranarray(actions), read_only, swapped):
        assert_array_equal(rollout(batch, form), expected)


def test_bad_arguments_are_named(env_id):
    batch = make_batch(env_id, n_worlds=2)
    with pytest.raises(RuntimeError, match="first reset"):
        batch.reset(worlds=[True, False])
    batch.reset()
    with pytest.raises(ValueError, match="boolean mask"):
        batch.reset(worlds=[0, 1])
    with pytest.raises(ValueError, match="shape"):
        batch.step(random_actions(batch, 1)[0, 0])
    with pytest.raises(ValueError, match="n_worlds"):
        make_batch(env_id, n_worlds=0)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
def test_a_threaded_batch_gives_the_same_in_another_process(env_id, method):
    batch = make_batch(env_id, n_worlds=4, n_threads=2)
    actions = random_actions(batch, 3)
    expected = rollout(batch, actions)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert_array_equal(pool.apply_async(rollout, (batch, actions)).get(120), expected)
    assert_array_equal(rollout(pickle.loads(pickle.dumps(batch)), actions), expected)


def test_importing_loads_no_heavy_library():
    code = "import sys, rover_envs; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pygame", "matplotlib", "torch", "ray", "baselines", "tqdm"} & set(loaded)
