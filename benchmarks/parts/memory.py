"""Memory at the usual size and at ten times that, in each dimension; and over a long run."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from baselines.neuroevolution import Evaluator
from benchmarks.cases import CLASSIC, PREDATOR_PREY, REQUIRED, grid
from benchmarks.cells import episode_of
from benchmarks.figures import Figure, for_goal
from benchmarks.goals import Goal
from benchmarks.stepping import N_WORLDS, random_actions
from rover_envs import credit, make_batch


def _batch(env_id: str, n_worlds: int = N_WORLDS, **settings: Any) -> None:
    batch = make_batch(env_id, n_worlds, **settings)
    batch.reset(seed=0)
    batch.step(random_actions(batch, 1)[0])


def _types(count: int, total: int, prefix: str) -> dict[str, Any]:
    return {f"{prefix}{number}": {"count": total // count} for number in range(count)}


def _coalitions(count: int) -> None:
    credit.coalitions(episode_of(REQUIRED, None), np.ones((count, 40), bool))


def _shapley(n_orders: int) -> None:
    """Each of 40 rovers visits the one POI, so orders are sampled."""
    episode = episode_of(CLASSIC, None, n_rovers=40, n_pois=1, observation_radius=50)
    credit.shapley(episode, n_orders=n_orders)


def _candidates(count: int = 256, hidden_size: int = 20) -> None:
    evaluator = Evaluator(REQUIRED, hidden_size=hidden_size, n_threads=1)
    evaluator(evaluator.random_candidates(count, 0), [0])


_rovers, _hunt = partial(_batch, REQUIRED), partial(_batch, PREDATOR_PREY)
# Each with its usual size, and a function that takes a size.
DIMENSIONS: dict[str, tuple[int, Callable[[int], None]]] = {
    "worlds": (N_WORLDS, _rovers),
    "rovers": (40, lambda n: _rovers(n_rovers=n)),
    "POIs": (50, lambda n: _rovers(n_pois=n)),
    "steps": (60, lambda n: _rovers(max_cycles=n)),
    "recorded steps": (60, lambda n: _rovers(max_cycles=n, record_trajectories=True)),
    "rover type": (1, lambda n: _rovers(rovers=_types(n, 40, "r"))),
    "POI type, with vector rewards": (
        1,
        lambda n: _rovers(pois=_types(n, 50, "p"), vector_rewards=True),
    ),
    "sectors": (4, lambda n: _rovers(n_sectors=n)),
    "signals": (4, lambda n: _rovers(signal_size=n)),
    "step of memory": (1, lambda n: _rovers(memory_steps=n)),
    "coalitions": (1000, _coalitions),
    "orders for Shapley values": (256, _shapley),
    "candidates": (256, _candidates),
    "hidden units": (20, lambda n: _candidates(hidden_size=n)),
    "worlds of predator/prey": (N_WORLDS, _hunt),
    "predators": (8, lambda n: _hunt(**grid(round((50 * n) ** 0.5), n, n // 4))),
    "symbols": (8, lambda n: _hunt(message_size=n)),
    "steps of message delay": (3, lambda n: _hunt(message_delay=n)),
}


def peak_bytes(work: Callable[[int], None], size: int) -> int:
    work(size)  # compiles
    tracemalloc.start()
    try:
        work(size)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _growth_in_pages(env_id: str, n_steps: int) -> int:
    """How the resident set grows over `n_steps`, after a tenth as many to settle. Needs Linux."""
    batch, pages = make_batch(env_id, max_cycles=2 * n_steps), []
    actions = random_actions(batch)
    for count in (n_steps // 10, n_steps):
        for step in range(count):
            if not batch.n_running:
                batch.reset()
            batch.step(actions[step % len(actions)])
        pages.append(int(Path("/proc/self/statm").read_text().split()[1]))
    return pages[1] - pages[0]


def figures() -> Iterator[Figure]:
    # First, because Linux later fills the heap that large batches leave with huge pages.
    for env_id in (CLASSIC, PREDATOR_PREY):
        yield for_goal(Goal.GROWTH, env_id, _growth_in_pages(env_id, 10**6), "pages")
    for name, (usual, work) in DIMENSIONS.items():
        for column, size in {"MiB": usual, "with ten times as many": 10 * usual}.items():
            yield Figure(
                "memory", f"{usual} {name}", column, "", peak_bytes(work, size) / 2**20, ""
            )
