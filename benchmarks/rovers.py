"""The rover tasks beside their peers: python -m benchmarks.rovers"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from mpe2 import simple_spread_v4

from baselines.neuroevolution import train
from benchmarks.floor import PAIRS, floor_step
from benchmarks.jax_peer import jax_step
from benchmarks.stepping import against, batch_step, env_step, random_actions, sized
from benchmarks.timing import one_core, print_header, print_row, seconds_per_call
from rover_envs import TeamRule, make_batch, make_env
from rover_envs.rovers.scoring.rules import ENCOURAGED, REQUIRED

TASKS = ("required", "encouraged", "heterogeneous")
N_WORLDS = 256
SMALL_LAYOUTS = ((4, 4), (4, 10), (5, 5), (6, 4), (8, 8), (9, 7), (12, 10))


def batch_rows() -> None:
    floor, peer = floor_step(), jax_step(40, 50)
    print_row("floor step", floor, 1, "floor steps")
    print_row("JAX: move and sensors only", peer, peer / floor, "floor steps")
    for task in TASKS:
        seconds = batch_step(make_batch(f"rover_{task}_v0", N_WORLDS))
        print_row(f"batch step, {task}", seconds, seconds / floor, "floor steps", at_most=2)
        print_row(f"batch step, {task}", seconds, peer / seconds, "× JAX", at_least=15)
    for n_rovers, n_pois in SMALL_LAYOUTS:
        peer = jax_step(n_rovers, n_pois, with_rewards=True)
        for n_worlds in (N_WORLDS, 1024):
            batch = make_batch("rover_classic_v0", n_worlds, n_rovers=n_rovers, n_pois=n_pois)
            seconds = batch_step(batch)
            name = f"batch step, classic {n_rovers}/{n_pois}, {n_worlds} worlds"
            print_row(name, seconds, peer / seconds, "× JAX with D", at_least=10)


def size_rows() -> None:
    """Each size's slowest task, with nothing allowed for handing back the results."""
    env_ids = [f"rover_{task}_v0" for task in (*TASKS, "classic")]
    for n, n_pois in ((20, 20), (21, 26), (33, 47), (65, 80), (200, 250), (1000, 1000)):
        n_worlds, floor = min(N_WORLDS, 10**6 // n**2), floor_step() * n * (n + n_pois) / PAIRS
        batches = (make_batch(each, n_worlds, **sized(each, n, n_pois)) for each in env_ids)
        seconds = max(batch_step(batch, budget=0.2) for batch in batches)
        name = f"batch step at {n}/{n_pois}, per {PAIRS} pairs"
        print_row(name, seconds, seconds / floor, "floor steps", at_most=3)


def _against_default(task: str, **settings: Any) -> tuple[float, float]:
    env_id = f"rover_{task}_v0"
    return against(make_batch(env_id, N_WORLDS, **settings), make_batch(env_id, N_WORLDS))


def plugin_rows() -> None:
    """A built-in score, passed as a user's own, with the defaults and with every true promise."""
    for task in (*TASKS, "classic"):
        print_row(f"D++, {task}", *_against_default(task, reward_mode="dpp"), "× D", at_most=2)
    for task, rule in (("required", REQUIRED), ("encouraged", ENCOURAGED)):
        rules = {
            "no promises": TeamRule(rule.score, local=rule.local),
            "promises made": replace(rule, available=lambda values, floor: values),
        }
        for name, own in rules.items():
            name = f"own team rule, {task}, {name}"
            print_row(name, *_against_default(task, team_rule=own), "× built-in", at_most=1.5)


def learning_rows() -> None:
    n_runs, n_episodes = 8, 300
    for task in TASKS:
        work = partial(train, f"rover_{task}_v0", range(n_runs), n_episodes)
        seconds = seconds_per_call(work) / n_runs / n_episodes
        ratio = seconds / floor_step()
        print_row(f"learning episode, {task}", seconds, ratio, "floor steps", at_most=160)


def parallel_env_rows() -> None:
    spread = simple_spread_v4.parallel_env(N=40, continuous_actions=True)
    peer = env_step(spread, np.random.default_rng(0).random((10, 40, 5), np.float32))
    print_row("mpe2 simple_spread, 40 agents", peer, 1, "× mpe2")
    for task in TASKS:
        actions = random_actions(make_batch(f"rover_{task}_v0"), 60)[:, 0]
        seconds = env_step(make_env(f"rover_{task}_v0"), actions)
        print_row(f"ParallelEnv.step, {task}", seconds, peer / seconds, "× mpe2", at_least=600)


def thread_row() -> None:
    one, two = (batch_step(make_batch("rover_encouraged_v0", 4096, n_threads=n)) for n in (1, 2))
    print_row("batch step, 4096 worlds, two threads", two, one / two, "× one thread", at_least=1.8)


def main() -> None:
    thread_row()
    with one_core():
        batch_rows()
        size_rows()
        plugin_rows()
        learning_rows()
        parallel_env_rows()


if __name__ == "__main__":
    print_header()
    main()
