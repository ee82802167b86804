"""A user's rule sees today's values, is compiled once, and cannot go wrong in silence."""

import math
import pickle
import sys
from pathlib import Path
from types import ModuleType

import numba
import numpy as np
import pytest
from pytest import approx

from rover_envs import TeamRule, counterfactual, make_env
from tests.processes import printed, start
from tests.rovers.driving import FAR, drive
from tests.sampling import sampled

BONUS = 1
HERE = [[(100, 100), (100, 101)]]
constants = ModuleType("constants_of_a_user")
constants.TABLE = np.ones(2)


@numba.njit
def bonus():
    return BONUS


def plain_helper(value):
    return value * constants.TABLE[1]


def with_bonus(attendance, value, terms):
    return 1.0, plain_helper(value) * bonus() + terms.params[0], True


def earned(env):
    env.reset(options={"layout": {"rover_positions": HERE[0], "poi_positions": HERE[0][:1]}})
    env.step(dict.fromkeys(env.agents, (0, 0)))
    return env.objectives().system


@pytest.mark.thorough
def test_an_env_keeps_the_values_of_the_moment_when_it_was_made(monkeypatch):
    envs = []
    bonus()  # numba has now frozen BONUS in this helper
    for number, entry, param in ((1, 1, 0), (10, 3, 0), (10, 3, 7)):
        monkeypatch.setattr(sys.modules[__name__], "BONUS", number)
        constants.TABLE[1] = entry
        rule = TeamRule(with_bonus, lambda values, floor: values * BONUS, params=[param])
        settings = {"n_rovers": 2, "n_pois": 1, "poi_value_range": (5, 5)}
        envs.append(
            make_env("rover_required_v0", team_rule=rule, record_trajectories=True, **settings)
        )
    monkeypatch.undo()
    assert [earned(env) for env in envs] == [5, 150, 157]
    assert [env.objectives().available for env in envs] == [5, 50, 50]
    assert [counterfactual(env.episode()) for env in envs] == [5, 150, 157]
    assert earned(pickle.loads(pickle.dumps(envs[1]))) == 150


COUNT_COMPILES = """
import sys
from rover_envs import TeamRule, make_env
from rover_envs.core import jit, numba_internals
compiled, build = [], numba_internals.compile_kernel
numba_internals.compile_kernel = lambda f, *rest: compiled.append(f.__name__) or build(f, *rest)

def rule(attendance, value, terms):
    return 1.0, value * terms.params[0], True

def play(params=(1,), **settings):
    compiled.clear()
    env = make_env("rover_classic_v0", team_rule=TeamRule(rule, params=params), **settings)
    env.reset()
    env.step({agent: env.action_space(agent).sample() for agent in env.agents})
    print(",".join(compiled) or "nothing")

play()
play([2, 3], n_rovers=70, n_pois=3, team_size=5, time_window=3, world_size=(40, 9), poi_weight=2)
play(sensor_falloff="inverse")
play(scoring="sum")
"""


@pytest.mark.slow
def test_a_number_compiles_nothing_a_choice_its_stage_and_a_second_process_nothing(tmp_path):
    def compiles():
        process = start(Path(__file__).parents[3], COUNT_COMPILES, NUMBA_CACHE_DIR=str(tmp_path))
        return printed(process).decode().split()

    first, *rest = compiles()
    assert "score" in first and rest == ["nothing", "sense", "score"]
    assert compiles() == ["nothing"] * 4


def by_params(attendance, value, terms):
    """Each case below is a choice of numbers, so that they share one kernel."""
    quality, worth, less = terms.params[0], terms.params[1], terms.params[2]
    return (
        math.exp(quality * attendance.distances[0]),
        worth * value / (attendance.size - less),
        True,
    )


@pytest.mark.parametrize("params", [(0, 1, 1), (0, 1e300, 0), (1000, 1, 0)])
def test_a_worth_or_quality_that_is_not_finite_raises_and_names_the_rule(params):
    with pytest.raises(ValueError, match=r"team rule by_params .* finite"):
        drive("required", HERE, team_rule=TeamRule(by_params, params=params))


@pytest.mark.parametrize(("rate", "paid"), [(-1, 50), (1, 100), (-4.5, 50), (4.5, 100)])
def test_qualities_beyond_float32_count_and_keep_their_order(rate, paid):
    # δ is 144 for one rover, and then 121 for two: qualities of exp(±144) and exp(±121).
    stops = [[(112, 100), FAR], [(111, 100), (100, 111)]]
    rule = TeamRule(by_params, params=(rate, 1, 0))
    env, _ = drive("required", stops, team_rule=rule, time_window=0)
    assert env.objectives().system == paid


def test_a_promise_must_be_true_or_false():
    with pytest.raises(TypeError, match="monotone must be True or False"):
        TeamRule(by_params, monotone="false")


def test_a_rule_without_distances_drops_the_tasks_own_objective_distance():
    rule = TeamRule(by_params, uses_distances=False)
    assert make_env("rover_classic_v0", team_rule=rule).config.objective_distance == "squared"
    with pytest.raises(ValueError, match="'objective_distance' does not apply"):
        make_env("rover_classic_v0", team_rule=rule, objective_distance="plain")


def misspelt(attendance, value, terms):
    return attendance.sise, value, True


def total_steps(attendance):
    return attendance.steps.sum()


def forgetful(attendance, value, terms):
    return total_steps(attendance), value, True


def writing(attendance, value, terms):
    attendance.types[0] = 99
    return 1, value, True


def allocating(attendance, value, terms):
    return np.zeros(3).sum(), value, True


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (misspelt, r"line \d+, in misspelt: return attendance.sise.*\n.*attribute 'sise'"),
        (forgetful, "(?s)in total_steps: return attendance.steps.*uses_steps=True"),
        *sampled(
            [
                (allocating, r"in allocating: return np.zeros(?s:.*)may not allocate"),
                (writing, "(?s)in writing: attendance.types.*read-only"),
                (lambda attendance, value, terms: value, "(?s)<lambda>.*quality, worth"),
            ]
        ),
        (lambda attendance, value: value, r"<lambda> must take \(attendance, value, terms\)"),
    ],
)
def test_a_rule_that_cannot_be_compiled_is_told_briefly(function, message):
    with pytest.raises(TypeError, match=message) as error:
        drive("required", HERE, team_rule=TeamRule(function))
    assert len(str(error.value)) < 700


def test_dpp_with_a_team_far_larger_than_the_rovers():
    env, rewards = drive("required", HERE, team_size=10_000, reward_mode="dpp")
    assert rewards[0] == approx([100 / 5 / 9998] * 2)  # both stand within the floor of δ
    assert env.objectives().system == 0
