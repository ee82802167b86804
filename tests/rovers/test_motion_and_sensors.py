"""Motion and sensors with values worked out by hand."""

from math import cos, log10, pi, sin

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from tests.rovers.driving import place, step

HERE = (50, 50)


def test_an_action_is_forward_and_left_in_the_rovers_frame():
    env, _ = place("required", [HERE], [HERE], headings=[pi / 2])
    step(env, [(0.4, 0.3)])
    assert env.scene().rover_positions[0] == approx([47, 54])
    assert env.scene().rover_directions[0] == approx([-0.6, 0.8])


def test_the_heading_follows_the_command_and_not_the_wall():
    env, _ = place("required", [(250, 50)], [HERE])
    step(env, [(0.4, 0.3)])
    assert env.scene().rover_positions[0] == approx([250, 53])
    assert env.scene().rover_directions[0] == approx([0.8, 0.6])


def test_a_zero_action_keeps_the_heading_and_a_tiny_one_turns_it():
    env, _ = place("required", [HERE] * 2, [HERE], headings=[1, 0])
    step(env, [(0, 0), (0, 1e-40)])
    assert_allclose(env.scene().rover_directions, [[cos(1), sin(1)], [0, 1]], atol=1e-7)


@pytest.mark.parametrize(("dtype", "size"), [(np.float32, 3), (np.float64, 1e300), (np.int8, 3)])
def test_actions_are_clipped_but_not_in_the_callers_array(dtype, size):
    env, _ = place("required", [HERE], [HERE])
    actions = np.array([[size, -size]], dtype)
    step(env, actions)
    assert env.scene().rover_positions[0] == approx([60, 40])
    assert actions.tolist() == [[size, -size]]


def test_quadrants_are_front_left_back_right():
    pois = [(50, 60), (40, 50), (50, 40), (60, 50)]
    _, seen = place("required", [HERE], pois, [10, 20, 30, 40], headings=[pi / 2])
    assert seen[0] == approx([0.1, 0.2, 0.3, 0.4, 0, 0, 0, 0])  # and it does not sense itself


def test_the_angular_weight_is_within_2e_5():
    angles = np.linspace(-pi / 4, pi / 4, 999)
    _, seen = place("required", [HERE] * len(angles), [(60, 50)], headings=angles)
    assert seen.min() >= 0
    assert_allclose(seen[:, :4].sum(axis=1), 1 - abs(angles) / (pi / 4), atol=2e-5)


def test_a_thing_at_the_rovers_own_position_is_dead_ahead():
    _, seen = place("required", [HERE] * 2, [HERE], headings=[2, -2])
    assert_allclose(seen, [[20, 0, 0, 0, 0.2, 0, 0, 0]] * 2, rtol=1e-6)


def test_blue_and_green_rovers_are_sensed_apart():
    _, seen = place("heterogeneous", [HERE, (60, 50), (50, 55)], [HERE], [0])
    assert seen[0, 4:] == approx([0.01, 0, 0, 0, 0, 0.04, 0, 0])


def test_readings_survive_shifting_and_turning_the_scene():
    generator = np.random.default_rng(0)
    points, headings = generator.uniform(-40, 40, (12, 2)), generator.uniform(0, 7, 5)

    def readings(shift, turn):
        moved = points @ [[cos(turn), sin(turn)], [-sin(turn), cos(turn)]] + shift
        return place("heterogeneous", moved[:5], moved[5:], headings=headings + turn)[1]

    assert_allclose(readings((170, 80), 2.1), readings((100, 100), 0), rtol=1e-3, atol=1e-6)


def test_the_opt_in_observations():
    extras = {"log_readings": True, "observe_time": True, "observe_type": True, "max_cycles": 4}
    env, seen = place("heterogeneous", [HERE, (75, 50)], [(50, 100)], **extras)
    assert seen[:, -2:].tolist() == [[1, 0], [1, 1]]
    blue = step(env, [(0, 0)] * 2)[0]["blue_0"]
    assert blue == approx([0, log10(26), *[0] * 6, log10(101), 0, 0, 0, 0.75, 0])
    assert blue in env.observation_space("blue_0")


def test_a_failed_rover_stays_an_agent_but_leaves_the_world():
    env, _ = place("encouraged", [HERE] * 2, [HERE])
    layout = {"rover_positions": [(50, 50), (30, 50)], "rover_headings": [0, 0]}
    layout |= {"poi_positions": [(56, 50)], "failure_steps": [np.inf, 2]}
    env.reset(options={"layout": layout})
    assert step(env, [(0, 0), (1, 0)])[0]["rover_0"][4:].any()
    seen, *_ = step(env, [(0, 0), (1, 0)])
    assert env.agents == ["rover_0", "rover_1"]
    assert_array_equal(env.scene().rover_positions[1], [40, 50])
    assert not seen["rover_0"][4:].any()
    assert not seen["rover_1"].any()
