"""Policies that do not learn, for predators without a role."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np

from baselines.openmas.percepts import NO_MOVE, Percepts, next_cell
from predator_prey_env import EAST, N_MOVES, NORTH, STAY
from rover_envs.toolkit import Kernel, random_index

MEMORY = 7
ANY_MOVE = tuple(range(N_MOVES))
# A walk that keeps its direction sweeps the torus. Of the fixed mixes tried, this captured most.
DRIFT = (EAST, EAST, EAST, NORTH)


class Walk(Protocol):
    def fill(self, percepts: Percepts, moves: np.ndarray) -> None:
        """Replace each NO_MOVE in the running worlds."""


class RandomWalk:
    """One of `choices`, with equal chances, whatever the predator knows."""

    def __init__(self, choices: tuple[int, ...]) -> None:
        self._choices = np.array(choices)

    def fill(self, percepts: Percepts, moves: np.ndarray) -> None:
        _WALK_AT_RANDOM.run(percepts, self._choices, moves)


class MemoryWalk:
    """To a neighbouring cell not visited in the last seven steps, or to any if all were."""

    def __init__(self) -> None:
        self._trails: np.ndarray | None = None

    def fill(self, percepts: Percepts, moves: np.ndarray) -> None:
        if self._trails is None:
            self._trails = np.full((*moves.shape, MEMORY, 2), -1)
        _WALK_AFRESH.run(percepts, self._trails, moves)


WALKS: dict[str, Callable[[], Walk]] = {
    "random": partial(RandomWalk, ANY_MOVE),
    "memory": MemoryWalk,
    "drift": partial(RandomWalk, DRIFT),
}
"""The policies that need no training, by name."""


def _walk_at_random(percepts: Percepts, choices: np.ndarray, moves: np.ndarray) -> None:
    for world in range(len(moves)):
        stream = percepts.streams[world]
        for predator in range(moves.shape[1] if percepts.running[world] else 0):
            if moves[world, predator] == NO_MOVE:
                moves[world, predator] = choices[random_index(stream, len(choices))]


def _walk_afresh(percepts: Percepts, trails: np.ndarray, moves: np.ndarray) -> None:
    for world in range(len(moves)):
        stream = percepts.streams[world]
        for predator in range(moves.shape[1] if percepts.running[world] else 0):
            trail = trails[world, predator]
            if moves[world, predator] == NO_MOVE:
                n_fresh = 0
                for move in range(NORTH, N_MOVES):
                    x, y = next_cell(percepts, world, predator, move)
                    visited = False
                    for age in range(MEMORY):
                        visited |= (trail[age, 0] == x) & (trail[age, 1] == y)
                    n_fresh += not visited
                    if not visited and random_index(stream, n_fresh) == 0:  # all equally likely
                        moves[world, predator] = move
                if not n_fresh:
                    moves[world, predator] = NORTH + random_index(stream, N_MOVES - NORTH)
            for age in range(MEMORY - 1, 0, -1):
                trail[age, 0], trail[age, 1] = trail[age - 1, 0], trail[age - 1, 1]
            trail[0, 0], trail[0, 1] = next_cell(percepts, world, predator, STAY)


_WALK_AT_RANDOM = Kernel(_walk_at_random)
_WALK_AFRESH = Kernel(_walk_afresh)
