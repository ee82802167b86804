"""Random and given layouts."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from pytest import approx

from rover_envs import make_batch, make_env
from tests.playing import random_actions

ID = "rover_encouraged_v0"


def scenes(n_worlds=400, **settings):
    batch = make_batch(ID, n_worlds, **settings)
    batch.reset(seed=0)
    first = batch.scene()
    batch.reset()
    return first, batch.scene()


def test_layouts_fill_their_ranges():
    scene, _ = scenes()
    headings = np.arctan2(*scene.rover_directions.T)
    for numbers, low, high in [
        (scene.rover_positions, 112.5, 137.5),
        (headings, -np.pi, np.pi),
        (scene.poi_positions, 0, 250),
        (scene.poi_values, 1, 100),
    ]:
        counts, _ = np.histogram(numbers, 5, (low, high))
        assert counts.sum() == numbers.size
        assert_allclose(counts / numbers.size, 0.2, atol=0.015)


def test_a_tenth_of_the_pois_get_a_new_place_and_value():
    first, second = scenes()
    changed = first.poi_values != second.poi_values
    assert_array_equal(changed, (first.poi_positions != second.poi_positions).all(axis=2))
    assert set(changed.sum(axis=1)) == {5}
    assert_allclose(changed.mean(axis=0), 0.1, atol=0.06)
    assert (first.rover_positions != second.rover_positions).any(axis=2).all()


def test_a_fraction_that_is_no_whole_number_holds_on_average():
    first, second = scenes(n_pois=13)
    counts = (first.poi_values != second.poi_values).sum(axis=1)
    assert set(counts) == {1, 2}
    assert counts.mean() == approx(1.3, abs=0.08)


def test_a_layout_lasts_for_one_episode():
    env, twin = make_env(ID, n_pois=2), make_env(ID, n_pois=2)
    env.reset(seed=1, options={"layout": {"poi_values": [7, 8]}})
    twin.reset(seed=1)
    assert env.scene().poi_values.tolist() == [7, 8]
    assert_array_equal(env.scene().poi_positions, twin.scene().poi_positions)
    assert_equal(env.reset(), twin.reset())


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"poi_position": [[1, 1]]}, "did you mean 'poi_positions'"),
        ({"poi_positions": [[1, 251]]}, r"poi_positions\[0, 1\] must be from 0 to 250"),
        ({"rover_positions": [[1, 1], [-1, 1]]}, r"rover_positions\[1, 0\]"),
        ({"rover_positions": [[1, 1]]}, r"must have shape \(2, 2\)"),
        ({"rover_headings": [0, np.nan]}, r"rover_headings\[1\].*nan"),
        ({"poi_values": [-1]}, "poi_values"),
        ("rings", "did you mean 'ring'"),
    ],
)
def test_a_bad_layout_is_named_and_changes_nothing(layout, message):
    env = make_env(ID, n_rovers=2, n_pois=1)
    env.reset(seed=0)
    before = env.state()
    with pytest.raises(ValueError, match=message):
        env.reset(seed=1, options={"layout": layout})
    assert_array_equal(env.state(), before)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ring", [(90, 50), (50, 90), (10, 50), (50, 10)]),
        ("corners", [(15, 15), (85, 85), (85, 15), (15, 85)]),
        ("grid", [(25, 25), (75, 25), (25, 75), (75, 75)]),
    ],
)
def test_named_layouts(name, expected):
    for scene in scenes(1, n_pois=4, world_size=100, poi_layout=name):
        assert_allclose(scene.poi_positions[0], expected)
    for count in (1, 7, 50):
        env = make_env(ID, n_pois=count)
        env.reset(options={"layout": name})
        assert len(np.unique(env.scene().poi_positions, axis=0)) == count
        assert env.state() in env.state_space


def test_a_share_of_the_rovers_fails_at_the_given_step():
    batch = make_batch(ID, 5, failure_fraction=0.25, failure_step=2)
    batch.reset(seed=0)
    assert_equal(batch.scene(), scenes(5)[0])
    for expected in (40, 30, 30):
        batch.step(np.zeros((5, 40, 2)))
        assert set(batch.scene().rover_active.sum(axis=1)) == {expected}


def test_the_state_vector():
    env = make_env("rover_heterogeneous_v0", n_rovers=2, n_pois=1, max_cycles=4)
    layout = {"rover_positions": [(25, 50), (25, 55)], "rover_headings": [0, np.pi / 2]}
    env.reset(options={"layout": layout | {"poi_positions": [(25, 50)], "poi_values": [30]}})
    env.step(dict.fromkeys(env.agents, (0, 0)))
    rovers = [0.1, 0.2, 1, 0, 0, 1, 0.1, 0.22, 0, 1, 1, 1]
    assert env.state() == approx([*rovers, 0.1, 0.2, 0.3, 1, 0.25], abs=1e-6)


def memory_of(**settings):
    tracemalloc.start()
    batch = make_batch("rover_required_v0", 64, **settings)
    taken, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return taken / batch.n_worlds


def test_a_window_longer_than_the_episode_takes_no_more_memory():
    assert memory_of(time_window=10_000) < 1.05 * memory_of(time_window=60)


@pytest.mark.parametrize("reward_mode", ["difference", "standing_still"])
def test_a_longer_episode_or_moving_pois_may_begin_while_other_worlds_run(reward_mode):
    settings = {"time_window": 30, "observation_radius": 12, "reward_mode": reward_mode}
    growing = make_batch("rover_classic_v0", 2, max_cycles=4, **settings)
    short, long = (make_batch("rover_classic_v0", max_cycles=n, **settings) for n in (4, 12))
    moving = {"layout": {"poi_velocities": [(0.5, 0)] * 10}}
    actions = random_actions(growing, 14)
    growing.reset(seed=[1, 2]), short.reset(seed=1), long.reset(seed=3, options=moving)
    for number, each in enumerate(actions):
        if number == 2:
            growing.max_cycles = 12
            growing.reset(seed=[0, 3], options=moving, worlds=[False, True])
        rewards = growing.step(each).rewards
        if number < 4:
            assert_array_equal(rewards[0], short.step(each[:1]).rewards[0])
        if number >= 2:
            assert_array_equal(rewards[1], long.step(each[1:]).rewards[0])
    assert growing.objectives().system.all()
