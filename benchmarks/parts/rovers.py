"""The rover tasks beside their peers and the floor."""

import time
from collections.abc import Iterator

import numpy as np
from mpe2 import simple_spread_v4

from benchmarks.cases import CLASSIC, FIRST_TASKS, sized
from benchmarks.figures import Figure, against_peer, for_goal
from benchmarks.floor import PAIRS, floor_step
from benchmarks.goals import Goal
from benchmarks.interfaces import by_name
from benchmarks.jax_peer import jax_step
from benchmarks.stepping import N_WORLDS, batch_step, random_actions
from benchmarks.timing import one_core
from rover_envs import make_batch, make_env

PAPERS_TASKS = FIRST_TASKS[:3]
SMALL_LAYOUTS = (4, 4), (4, 10), (5, 5), (6, 4), (8, 8), (9, 7), (12, 10)


def _batch_steps() -> Iterator[Figure]:
    peer, work = jax_step(40, 50), "batch of the paper's tasks, 40/50"
    for env_id in PAPERS_TASKS:
        seconds = batch_step(make_batch(env_id, N_WORLDS), budget=0.5)
        yield from against_peer(work, env_id, seconds, peer, "JAX", Goal.JAX)
        yield for_goal(Goal.STEP, env_id, seconds / floor_step(0.2), "floor steps")
    for n_rovers, n_pois in SMALL_LAYOUTS:
        peer, work = jax_step(n_rovers, n_pois, True), "batch of the classic task, 4/4 to 12/10"
        seconds = batch_step(make_batch(CLASSIC, N_WORLDS, n_rovers=n_rovers, n_pois=n_pois))
        case = f"{n_rovers}/{n_pois}"
        yield from against_peer(work, case, seconds, peer, "JAX with D", Goal.JAX_SMALL)


def _sizes() -> Iterator[Figure]:
    """Each size's slowest task, with nothing allowed for handing back the results."""
    for n, n_pois in ((20, 20), (21, 26), (33, 47), (65, 80), (200, 250), (1000, 1000)):
        n_worlds = min(N_WORLDS, 10**6 // n**2)
        batches = (make_batch(each, n_worlds, **sized(each, n, n_pois)) for each in FIRST_TASKS)
        seconds = max(batch_step(batch, random_actions(batch, 20), 0.05) for batch in batches)
        floor = floor_step(0.05) * n * (n + n_pois) / PAIRS
        yield for_goal(Goal.PAIRS, f"{n}/{n_pois}", seconds / floor, "floor steps")


def _parallel_envs() -> Iterator[Figure]:
    spread = simple_spread_v4.parallel_env(N=40, continuous_actions=True)
    actions = np.random.default_rng(0).random((5, 40, 5), np.float32)
    peer = by_name(spread, actions).seconds_per_step()
    for env_id in PAPERS_TASKS:
        actions = random_actions(make_batch(env_id))[:, 0]
        seconds = by_name(make_env(env_id), actions).seconds_per_step()
        yield from against_peer("`make_env`, 40 rovers", env_id, seconds, peer, "mpe2", Goal.MPE)


def _threads() -> Figure:
    batches = [make_batch(PAPERS_TASKS[1], 4096, n_threads=n, max_cycles=20) for n in (1, 2)]
    one, two = (batch_step(batch, budget=1, clock=time.perf_counter) for batch in batches)
    return for_goal(Goal.THREADS, "4096 worlds", one / two, "× one thread")


def figures() -> Iterator[Figure]:
    yield _threads()
    with one_core():
        yield from _batch_steps()
        yield from _sizes()
        yield from _parallel_envs()
