"""Expected observations are put together from those of an env without memory."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rover_envs import make_batch, uniform_actions

SMALL = {"n_rovers": 5, "max_cycles": 6, "observe_time": True}


@pytest.mark.parametrize(
    ("n_steps", "settings"),
    [(1, {}), (3, {"n_sectors": 9, "signal_size": 2}), (2, {"record_trajectories": True})],
)
def test_memory_holds_earlier_moves_and_readings_of_this_episode(n_steps, settings):
    plain = make_batch("rover_classic_v0", 4, **SMALL, **settings)
    batch = make_batch(
        "rover_classic_v0", 4, n_threads=2, memory_steps=n_steps, **SMALL, **settings
    )
    present, seen = plain.reset(seed=1)[0], batch.reset(seed=1)[0]

    def at_start(world):
        return [np.zeros((5, 2)), present[world, :, :-1]] * n_steps

    def check():
        for world, earlier in enumerate(memories):
            parts = present[world, :, :-1], *earlier[: 2 * n_steps], present[world, :, -1:]
            assert_array_equal(seen[world], np.hstack(parts))
        assert all(row in batch.observation_space for row in seen[0])

    memories = list(map(at_start, range(4)))
    for number, actions in zip(range(9), uniform_actions(plain, 0), strict=False):
        check()
        for world in np.flatnonzero(present[:, 0, -1] > 0):  # an ended world keeps its memory
            memories[world][:0] = np.clip(2 * actions[world, :, :2], -1, 1), present[world, :, :-1]
        present, seen = plain.step(2 * actions)[0], batch.step(2 * actions)[0]
        if number in (2, 3):
            check()
            again = np.arange(4) == number
            batch = pickle.loads(pickle.dumps(batch))
            present, seen = plain.reset(worlds=again)[0], batch.reset(worlds=again)[0]
            memories[number] = at_start(number)


def test_a_discrete_move_is_remembered_as_its_vector_under_its_name():
    batch = make_batch("rover_classic_v0", memory_steps=2, actions="discrete", **SMALL)
    first = dict(zip(batch.observation_names, batch.reset(seed=0)[0][0, 0], strict=True))
    batch.step([[3] * 5])
    seen = dict(zip(batch.observation_names, batch.step([[5] * 5])[0][0, 0], strict=True))
    assert [seen["move_forward_1_ago"], seen["move_left_1_ago"]] == [-1, 0]
    assert [seen["move_forward_2_ago"], seen["move_left_2_ago"]] == [0, 1]
    assert seen["poi_back_2_ago"] == first["poi_back"] > 0
    assert len(seen) == 8 + 2 * 10 + 1


def test_a_longer_memory_is_refused():
    with pytest.raises(ValueError, match="memory_steps"):
        make_batch("rover_classic_v0", memory_steps=17)
