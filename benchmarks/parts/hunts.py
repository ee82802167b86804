"""The standard hunts, with their own observations, rewards and masks."""

from collections.abc import Iterator

from benchmarks.figures import Figure
from benchmarks.stepping import N_WORLDS, against, batch_step
from benchmarks.timing import one_core
from rover_envs import make_batch


def figures() -> Iterator[Figure]:
    with one_core():
        plain = make_batch("predator_prey_v0", N_WORLDS, max_cycles=40)
        for env_id in "stag_hunt_v0", "find_prey_v0", "wolfpack_v0":
            batch, row = make_batch(env_id, N_WORLDS, max_cycles=40), f"`{env_id}`"
            yield Figure("hunts", row, "µs per world and step", "", batch_step(batch) * 1e6, "")
            yield Figure("hunts", row, "steps of the paper's hunt", "", against(batch, plain), "×")
