"""The kernels against the plain reference, on seeded random worlds."""

import math
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rover_envs import make_env
from tests.reference import rovers as reference
from tests.rovers.driving import RULES, as_plain, step

SMALL = {"world_size": 40, "max_speed": 6, "observation_radius": 8, "start_fraction": 0.7}
WORLDS = [
    {"n_rovers": 2, "n_pois": 1, "max_cycles": 25, "world_size": 20},
    {"n_rovers": 7, "n_pois": 5, "max_cycles": 17, "team_size": 3, "time_window": 2},
    {"n_rovers": 17, "n_pois": 3, "max_cycles": 9, "time_window": 0, "failure_fraction": 0.4},
    {"n_rovers": 5, "n_pois": 3, "max_cycles": 15, "team_size": (1, 4, 2), "time_window": 40},
    {"n_rovers": 6, "n_pois": 3, "max_cycles": 15, "observation_radius": (3, 9, 14)},
    {"n_rovers": 9, "n_pois": 4, "max_cycles": 12, "failure_fraction": 0.5, "time_window": 4},
    {"n_rovers": 67, "n_pois": 2, "max_cycles": 5, "time_window": 1, "observation_radius": 4},
]


def started(env_id, world, seed, **settings):
    settings = SMALL | world | settings
    if "heterogeneous" in env_id:
        settings.pop("team_size", None)
        settings |= {"blue_fraction": 0.4, "beta_blue": 1 + seed % 2, "beta_green": 1.5}
    env = make_env(env_id, record_trajectories=True, **settings)
    env.reset(seed=seed)
    return env


def random_steps(env, seed):
    """Some actions are out of range and some are zero."""
    generator = np.random.default_rng(seed)
    while env.agents:
        actions = generator.uniform(-1.3, 1.3, (len(env.agents), 2))
        actions[generator.random(len(actions)) < 0.2] = 0
        yield actions


def close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("env_id", RULES)
@pytest.mark.parametrize("mode", ["system", "local", "difference", "dpp"])
@pytest.mark.parametrize("number", range(len(WORLDS)))
@pytest.mark.parametrize("visits", ["all", "closest"])
def test_objectives_and_rewards(env_id, mode, number, visits):
    rule, seed = RULES[env_id], 10 * number + len(mode)
    world = WORLDS[number] | {"reward_mode": mode, "visits": visits}
    env = started(env_id, world, seed)
    late = started(env_id, world, seed, reward_timing="episode")
    paid = 0
    for count, actions in enumerate(random_steps(env, seed), 1):
        _, rewards, _, _, infos = step(env, actions)
        paid = paid + np.array(list(rewards.values()))
        lump = list(step(late, actions)[1].values())
        if count == 3 or not env.agents:
            facts = (rule, env.config, *as_plain(env.episode()))
            close(paid, getattr(reference, mode)(*facts))
        assert_allclose(lump, 0 if env.agents else paid, atol=1e-9)

    objectives, info = env.objectives(), infos[env.possible_agents[-1]]
    system, available = reference.system(*facts), reference.available(*facts[:2], facts[-1])
    close([objectives.system, objectives.available], [system, available])
    close(objectives.local, reference.local(*facts))
    if mode != "dpp":
        assert_allclose(paid, getattr(objectives, mode), atol=1e-9)
    windows = reference.best_windows(*facts)
    close(env.scene().poi_paid, [worth for worth, _, _ in windows])
    close([info["team_score"], info["team_score_share"]], [system, system / available])
    assert info["pois_observed"] == sum(observed for _, _, observed in windows)
    assert env.metrics() == info


def poses(env):
    scene = env.scene()
    headings = [math.atan2(y, x) for x, y in scene.rover_directions.tolist()]
    fields = scene.rover_positions.tolist(), headings, scene.rover_types, scene.rover_active
    return list(zip(*fields, strict=True))


def check_motion_and_sensors(env, seed):
    config, scene = env.config, env.scene()
    unweighted = replace(config, angular_weighting=False)
    pois = list(zip(scene.poi_positions.tolist(), scene.poi_values.tolist(), strict=True))
    for actions in random_steps(env, seed):
        before = poses(env)
        observations, *_ = step(env, actions)
        after = poses(env)
        for rover, observation in enumerate(observations.values()):
            action = actions[rover] * after[rover][3]
            position, heading = reference.move(config, *before[rover][:2], action)
            close(after[rover][0], position)
            close(math.remainder(after[rover][1] - heading, 2 * math.pi), 0)
            expected = reference.observe(config, after, pois, rover)
            # The weights are within 2e-5 for quadrants, and in proportion for narrower sectors.
            strength = sum(reference.observe(unweighted, after, pois, rover))
            assert_allclose(observation, expected, atol=5e-6 * max(config.n_sectors, 4) * strength)


@pytest.mark.parametrize("env_id", RULES)
@pytest.mark.parametrize("number", range(len(WORLDS)))
def test_motion_and_sensors(env_id, number):
    check_motion_and_sensors(started(env_id, WORLDS[number], number), number)


@pytest.mark.parametrize(
    "sensor",
    [
        {"frame": "world"},
        {"sensor_range": 12, "angular_weighting": False},
        {"n_sectors": 1},
        {"n_sectors": 3, "frame": "world"},
        {"n_sectors": 8},
        {"n_sectors": 7, "sensor_range": 20, "angular_weighting": False},
    ],
)
def test_sensor_settings(sensor):
    check_motion_and_sensors(started("rover_heterogeneous_v0", WORLDS[2], 1, **sensor), 1)


def test_difference_at_the_papers_size():
    env = make_env("rover_required_v0", record_trajectories=True, max_cycles=20, n_pois=25)
    env.reset(seed=0)
    for actions in random_steps(env, 0):
        step(env, actions)
    expected = reference.difference(reference.required, env.config, *as_plain(env.episode()))
    assert max(expected) > 0
    close(env.objectives().difference, expected)
