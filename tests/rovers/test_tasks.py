"""Each scenario id is hard by chance, can be solved, and turns on its own feature."""

import numpy as np
import pytest

from baselines.planner import Planner, planner_scores
from rover_envs import evaluate, make_env

NAMES = "depleting", "hidden", "ordered", "timed", "moving", "typed"


def planned(name, seed):
    env = make_env(f"rover_{name}_v0", record_trajectories=True)
    env.reset(seed=seed)
    planner = Planner(env)
    while env.agents:
        env.step(planner())
    return env.episode().scenes


def share(name, policy=None, **settings):
    return evaluate(f"rover_{name}_v0", policy, 100, **settings)["team_score_share"].mean()


@pytest.mark.parametrize("name", NAMES)
def test_random_actions_earn_under_a_quarter_and_the_planner_over_four_fifths(name):
    assert share(name) < 0.25
    assert planner_scores(f"rover_{name}_v0", range(10)).mean() > 0.8


def test_a_good_team_mostly_ends_the_depleting_task_early():
    assert np.median([planned("depleting", seed).step[-1] for seed in range(9)]) < 40


def test_rovers_that_follow_uavs_earn_more_if_the_uavs_can_sense():
    def towards(readings):
        way = readings[..., :2] - readings[..., 2:]  # front less back, left less right
        length = np.linalg.norm(way, axis=-1, keepdims=True)
        return np.where(length > 0, way / np.maximum(length, 1e-9), (0.5, 0.05))  # or else circle

    def follow(observations):
        return np.hstack([towards(observations[:, :9, 8:]), towards(observations[:, 9:, :4])])

    assert share("hidden", follow) > 0.5
    assert share("hidden", follow, senses=["rover", "uav"]) < 0.25


def test_the_ordered_task_unlocks_in_two_stages():
    scenes = planned("ordered", 0)
    assert list(dict.fromkeys(scenes.poi_locked.sum(axis=1))) == [8, 6, 0]


def test_the_deadline_of_the_timed_task_costs_a_team_that_sets_off_late():
    env = make_env("rover_timed_v0")
    env.reset(seed=0)
    planner = Planner(env)
    while env.agents:
        env.step(planner() if env.scene().step >= 16 else dict.fromkeys(env.agents, (0, 0)))
    late, prompt = env.scene().poi_earned, planned("timed", 0).poi_earned[-1]
    assert late[:4].mean() < 0.25 < 0.8 < min(prompt[:4].mean(), late[4:].mean())


def test_moving_pois_leave_their_radius_behind():
    path = planned("moving", 0).poi_positions
    assert np.linalg.norm(path - path[0], axis=-1).max(axis=0).min() > 4


def test_the_typed_task_needs_every_type():
    for kind in range(3):
        failures = np.where(np.arange(12) // 4 == kind, 1, np.inf)
        assert planner_scores("rover_typed_v0", [0], layout={"failure_steps": failures}) < 0.8
