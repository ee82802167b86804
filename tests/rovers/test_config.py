import dataclasses

import numpy as np
import pytest

from rover_envs import make_env


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        ("heterogeneous", {"team_size": 2}, "setting 'team_size' does not apply"),
        ("required", {"alpha": 1.0}, "setting 'alpha'"),
        ("encouraged", {"blue_fraction": 0.5}, "setting 'blue_fraction'"),
        ("encouraged", {"objective_distance": "plain"}, "does not apply"),
        ("encouraged", {"failure_step": 3}, "does not apply"),
        ("required", {"failure_fraction": 0.5, "failure_step": 61}, "beyond an episode of 60"),
        ("required", {"world_size": 1e6, "max_speed": 0.01}, "max_speed 0.01 is too small"),
        ("required", {"world_size": 1e6, "max_speed": 31}, "It needs 31.2"),
        ("classic", {"poi_speed": 1e-4}, "poi_speed 0.0001 is too small"),
        ("classic", {"walls": False, "max_cycles": 10**6}, "smaller world_size or max_cycles"),
        ("heterogeneous", {"n_rovers": 1}, "n_rovers must be from 2"),
        ("required", {"n_rovers": 2.5}, "n_rovers must be a whole number"),
        ("required", {"n_rovers": True}, "n_rovers must be a whole number"),
        ("required", {"n_pois": 10**9}, "n_pois must be from 1 to 10,000"),
        ("required", {"team_size": 0}, "team_size must be from 1"),
        ("required", {"team_size": [2, 3]}, "2 entries for 50 POIs"),
        ("required", {"world_size": np.nan}, "world_size must be from"),
        ("required", {"max_speed": "10"}, "max_speed must be a number"),
        ("required", {"poi_value_range": (5, 1)}, "low ≤ high"),
        ("required", {"reward_timing": "episodes"}, "did you mean 'episode'"),
        ("required", {"log_readings": "no"}, "must be True or False"),
        ("required", {"team_rule": len}, "must be a TeamRule"),
    ],
)
def test_a_bad_setting_is_named(task, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make_env(f"rover_{task}_v0", **settings)


def test_numpy_values_and_lists_make_the_same_frozen_config():
    clean = {"n_pois": 2, "world_size": 64.0, "poi_value_range": (1.0, 2.0), "team_size": (2, 3)}
    given = {
        "n_pois": np.int32(2),
        "world_size": np.float32(64),
        "poi_value_range": [1, 2],
        "team_size": np.array([2, 3]),
    }
    config = make_env("rover_required_v0", **given).config
    assert repr(config) == repr(make_env("rover_required_v0", **clean).config)
    with pytest.raises(dataclasses.FrozenInstanceError):
        config.n_pois = 3


@pytest.mark.parametrize(
    ("n_rovers", "fraction", "n_blue"), [(5, 0.5, 3), (25, 0.58, 15), (9, 0, 1), (9, 1, 8)]
)
def test_the_blue_count_is_rounded_half_up_with_one_of_each(n_rovers, fraction, n_blue):
    env = make_env("rover_heterogeneous_v0", n_rovers=n_rovers, blue_fraction=fraction)
    assert env.possible_agents[n_blue - 1 : n_blue + 1] == [f"blue_{n_blue - 1}", "green_0"]


def test_the_slowest_speed_that_is_taken_moves_to_a_thousandth():
    env = make_env("rover_required_v0", n_rovers=1, world_size=1e6, max_speed=31.29, frame="world")
    env.reset(options={"layout": {"rover_positions": [(999_000, 0)]}})
    env.step({"rover_0": (1, 0)})
    assert env.scene().rover_positions[0, 0] - 999_000 == pytest.approx(31.29, rel=1e-3)


def test_velocities_in_a_layout_leave_no_speed_to_set():
    layout = {"poi_velocities": [(1, 0)] * 10}
    with pytest.raises(ValueError, match=r"'poi_speed' does not apply.*gives poi_velocities"):
        make_env("rover_moving_v0", layout=layout, poi_speed=2)
    env = make_env("rover_moving_v0", layout=layout)
    env.reset(seed=0)
    assert (env.scene().poi_velocities == (1, 0)).all()
