"""Memory against size and against time: python -m benchmarks.memory"""

import tracemalloc
from pathlib import Path
from typing import Any

from benchmarks.stepping import random_actions
from rover_envs import make_batch

ROVERS, PURSUIT = "rover_required_v0", "predator_prey_v0"
CASES: list[tuple[str, int, dict[str, Any]]] = [
    (ROVERS, 256, {}),
    (ROVERS, 2560, {}),
    (ROVERS, 256, {"n_rovers": 400}),
    (ROVERS, 256, {"n_pois": 500}),
    (ROVERS, 256, {"max_cycles": 600}),
    (PURSUIT, 256, {}),
    (PURSUIT, 2560, {}),
    (PURSUIT, 256, {"grid_size": 63, "n_predators": 80, "n_prey": 20}),
]


def peak_bytes(env_id: str, n_worlds: int, settings: dict[str, Any]) -> int:
    """All that is allocated to make, reset and step a batch."""
    warm = make_batch(env_id, n_worlds, **settings)
    (actions,) = random_actions(warm, 1)
    warm.reset()
    warm.step(actions)
    tracemalloc.start()
    batch = make_batch(env_id, n_worlds, **settings)
    batch.reset(seed=0)
    batch.step(actions)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth_in_pages(env_id: str, n_steps: int) -> int:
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


if __name__ == "__main__":
    # First, because Linux later fills the heap that large batches leave with huge pages.
    for env_id in (ROVERS, PURSUIT):
        print(env_id, f"grew by {growth_in_pages(env_id, 10**6)} pages in a million steps")
    for case in CASES:
        print(*case, f"{peak_bytes(*case) / 2**20:.1f} MiB")
