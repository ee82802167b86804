"""What the predators are given in one step, the moves that they make, and questions about both."""

from typing import NamedTuple

import numpy as np

from predator_prey_env import STAY, STEP_X, STEP_Y, distance
from rover_envs.toolkit import jit

NO_MOVE = -1


class Percepts(NamedTuple):
    """Arrays of (worlds, predators, ...). A predator's move is made from its own rows alone."""

    observations: np.ndarray
    rewards: np.ndarray  # local ones
    positions: np.ndarray  # of `batch.beliefs()`
    confidence: np.ndarray
    running: np.ndarray  # (worlds,)
    streams: np.ndarray  # (worlds,) random streams, apart from the environment's
    grid_size: int


class Moves(NamedTuple):
    """This step's moves, and how each world's predators have spent their steps so far."""

    chosen: np.ndarray  # (worlds, predators). The roles leave NO_MOVE for a walk to replace.
    role_steps: np.ndarray
    idle_steps: np.ndarray
    all_steps: np.ndarray


@jit
def is_hunting(percepts: Percepts, world: int, predator: int) -> bool:
    """Its world runs, and it is there: one that is away does not even know its own cell."""
    return percepts.running[world] and percepts.confidence[world, predator, predator] > 0


@jit
def roam(moves: Moves, world: int, predator: int, move: int) -> None:
    """Set the move of a predator that has no role."""
    moves.chosen[world, predator] = move
    moves.idle_steps[world] += move == STAY


@jit
def next_cell(percepts: Percepts, world: int, predator: int, move: int) -> tuple[int, int]:
    own = percepts.positions[world, predator, predator]
    size = percepts.grid_size
    return (own[0] + STEP_X[move]) % size, (own[1] + STEP_Y[move]) % size


@jit
def nearest_to_move(
    percepts: Percepts, world: int, predator: int, move: int, n_animals: int
) -> int:
    """How far from the end of `move` it senses another of the first `n_animals` animals."""
    x, y = next_cell(percepts, world, predator, move)
    nearest = percepts.grid_size
    for other in range(n_animals):
        if percepts.confidence[world, predator, other] == 1 and other != predator:
            cell = percepts.positions[world, predator, other]
            nearest = min(nearest, distance(cell[0], cell[1], x, y, percepts.grid_size))
    return nearest
