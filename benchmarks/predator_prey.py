"""The predator/prey step against PettingZoo's pursuit: python -m benchmarks.predator_prey"""

from typing import Any

import numpy as np
from pettingzoo.sisl.pursuit.pursuit import parallel_env as pursuit

from benchmarks.stepping import batch_step, env_step
from benchmarks.timing import one_core, print_header, print_row
from rover_envs import make_batch, make_env

ENV_ID = "predator_prey_v0"
N_STEPS = 50
LARGE = {"grid_size": 100, "n_predators": 200, "n_prey": 50}


def time_env(env: Any) -> float:
    return env_step(env, np.random.default_rng(0).integers(5, size=(N_STEPS, 8)).tolist())


def time_batch(n_worlds: int, **settings: Any) -> tuple[float, float]:
    """The seconds and the messages received, per world and step."""
    batch = make_batch(ENV_ID, n_worlds, **settings)
    seconds, metrics = batch_step(batch), batch.metrics()
    return seconds, metrics["messages_received"].sum() / metrics["steps"].sum()


def against_pursuit() -> None:
    peer = time_env(pursuit(x_size=20, y_size=20, n_evaders=2, n_pursuers=8))
    print_row("PettingZoo pursuit, 20×20, 8 + 2", peer, 1, "× pursuit")
    seconds = time_env(make_env(ENV_ID))
    print_row("ParallelEnv.step", seconds, peer / seconds, "× pursuit", at_least=100)
    seconds, _ = time_batch(256)
    print_row("batch step, per world of 256", seconds, peer / seconds, "× pursuit", at_least=2000)
    for name, value in (
        ("reward_mode", "difference"),
        ("observation", "binary"),
        ("comm_range", 14),
    ):
        seconds, _ = time_batch(256, **{name: value})
        print_row(f"  with {name}={value!r}", seconds, peer / seconds, "× pursuit")


def against_neighbours() -> None:
    """A step's cost should follow the traffic, and not the number of pairs."""
    for comm_range in (0, 3, 7, 14):
        seconds, messages = time_batch(4, comm_range=comm_range, **LARGE)
        print_row(f"100×100, 200 + 50, comm_range={comm_range}", seconds, messages, "messages")
    for size in (20, 50, 100, 200):  # all as crowded as the default
        n_predators, n_prey = size**2 // 50, size**2 // 200
        settings = {"grid_size": size, "n_predators": n_predators, "n_prey": n_prey}
        seconds, messages = time_batch(max(800 // n_predators, 1), observed_prey=2, **settings)
        work = f"{size}×{size}, {n_predators} + {n_prey}, observed_prey=2, per predator"
        print_row(work, seconds / n_predators, messages / n_predators, "messages")


if __name__ == "__main__":
    print_header()
    with one_core():
        against_pursuit()
        against_neighbours()
