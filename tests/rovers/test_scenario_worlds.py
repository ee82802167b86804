"""What a scenario draws at random, its maps, and its `dynamics`."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

from rover_envs import make_batch, make_vec
from tests.playing import random_actions
from tests.rovers.driving import EDGED, placed_batch, stay


def test_each_type_is_drawn_by_its_own_settings():
    rovers = {"rover": {"count": 1}, "uav": {"count": 1, "rover_region": (1, 2, 3, 8)}}
    ore = {"count": 1, "poi_region": (30, 0, 35, 4), "poi_value_range": (20, 30), "poi_speed": 2}
    pois = {"ice": {"count": 1}, "ore": ore}
    batch = make_batch("rover_classic_v0", 2000, rovers=rovers, pois=pois, world_size=(40, 10))
    for seed in (0, None):
        batch.reset(seed=seed)
        scene = batch.scene()
        for drawn, low, high in [
            (scene.rover_positions[:, 0], (18, 4.5), (22, 5.5)),
            (scene.rover_positions[:, 1], (1, 2), (3, 8)),
            (scene.poi_positions[:, 0], (0, 0), (40, 10)),
            (scene.poi_positions[:, 1], (30, 0), (35, 4)),
            (scene.poi_values, (1, 20), (10, 30)),
            (scene.poi_velocities[:, 1], (-2, -2), (2, 2)),
        ]:
            shares = (drawn - low) / np.subtract(high, low)
            assert_allclose(
                np.quantile(shares, [0, 0.5, 1], axis=0).T, [[0, 0.5, 1]] * 2, atol=0.06
            )
            assert ((shares >= -1e-6) & (shares <= 1 + 1e-6)).all()
        assert_allclose(np.linalg.norm(scene.poi_velocities, axis=-1) - [0, 2], 0, atol=1e-5)


def assert_standard_normal(samples):
    """Of shape (many, a few): each column is N(0, 1), and unrelated to the others."""
    error = 4.5 / math.sqrt(len(samples))
    assert_allclose(samples.mean(axis=0), 0, atol=error)
    assert_allclose(np.cov(samples.T), np.eye(samples.shape[1]), atol=1.5 * error)
    cuts = np.array([-2.5, -1, 0, 1, 2.5])
    below = (samples.reshape(-1, 1) < cuts).mean(axis=0)
    assert_allclose(below, norm.cdf(cuts), atol=2.2 / math.sqrt(samples.size))


NOISY_SCENE = [(10, 10), (12, 10)], [(10, 13)]


def test_sensor_noise_is_relative_and_spares_empty_sectors():
    settings = EDGED | {"n_worlds": 4000, "empty_reading": -1}
    _, clean = placed_batch(*NOISY_SCENE, **settings)
    batch, first = placed_batch(*NOISY_SCENE, sensor_noise=0.1, **settings)
    seen, clean = np.stack((first, stay(batch).observations), axis=1), clean[0]
    assert (seen[:, :, clean == -1] == -1).all()
    assert_standard_normal((seen / clean - 1)[:, :, clean > 0].reshape(4000, 8) / 0.1)


def test_sensor_noise_never_makes_a_reading_negative():
    _, seen = placed_batch(*NOISY_SCENE, n_worlds=4000, sensor_noise=2, **EDGED)
    assert seen.min() == 0
    assert abs((seen[:, 0, 1] == 0).mean() - norm.cdf(-0.5)) < 0.03


def test_action_noise_is_added_before_the_action_is_clipped():
    batch, _ = placed_batch(
        *NOISY_SCENE, n_worlds=4000, action_noise=0.1, max_speed=2, frame="world"
    )
    positions = [batch.scene().rover_positions]
    for action in [(0.3, 0), (0.3, 0), (1, 5)]:
        batch.step(np.tile(action, (4000, 2, 1)))
        positions.append(batch.scene().rover_positions)
    taken = np.diff(positions, axis=0).swapaxes(0, 1) / 2
    assert_standard_normal((taken[:, :2] - (0.3, 0)).reshape(4000, 8) / 0.1)
    assert abs((taken[:, 2, :, 0] > 1 - 1e-5).mean() - 0.5) < 0.03
    assert_allclose(taken[:, 2, :, 1], 1, atol=1e-5)


def test_a_worlds_noise_is_its_own():
    def run(seeds, n_threads):
        settings = EDGED | {"sensor_noise": 0.2, "action_noise": 0.2, "n_rovers": 5}
        batch = make_batch("rover_classic_v0", len(seeds), n_threads=n_threads, **settings)
        seen = [batch.reset(seed=seeds)[0]]
        for count in range(6):
            if count == 3:  # another world's restart draws nothing from this one's stream
                batch.reset(worlds=np.array(seeds) == 2)
            seen.append(batch.step(np.full((len(seeds), 5, 2), 0.5)).observations)
        return np.array(seen)[:, seeds.index(7)]

    alone = run([7], 1)
    assert_array_equal(run([1, 2, 3, 7, 4], 1), alone)
    assert_array_equal(run([*range(40)], 2), alone)


def test_a_map_lasts_through_resets_and_may_differ_by_world():
    maps = np.arange(12).reshape(3, 2, 2)
    batch = make_batch("rover_classic_v0", 3, n_pois=2, layout={"poi_positions": maps})
    for reset in [{"seed": 0}, {}, {"worlds": [False, True, False]}]:
        batch.reset(**reset)
        assert_array_equal(batch.scene().poi_positions, maps)
    batch.reset(options={"layout": {"poi_positions": maps + 1}}, worlds=[False, False, True])
    assert_array_equal(batch.scene().poi_positions, [maps[0], maps[1], maps[2] + 1])
    batch.reset(options={"layout": {"poi_values": [3, 4]}})
    assert_array_equal(batch.scene().poi_positions, maps)
    assert_array_equal(batch.scene().poi_values, [[3, 4]] * 3)


def test_dynamics_acts_after_the_move_and_before_visits_and_sensors():
    calls = []

    def gust(world):
        calls.append(
            (*world.step, *world.previous_rover_positions[0, 0], *world.rover_positions[0, 0])
        )
        world.rover_positions[..., 0] += 7
        world.poi_positions[..., 1] -= 5  # the wall stops it
        world.poi_values = world.poi_values * 2

    batch, _ = placed_batch([(10, 0)], [(20, 3)], [3], dynamics=gust, **EDGED)
    step = batch.step([[(1, 0)]])
    assert calls == [(1, 10, 0, 11, 0)]
    assert_allclose([step.rewards[0, 0], step.observations[0, 0, 0]], [6 / 2, 6 / 4], rtol=1e-5)


@pytest.mark.parametrize(
    ("field", "fault"),
    [("rover_positions", np.nan), ("poi_positions", np.inf), ("poi_values", -1)],
)
def test_what_dynamics_writes_is_checked_and_nothing_is_lost(field, fault):
    faults = []

    def faulty(world):
        world.poi_values *= 0.9
        if faults:
            getattr(world, field)[1, 2] = faults.pop()

    settings = {"dynamics": faulty, "poi_speed": 1, "action_noise": 0.3, "team_size": 1}
    batch, twin = (make_batch("rover_classic_v0", 2, **settings) for _ in range(2))
    batch.reset(seed=0)
    twin.reset(seed=0)
    for actions in random_actions(batch, 3):
        faults.append(fault)
        with pytest.raises(ValueError, match=rf"(?s)(?=.*{field})(?=.*(dynamics|faulty))"):
            batch.step(actions)
        assert_array_equal(batch.state(), twin.state())
        ours, expected = batch.step(actions), twin.step(actions)
        assert_array_equal(ours.observations, expected.observations)
        assert_array_equal(ours.rewards, expected.rewards)


def test_a_map_lasts_through_autoresets():
    places = [(1, 2), (3, 4)]
    settings = {"n_pois": 2, "max_cycles": 2, "poi_change_fraction": 1, "poi_value_range": (5, 5)}
    layout = {"poi_positions": places, "rover_positions": [(9, 7)], "rover_headings": [1]}
    vec = make_vec("rover_classic_v0", 2, n_rovers=1, layout=layout, **settings)
    first, _ = vec.reset(seed=0)
    seen = [vec.step(np.ones((2, 2)))[0] for _ in range(6)]
    assert [np.array_equal(each, first) for each in seen] == [False, False, True] * 2
