"""The `np_random` that wrappers of other libraries draw from. The simulators never do."""

import numpy as np
from gymnasium.utils import seeding

from rover_envs.core.rng import Seed

Seeded = tuple[np.random.Generator, int]


class SlotGenerators:
    """A generator for each slot of a vector env, made when first asked for.

    One seed numbers the slots from there up, as `SyncVectorEnv` does. With a seed per world, the
    slots of a world share a generator.
    """

    def __init__(self, n_worlds: int, n_agents: int) -> None:
        self._n_agents = n_agents
        self._seeds = np.full(n_worlds, None)
        self._shared = np.full(n_worlds, False, object)
        self._made = np.full(n_worlds, None)

    def seed(self, seed: Seed, worlds: np.ndarray | None) -> None:
        """Start the generators of the masked worlds, or of all, afresh."""
        seeds = np.asarray(seed, object)
        chosen = slice(None) if worlds is None else worlds
        self._seeds[chosen] = seeds[chosen] if seeds.ndim else seeds
        self._shared[chosen] = seeds.ndim > 0
        self._made[chosen] = None

    def by_slot(self) -> list[Seeded]:
        """Each slot's generator and seed."""
        for world, made in enumerate(self._made):
            if made is None:
                self._made[world] = self._new(world)
        return [each for made in self._made for each in made]

    def _new(self, world: int) -> list[Seeded]:
        seed = self._seeds[world]
        n_agents = self._n_agents
        if self._shared[world] or seed is None:
            return [seeding.np_random(only_seed(seed))] * n_agents
        first = int(seed) + world * n_agents
        return [seeding.np_random(first + agent) for agent in range(n_agents)]


def only_seed(seed: Seed) -> int | None:
    """A checked seed for one world, which may have come as a list of one, as an int."""
    return None if seed is None else int(np.asarray(seed, object).item())
