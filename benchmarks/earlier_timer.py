"""Answers each name that it reads with the time of that work, in whichever checkout it is run.

It uses only what every version has, so nothing of `benchmarks`.
"""

import sys
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from baselines import neuroevolution, openmas, planner
from rover_envs import TeamRule, make_batch, make_env, make_vec

N_STEPS = 40


def _pairs(attendance: Any, value: float, terms: Any) -> tuple[float, float, bool]:
    if attendance.size < 2:
        return 0.0, 0.0, False
    worth = value / (attendance.distances[0] + attendance.distances[1])
    return worth, worth, True


def _actions(env_id: str, n_worlds: int) -> np.ndarray:
    batch, rng = make_batch(env_id), np.random.default_rng(0)
    shape = N_STEPS, n_worlds, len(batch.agents)
    if batch.action_space.shape:
        return rng.uniform(-1, 1, (*shape, 2)).astype(np.float32)
    return rng.integers(5, size=shape)


def _episode(env: Any, actions: Any) -> None:
    env.reset()
    for each in actions:
        env.step(each)


@cache
def _work(name: str, env_id: str) -> Callable[[], Any]:
    env: Any
    match name:
        case "learning":
            return partial(neuroevolution.train, env_id, range(8), 50)
        case "planner":
            return partial(planner.planner_scores, env_id, range(2))
        case "td" | "paper":
            return partial(openmas.train, rule=name, n_episodes=20)
        case "making":
            return partial(make_env, env_id)
        case "reset":
            return make_batch(env_id).reset
        case "make_env":
            env = make_env(env_id)
            rows = _actions(env_id, 1)[:, 0]
            actions: Any = [dict(zip(env.possible_agents, row, strict=True)) for row in rows]
        case "make_vec":
            env = make_vec(env_id, 8)
            actions = _actions(env_id, 8).reshape(N_STEPS, *env.action_space.shape)
        case _:
            own: Any = {"team_rule": TeamRule(_pairs)} if name == "own_rule" else {}
            env, actions = make_batch(env_id, 256, **own), _actions(env_id, 256)
    env.reset(seed=0)
    return partial(_episode, env, actions)


if __name__ == "__main__":
    for line in sys.stdin:
        work, times = _work(*line.split()), list[float]()
        while len(times) < 2 or sum(times[1:]) < 0.05:  # the first warms up
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
        print(np.median(times[1:]), flush=True)
