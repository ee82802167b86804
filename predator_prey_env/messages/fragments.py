"""How many parts the radio network is in."""

import numpy as np

from predator_prey_env.grid import around
from predator_prey_env.kernels import Simulation
from predator_prey_env.messages.channel import OUT_OF_RANGE, chance_between
from predator_prey_env.state import AWAY, first_animals, plain_grid
from rover_envs.core.bitset import pop
from rover_envs.core.jit import Kernel, jit


@jit
def _root(parents: np.ndarray, predator: int) -> int:
    """The predator that stands for this one's fragment."""
    while parents[predator] != predator:
        parents[predator] = parents[parents[predator]]  # which keeps the paths short
        predator = parents[predator]
    return predator


def _count_fragments(sim: Simulation, parents: np.ndarray, counts: np.ndarray) -> None:
    """Add to each world's count. `parents` is working space, with an entry per predator."""
    n_predators = sim.params.n_predators
    for world in range(len(counts)):
        grid = plain_grid(sim.worlds, sim.params, world)
        animals = grid.animals
        for predator in range(n_predators):
            parents[predator] = predator
            counts[world] += animals[predator]["captured_at"] != AWAY
        for sender in range(n_predators):
            x, y = animals[sender]["x"], animals[sender]["y"]
            reach = sim.reception.reaches[sender]
            for word in range(grid.n_words if counts[world] > 1 else 0):
                near = around(grid, x, y, reach, word) & first_animals(n_predators, word)
                while near:
                    receiver, near = pop(near, word)
                    if chance_between(grid, sim.reception, sender, receiver) != OUT_OF_RANGE:
                        one, other = _root(parents, sender), _root(parents, receiver)
                        parents[other] = one
                        counts[world] -= one != other


_COUNT_FRAGMENTS = Kernel(_count_fragments, short_loops=True)


def count_fragments(sim: Simulation, n_worlds: int, n_predators: int) -> np.ndarray:
    """In each world, the groups that no transmission can pass between, in either direction."""
    counts = np.zeros(n_worlds, np.int64)
    _COUNT_FRAGMENTS.run(sim, np.empty(n_predators, np.int64), counts)
    return counts
