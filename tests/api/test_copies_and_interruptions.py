"""A batch that came from another process, or whose step was cut short."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from functools import partial

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from rover_envs import credit, make_batch
from tests.playing import random_actions

BOTH_DOMAINS = pytest.mark.parametrize("env_id", ["rover_required_v0", "predator_prey_v0"])


def first_step(batch):
    batch.reset(seed=0)
    return batch.step(random_actions(batch, 1)[0]).observations


@pytest.mark.parametrize(
    ("env_id", "n_worlds"), [("rover_required_v0", 128), ("predator_prey_v0", 2048)]
)
@pytest.mark.thorough
def test_a_batch_that_joblib_maps_into_a_worker_runs_there(env_id, n_worlds):
    batch = make_batch(env_id, n_worlds)
    for result in joblib.Parallel(2)(joblib.delayed(first_step)(batch) for _ in range(2)):
        assert_array_equal(result, first_step(batch))


def out_of_band(batch, as_buffer):
    buffers = []
    data = pickle.dumps(batch, protocol=5, buffer_callback=buffers.append)
    buffers = [as_buffer(each.raw()) for each in buffers]
    return pickle.loads(data, buffers=buffers), pickle.loads(data, buffers=buffers)


@BOTH_DOMAINS
@pytest.mark.parametrize("as_buffer", [bytes, memoryview])
def test_copies_that_share_buffers_do_not_move_each_other(env_id, as_buffer):
    batch = make_batch(env_id, 3, reuse_buffers=True, record_trajectories=True)
    first_step(batch)
    before, (actions,) = batch.state(), random_actions(batch, 1, seed=1)
    one, other = out_of_band(batch, as_buffer)
    moved = one.step(actions)
    assert_array_equal(other.state(), before)
    assert_array_equal(batch.state(), before)
    one.reset(seed=5)
    assert_equal(other.episode(0).scenes, batch.episode(0).scenes)
    assert_equal(other.step(actions)[:2], batch.step(actions)[:2])
    assert moved.observations.flags.writeable


@BOTH_DOMAINS
@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_after_an_exception_in_mid_step_it_goes_on_only_from_a_whole_reset(env_id, error):
    faults = [error]

    def reward(scene, objectives):
        if faults and scene.step[0] == 2:
            raise faults.pop()
        return objectives.local

    batch = make_batch(env_id, 2, reward_mode=credit.Batched(reward))
    expected, (actions,) = first_step(batch), random_actions(batch, 1)
    with pytest.raises(error):
        batch.step(actions)
    refused = (batch.objectives, batch.state, batch.metrics, copy(batch).scene)
    for call in (lambda: batch.step(actions), lambda: batch.reset(worlds=[True, False]), *refused):
        with pytest.raises(RuntimeError, match="exception"):
            call()
    assert_array_equal(first_step(batch), expected)


def test_ctrl_c_at_any_line_of_a_step_leaves_it_whole_or_refusing():
    batch = make_batch("rover_classic_v0", record_trajectories=True, start_fraction=1, team_size=1)
    actions, outcomes = random_actions(batch, 3), set()
    for line in range(10_000):
        batch.reset(seed=0)
        paid, countdown = batch.step(actions[0]).rewards, [line]

        def interrupt(frame, event, argument, countdown=countdown):
            # Python checks for Ctrl-C on entering a function, and when a call to C returns.
            if event in ("call", "c_return"):
                countdown[0] -= 1
                if countdown[0] == -1:
                    raise KeyboardInterrupt

        try:
            sys.setprofile(interrupt)
            batch.step(actions[1])
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.setprofile(None)
        try:
            paid = paid + batch.step(actions[2]).rewards
        except RuntimeError:
            outcomes.add("refused")
        else:
            outcomes.add("whole")
            assert_array_equal(paid, batch.objectives().difference)
            assert np.all(batch.episode().rover_active) and len(batch.episode().poi_paid) == 3
    assert outcomes == {"refused", "whole"}


@BOTH_DOMAINS
def test_a_second_thread_is_refused_while_a_step_is_under_way(env_id):
    def reward(scene, objectives):
        with ThreadPoolExecutor(1) as pool:
            for call in (partial(batch.step, actions), batch.reset):
                assert "in the middle of a step" in str(pool.submit(call).exception())
        return objectives.local

    batch, twin = make_batch(env_id, reward_mode=credit.Batched(reward)), make_batch(env_id)
    (actions,) = random_actions(batch, 1)
    assert_array_equal(first_step(batch), first_step(twin))
