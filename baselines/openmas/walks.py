"""Policies that do not learn, for predators without a role."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from baselines.openmas.percepts import NO_MOVE, Moves, Percepts, is_hunting, next_cell, roam
from predator_prey_env import EAST, N_MOVES, NORTH, STAY
from rover_envs import Batch
from rover_envs.toolkit import Kernel, random_index

MEMORY = 7
# A walk that keeps its direction sweeps the torus. Of the fixed mixes tried, this captured most.
DRIFT = (EAST, EAST, EAST, NORTH)


class Walk(NamedTuple):
    """`kernel.run(percepts, moves, state)` replaces each NO_MOVE."""

    kernel: Kernel
    state: object


def _walk_at_random(percepts: Percepts, moves: Moves, choices: np.ndarray) -> None:
    for world in range(len(moves.chosen)):
        stream = percepts.streams[world]
        for predator in range(moves.chosen.shape[1] if percepts.running[world] else 0):
            if moves.chosen[world, predator] == NO_MOVE:
                roam(moves, world, predator, choices[random_index(stream, len(choices))])


def _walk_afresh(percepts: Percepts, moves: Moves, trails: np.ndarray) -> None:
    for world in range(len(moves.chosen)):
        stream = percepts.streams[world]
        for predator in range(moves.chosen.shape[1]):
            if not is_hunting(percepts, world, predator):
                continue
            trail = trails[world, predator]
            if moves.chosen[world, predator] == NO_MOVE:
                n_fresh = 0
                for move in range(NORTH, N_MOVES):
                    x, y = next_cell(percepts, world, predator, move)
                    visited = False
                    for age in range(MEMORY):
                        visited |= (trail[age, 0] == x) & (trail[age, 1] == y)
                    n_fresh += not visited
                    if not visited and random_index(stream, n_fresh) == 0:  # all equally likely
                        roam(moves, world, predator, move)
                if not n_fresh:
                    roam(moves, world, predator, NORTH + random_index(stream, N_MOVES - NORTH))
            for age in range(MEMORY - 1, 0, -1):
                trail[age, 0], trail[age, 1] = trail[age - 1, 0], trail[age - 1, 1]
            trail[0, 0], trail[0, 1] = next_cell(percepts, world, predator, STAY)


_WALK_AT_RANDOM = Kernel(_walk_at_random)
_WALK_AFRESH = Kernel(_walk_afresh)


def _memory_walk(batch: Batch) -> Walk:
    """To a neighbouring cell not visited in the last seven steps, or to any if all were."""
    return Walk(_WALK_AFRESH, np.full((batch.n_worlds, len(batch.agents), MEMORY, 2), -1))


WALKS: dict[str, Callable[[Batch], Walk]] = {
    "random": lambda batch: Walk(_WALK_AT_RANDOM, np.arange(N_MOVES)),
    "memory": _memory_walk,
    "drift": lambda batch: Walk(_WALK_AT_RANDOM, np.array(DRIFT)),
}
"""The policies that need no training, by name."""
