"""The predator/prey step beside PettingZoo's pursuit, and against its traffic."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pettingzoo.sisl.pursuit.pursuit import parallel_env as pursuit

from benchmarks.cases import PREDATOR_PREY, grid
from benchmarks.figures import Figure, against_peer
from benchmarks.goals import Goal
from benchmarks.interfaces import by_name
from benchmarks.stepping import N_WORLDS, batch_step
from benchmarks.timing import one_core
from rover_envs import make_batch, make_env


def _env_step(env: Any) -> float:
    actions = np.random.default_rng(0).integers(5, size=(50, 8)).tolist()
    return by_name(env, actions).seconds_per_step(0.5)


def _traffic(row: str, n_worlds: int, **settings: Any) -> Iterator[Figure]:
    batch = make_batch(PREDATOR_PREY, n_worlds, **settings)
    seconds, metrics, n = batch_step(batch), batch.metrics(), len(batch.agents)
    messages = metrics["messages_received"].sum() / metrics["steps"].sum()
    yield Figure("traffic", row, "µs per predator and step", "", seconds * 1e6 / n, "")
    yield Figure("traffic", row, "messages that each receives", "", messages / n, "")


def figures() -> Iterator[Figure]:
    with one_core():
        peer = _env_step(pursuit(x_size=20, y_size=20, n_evaders=2, n_pursuers=8))
        seconds = batch_step(make_batch(PREDATOR_PREY, N_WORLDS), budget=0.5)
        yield from against_peer("batch of predator/prey", "", seconds, peer, "pursuit", Goal.HUNT)
        seconds, work = _env_step(make_env(PREDATOR_PREY)), "`make_env`, predator/prey"
        yield from against_peer(work, "", seconds, peer, "pursuit", Goal.HUNT_ENV)

        for reach in (0, 7, 14):
            row = f"200 + 50 on 100×100, `comm_range={reach}`"
            yield from _traffic(row, 4, comm_range=reach, **grid(100, 200, 50))
        for side in (20, 200):  # both as crowded as the default
            n, n_prey = side**2 // 50, side**2 // 200
            row = f"{n} + {n_prey} on {side}×{side}, `observed_prey=2`"
            yield from _traffic(row, 800 // n, observed_prey=2, **grid(side, n, n_prey))
