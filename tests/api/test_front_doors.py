"""The package's own names, and the ways in from Gymnasium and PettingZoo."""

import ast
import inspect
import pickle
from importlib import import_module
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

import rover_envs
from rover_envs import make_env
from tests.playing import action_dict, play
from tests.processes import printed, start

PACKAGE = Path(rover_envs.__file__).parent


def test_each_name_loads_is_documented_and_is_known_to_type_checkers():
    tree = ast.parse((PACKAGE / "__init__.py").read_text("utf-8"))
    typed = {node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
    makers = {"make_aec_env", "make_batch", "make_env", "make_vec", "register"}  # in test_types.py
    assert set(rover_envs.__all__) - typed == makers
    loaded = [getattr(rover_envs, name) for name in rover_envs.__all__]
    assert all(each.__doc__ for each in loaded if inspect.isclass(each) or inspect.isfunction(each))
    assert {*rover_envs.__all__, *rover_envs.list_envs()} <= set(dir(rover_envs))
    with pytest.raises(AttributeError, match="make_evn"):
        _ = rover_envs.make_evn


def test_a_domain_is_loaded_only_when_it_is_used():
    code = """
import sys, gymnasium, rover_envs
assert "numba" not in sys.modules
gymnasium.make("rover_envs:predator_prey_v0")
print([name for name in sys.modules if name.startswith("rover_envs.rovers.")])
"""
    assert printed(start(PACKAGE.parent, code)).strip() == b"['rover_envs.rovers.tasks']"


def test_each_id_is_a_module_as_in_pettingzoo(env_id):
    module = import_module(f"rover_envs.{env_id}")
    assert module is getattr(rover_envs, env_id)
    made = pickle.loads(pickle.dumps(module.parallel_env))(max_cycles=7)
    own, turn_based = make_env(env_id, max_cycles=7), module.env(max_cycles=7)
    turn_based.reset(seed=0)
    assert_equal(made.reset(seed=0), own.reset(seed=0))
    assert_array_equal(turn_based.state(), own.state())
    assert_array_equal(play(made), play(own))


@pytest.mark.parametrize("settings", [{}, {"reward_mode": "local"}, {"reward_per_agent": True}])
def test_the_team_env_plays_the_episode_of_make_env(env_id, settings):
    team = gymnasium.make(f"rover_envs:{env_id}", max_cycles=15, **settings)
    own_mode = "local" if env_id in ("find_prey_v0", "wolfpack_v0") else "system"
    env = make_env(env_id, max_cycles=15, reward_mode=settings.get("reward_mode", own_mode))
    assert_equal(team.reset(seed=4)[0], tuple(env.reset(seed=4)[0].values()))
    assert team.unwrapped.n_agents == len(env.agents)
    while env.agents:
        actions = action_dict(env, env.np_random.integers(1000).item())
        observations, reward, terminated, truncated, info = team.step(tuple(actions.values()))
        expected, rewards, *by_agent = (list(each.values()) for each in env.step(actions))
        assert_equal(observations, expected)
        assert observations in team.observation_space
        assert reward == (rewards if settings or own_mode == "local" else rewards[0])
        assert terminated is by_agent[0][0] and truncated is by_agent[1][0]
        extras = {name: [each[name] for each in by_agent[2]] for name in env.config.extras}
        assert_equal(info, by_agent[2][0] | extras | {"episode_limit": truncated})
    assert_array_equal(team.unwrapped.state(), env.state())


def test_the_teams_rewards_sum_to_its_score():
    team = gymnasium.make("rover_envs:rover_classic_v0", max_cycles=30)
    team.reset(seed=0), team.action_space.seed(0)
    steps = [team.step(team.action_space.sample()) for _ in range(30)]
    assert sum(step[1] for step in steps) == pytest.approx(steps[-1][4]["team_score"])
    assert steps[-1][4]["team_score"] > 0


def test_the_team_env_names_bad_input():
    team = gymnasium.make("rover_classic_v0")
    team.reset()
    with pytest.raises(ValueError, match=r"the team's action must have shape \(12, 2\)"):
        team.step(np.zeros((11, 2)))
    with pytest.raises(ValueError, match="did you mean 'n_rovers'"):
        gymnasium.make("rover_classic_v0", n_rovres=3)
