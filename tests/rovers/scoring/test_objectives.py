"""Objectives with values worked out by hand. The POI is at (100, 100) and worth 100."""

from math import e, exp

import numpy as np
import pytest
from pytest import approx

from tests.rovers.driving import FAR, drive, place, step


def at(distance):
    return (100 + distance, 100)


def test_the_papers_figure_2():
    # δ is 9, 16 and 36. The nearest two count, and the third stands in for either.
    env, _ = drive("required", [[at(3), at(-4), at(6)]])
    objectives = env.objectives()
    assert objectives.system == approx(100 / 12.5)
    assert objectives.difference == approx([8 - 100 / 26, 8 - 100 / 22.5, 0])
    assert objectives.local == approx([100 / 9, 100 / 16, 100 / 36])
    assert objectives.available == approx(100 / 5)


def test_a_rover_can_wait_for_its_partner():
    env, rewards = drive("required", [[at(1), FAR]] + [[at(3), FAR]] * 19 + [[at(3), at(4)]])
    assert not rewards[:-1].any()
    assert rewards[-1] == approx([8, 8])  # its closer pass on step 1 is outside the window
    assert env.objectives().local == approx([100 / 5, 100 / 16])


@pytest.mark.parametrize(
    ("task", "together", "apart"),
    [("required", 8, 0), ("encouraged", 100, 50 * exp(0.5)), ("heterogeneous", 100, 0)],
)
def test_visits_5_steps_apart_are_a_team_and_6_are_not(task, together, apart):
    for gap, expected in ((5, together), (6, apart)):
        env, _ = drive(task, [[at(3), FAR]] + [[FAR, FAR]] * (gap - 1) + [[FAR, at(4)]])
        assert env.objectives().system == approx(expected)
        assert env.metrics()["pois_observed"] == (gap == 5)


def test_a_crowd_lowers_the_encouraged_worth():
    env, rewards = drive("encouraged", [[at(1), at(2), FAR], [at(1), at(2), at(3)]])
    three = 150 * exp(-0.5)
    assert env.objectives().system == approx(three)
    assert env.objectives().local == approx([three] * 3)
    assert rewards[0] == approx([100 - 50 * exp(0.5)] * 2 + [0])
    assert env.objectives().difference == approx([three - 100] * 3, abs=1e-5)


def test_the_printed_alpha_doubles_the_peak_at_beta_2():
    env, _ = drive("encouraged", [[at(1), at(2)]], alpha=2.72)
    assert env.objectives()[::3] == approx((544 / e, 100))


def test_removal_lets_another_window_take_over():
    stops = [[at(1), at(2), FAR, FAR], [FAR, FAR, at(1), at(2)]]
    env, _ = drive("encouraged", stops, time_window=0)
    assert env.objectives().difference.tolist() == [0, 0, 0, 0]
    assert env.objectives().local == approx([100, 100, 0, 0])  # the earliest among equals


def test_two_blue_and_one_green():
    env, _ = drive("heterogeneous", [[at(1), at(2), at(3)]])
    assert env.possible_agents == ["blue_0", "blue_1", "green_0"]
    assert env.objectives().difference == approx([200 / e - 100, 200 / e - 100, 200 / e])


def test_dpp_pays_a_rover_that_came_alone():
    # Two copies complete a team of three at distance 2: (100 / 2) / 2.
    _, rewards = drive("classic", [[at(2), FAR, FAR]], reward_mode="dpp", world_size=250)
    assert rewards[0] == approx([25, 0, 0])
    _, rewards = drive("heterogeneous", [[at(2), FAR]], reward_mode="dpp")
    assert rewards[0] == approx([100, 0])


def test_a_drive_by_counts_and_a_bystander_gets_exactly_0():
    env, _ = drive("required", [[FAR] * 3, [at(3), at(4), at(14)], [FAR] * 3])
    assert env.objectives().difference[:2] == approx([8 - 100 / 106, 8 - 100 / 102.5])
    assert env.objectives().difference[2] == 0


@pytest.mark.parametrize("task", ["required", "encouraged", "heterogeneous"])
def test_a_later_lone_visit_erases_nothing(task):
    _, rewards = drive(
        task, [[at(3), at(4)]] + [[FAR, FAR]] * 9 + [[at(0), FAR]], reward_mode="system"
    )
    assert rewards[0, 0] > 0
    assert not rewards[1:].any()


def test_asking_changes_nothing():
    env, _ = drive("required", [[at(3), at(4), at(6)]])
    state, first = env.state(), env.objectives()
    first.difference[:] = first.local[:] = -1
    assert env.objectives().difference[0] == approx(8 - 100 / 26)
    np.testing.assert_equal(env.objectives(), env.objectives())
    np.testing.assert_array_equal(env.state(), state)


@pytest.mark.parametrize(("distance", "worth"), [(0, 20), (14.5, 100 / 210.25), (15, 0)])
def test_distance_0_is_a_visit_and_the_radius_is_not(distance, worth):
    env, _ = drive("required", [[at(distance)]], team_size=1)
    assert env.objectives().system == approx(worth)


def test_the_start_is_no_visit():
    env, _ = place("required", [at(10)], [at(0)], team_size=1)
    step(env, [(1, 0)])
    assert env.objectives().system == 0


def test_the_episode_ends_by_termination():
    env, _ = place("required", [FAR], [at(0)], max_cycles=1)
    assert step(env, [(0, 0)])[2:4] == ({"rover_0": True}, {"rover_0": False})


def test_scaled_rewards_are_shares_of_the_available_value():
    env, rewards = drive("required", [[at(3), at(4)]], scale_rewards=True)
    assert rewards[0] == approx([8 / 20, 8 / 20])
    assert env.objectives().system == approx(8)


def test_a_world_without_value_scores_0():
    env, rewards = drive("encouraged", [[at(3)]], values=[0], scale_rewards=True)
    assert rewards.tolist() == [[0]]
    assert env.metrics()["team_score_share"] == 0
    assert env.state() in env.state_space


def test_under_the_closest_reading_a_closer_pass_can_break_a_team():
    stops = [[at(3), at(4)]] * 7 + [[at(1), at(4)]]
    _, rewards = drive("required", stops, visits="closest", reward_mode="system")
    assert rewards[:, 0] == approx([8, 0, 0, 0, 0, 0, 0, -8])


def test_section_3_takes_the_closest_rovers_team_over_a_better_one():
    stops = [[at(3), at(10), FAR, FAR], [FAR, FAR, at(4), at(5)]]
    for visits, mean_delta in (("closest", 54.5), ("all", 20.5)):
        env, _ = drive("required", stops, visits=visits, time_window=0)
        assert env.objectives().system == approx(100 / mean_delta)
