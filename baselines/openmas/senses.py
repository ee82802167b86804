"""What the environment gives the predators in one step, and questions that one can ask of it."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.grid import STEP_X, STEP_Y
from rover_envs.core.jit import jit

NO_MOVE = -1


class Senses(NamedTuple):
    """Arrays of (worlds, predators, ...). A predator's move is made from its own rows alone."""

    observations: np.ndarray
    rewards: np.ndarray  # local ones
    positions: np.ndarray  # of `batch.beliefs()`
    confidence: np.ndarray
    running: np.ndarray  # (worlds,)
    dice: np.ndarray  # (worlds,) random streams, apart from the environment's
    short_way: np.ndarray  # entry b − a is the offset from a to b round the torus


@jit
def distance(short_way: np.ndarray, cell: np.ndarray, x: int, y: int) -> int:
    return abs(short_way[x - cell[0]]) + abs(short_way[y - cell[1]])


@jit
def next_cell(senses: Senses, world: int, predator: int, move: int) -> tuple[int, int]:
    own, size = senses.positions[world, predator, predator], len(senses.short_way)
    return (own[0] + STEP_X[move]) % size, (own[1] + STEP_Y[move]) % size


@jit
def nearest_to_move(senses: Senses, world: int, predator: int, move: int, n_animals: int) -> int:
    """How far from the end of `move` it senses another of the first `n_animals` animals."""
    x, y = next_cell(senses, world, predator, move)
    nearest = len(senses.short_way)
    for other in range(n_animals):
        if senses.confidence[world, predator, other] == 1 and other != predator:
            cell = senses.positions[world, predator, other]
            nearest = min(nearest, distance(senses.short_way, cell, x, y))
    return nearest
