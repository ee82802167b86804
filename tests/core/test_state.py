"""What follows from declaring an array."""

import pickle
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from rover_envs.core.state import BATCH, CALL, EPISODE, MOVE, State, declare


class Inner(NamedTuple):
    rows: np.ndarray = declare(MOVE, "2 worlds things", np.float32)
    absent: np.ndarray = declare(EPISODE, "worlds things*wanted", np.int64)


class Arrays(NamedTuple):
    lasting: np.ndarray = declare(BATCH, "worlds", np.uint64)
    inner: Inner = Inner()
    scratch: np.ndarray = declare(CALL, "2*things+1", np.int32)
    flags: np.ndarray = declare(EPISODE, "worlds things", np.bool_)


@pytest.fixture
def state():
    """Filled with ones."""
    state = State("a test", Arrays(), {"worlds": 3, "things": 5, "wanted": False})
    lasting, inner, scratch, flags = state.arrays
    for array in (lasting, *inner, scratch, flags):
        assert array.ctypes.data % 64 == 0 and not array.any()
        array[...] = 1
    return state


def test_each_axis_has_its_size(state):
    assert [array.shape for array in state.arrays.inner] == [(2, 3, 5), (3, 0)]
    assert state.arrays.scratch.shape == (11,)


@pytest.mark.parametrize("worlds", [None, np.array([False, True, True])])
def test_a_reset_clears_what_lasts_an_episode_along_its_world_axis(state, worlds):
    state.clear(worlds)
    left = [worlds is not None, 0, 0]
    assert_array_equal(state.arrays.inner.rows.mean(axis=(0, 2)), left)
    assert_array_equal(state.arrays.flags.mean(axis=1), left)
    assert state.arrays.lasting.all() and state.arrays.scratch.all()


def test_undoing_takes_back_only_the_move(state):
    before = state.before_move()
    state.clear()
    state.undo_move(before)
    assert state.arrays.inner.rows.all() and not state.arrays.flags.any()


def test_growing_keeps_each_entry_in_its_place(state):
    rows = state.grown(things=7).arrays.inner.rows
    assert_array_equal(rows, np.broadcast_to([1] * 5 + [0] * 2, (2, 3, 7)))


def test_a_copy_has_memory_of_its_own(state):
    copy = pickle.loads(pickle.dumps(state))
    assert_equal(copy.arrays, state.arrays)
    copy.clear()
    assert state.arrays.flags.all() and not copy.arrays.flags.any()
