"""Import, make and first step, each in a new process; and making one more env."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from statistics import median

from benchmarks.cases import CLASSIC
from benchmarks.figures import Figure
from benchmarks.goals import Goal
from benchmarks.timing import one_core, seconds_of, seconds_per_call
from rover_envs import list_envs, make_env

_FIRST_STEP = """
import sys, rover_envs

def crowd(attendance, value, terms):
    return attendance.size, value * attendance.size, attendance.size >= terms.team_size

env = rover_envs.make_env(sys.argv[1], **{settings})
env.reset()
env.step({{agent: env.action_space(agent).sample() for agent in env.agents}})
"""


def _childrens_time() -> float:
    return os.times().children_user + os.times().children_system


def _first_and_later(env_id: str, settings: str = "{}") -> tuple[float, float]:
    command = [sys.executable, "-c", _FIRST_STEP.format(settings=settings), env_id]
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"NUMBA_CACHE_DIR": cache}
        run = partial(subprocess.run, command, env=variables, check=True)
        first, *later = (seconds_of(run, _childrens_time) for _ in range(4))
    return first, median(later)


def figures() -> Iterator[Figure]:
    figure = partial(Figure, "start")
    cold, warm = "a new process, with no cache", "a new process, later"
    with one_core():
        for env_id in list_envs():
            first, later = _first_and_later(env_id)
            yield figure(cold, "any id", env_id, first, "s", Goal.FIRST_USE)
            yield figure(warm, "any id", env_id, later, "s", Goal.LATER_USE)
            seconds = seconds_per_call(partial(make_env, env_id), budget=0.05)
            yield figure("one more `make_env`", "any id", env_id, seconds * 1e3, "ms")
        first, later = _first_and_later(CLASSIC, "{'team_rule': rover_envs.TeamRule(crowd)}")
        yield figure(cold, "with a rule of your own", CLASSIC, first, "s")
        yield figure(warm, "with a rule of your own", CLASSIC, later, "s", Goal.LATER_RULE)
