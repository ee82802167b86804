"""What `state()` and `scene()` tell of the prey's heading."""

import numpy as np
from numpy.testing import assert_array_equal

from predator_prey_env import EAST, STAY, STEP_X, STEP_Y
from rover_envs import make_batch

ID = "predator_prey_v0"
LINEAR = {"prey_strategy": "linear", "prey_move_probability": 1, "n_prey": 1}


def test_a_linear_preys_heading_foretells_its_next_move():
    layout = {"predator_positions": [(0, 0)], "prey_positions": [(10, 10)]}
    batch = make_batch(ID, 64, n_predators=1, layout=layout, record_trajectories=True, **LINEAR)
    batch.reset(seed=0)
    assert (batch.scene().prey_headings == STAY).all()
    assert not batch.state()[:, 5:9].any()

    batch.step(np.full((64, 1), STAY))
    scene, state = batch.scene(), batch.state()
    headings = scene.prey_headings[:, 0]
    assert set(headings) == {1, 2, 3, 4}
    assert_array_equal(state[:, 5:9], np.eye(5)[headings, 1:])
    assert_array_equal(state[:, 9], np.float32(1 / 1000))
    assert all(map(batch.state_space.contains, state))

    batch.step(np.full((64, 1), STAY))
    moves = batch.scene().prey_positions[:, 0] - scene.prey_positions[:, 0]
    assert_array_equal(moves, np.c_[STEP_X[headings], STEP_Y[headings]])
    assert_array_equal(batch.episode(3).scenes.prey_headings[:, 0], [STAY, *[headings[3]] * 2])


def test_a_captured_prey_has_no_heading():
    # The prey's only free cell is to its east, and all four predators close in on that cell.
    predators = [(5, 6), (5, 4), (4, 5), (8, 5)]
    layout = {"predator_positions": predators, "prey_positions": [(5, 5)]}
    batch = make_batch(ID, n_predators=4, layout=layout, **LINEAR)
    batch.reset(seed=0)
    assert batch.step([[EAST, EAST, EAST, 4]]).terminated.all()
    assert batch.scene().prey_headings == STAY
    assert not batch.state()[0, 8:-1].any()


def test_other_prey_add_nothing_to_the_state():
    for strategy in ("random", "greedy"):
        assert make_batch(ID, prey_strategy=strategy).state_space.shape == (2 * 10 + 2 + 1,)
