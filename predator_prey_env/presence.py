"""Takes predators off the grid while they are away, and puts them back."""

import numpy as np

from predator_prey_env.grid import Grid, entry, is_empty, put_on, take_off, wrapped
from predator_prey_env.messages.channel import origin_and_receiver
from predator_prey_env.state import AWAY, NOBODY, Record
from rover_envs.core.bitset import bit_of, word_of
from rover_envs.core.jit import jit


@jit
def _nearest_empty_cell(grid: Grid, predator: Record) -> tuple[int, int]:
    """Among equals, the furthest west and then south. The grid has room for all the animals."""
    moves = 0
    while True:
        for dx in range(-moves, moves + 1):
            rest = moves - abs(dx)
            for dy in range(-rest, rest + 1, max(2 * rest, 1)):
                x = wrapped(predator["x"] + dx, grid.size)
                y = wrapped(predator["y"] + dy, grid.size)
                if max(x, y) < grid.side and is_empty(grid, x, y):
                    return x, y
        moves += 1


@jit
def follow_roll(grid: Grid, away: np.ndarray, episode: Record) -> None:
    """Those who leave make room first. The others then enter in the order of their numbers."""
    step = episode["step"]
    for number in range(grid.n_predators):
        predator = grid.animals[number]
        if away[number] & (predator["captured_at"] != AWAY):
            take_off(grid, number)
            predator["captured_at"] = AWAY
            predator["rivals"] = 0
            if step == 0:
                predator["joined_at"] = NOBODY
                episode["awaited"] += 1
    for number in range(grid.n_predators):
        predator = grid.animals[number]
        if (not away[number]) & (predator["captured_at"] == AWAY):
            predator["x"], predator["y"] = _nearest_empty_cell(grid, predator)
            put_on(grid, number)
            predator["captured_at"] = 0
            episode["awaited"] -= predator["joined_at"] == NOBODY
            predator["joined_at"] = step


@jit
def drop_messages(grid: Grid, away: np.ndarray, heard: np.ndarray) -> None:
    """Those that reach a predator who has left since they were sent."""
    for receiver in range(grid.n_predators):
        for origin in range(grid.n_predators if away[receiver] else 0):
            row, member = origin_and_receiver(grid, origin, receiver)
            heard[entry(grid, row, word_of(member))] &= ~bit_of(member)


@jit
def blank(grid: Grid, away: np.ndarray, observations: np.ndarray) -> None:
    for number in range(grid.n_predators):
        if away[number]:
            grid.animals[number]["intention"] = NOBODY
            for feature in range(observations.shape[1]):
                observations[number, feature] = 0
