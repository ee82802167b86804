"""The torus, and an index that finds the animals in a square without looking at the others.

`prefix_sets[axis, k]` is the set of animals whose coordinate on that axis is below k. A band of
rows or columns is then the difference of two sets, and a square is where two bands cross.
"""

from typing import NamedTuple, TypeVar

import numpy as np

from rover_envs.core.bitset import EMPTY, bit_of, word_of
from rover_envs.core.jit import jit

STAY, NORTH, SOUTH, EAST, WEST = range(5)
N_MOVES = 5
STEP_X = np.array([0, 0, 0, 1, -1])
STEP_Y = np.array([0, 1, -1, 0, 0])

Coordinate = TypeVar("Coordinate", int, np.ndarray)


class Grid(NamedTuple):
    """One world's animals and where they are."""

    animals: np.ndarray
    prefix_sets: np.ndarray
    size: int
    n_predators: int
    n_words: int


@jit
def wrapped(coordinate: Coordinate, size: int) -> Coordinate:
    """For a coordinate less than one lap off the grid."""
    return coordinate + size * (coordinate < 0) - size * (coordinate >= size)


@jit
def offset(start: Coordinate, end: Coordinate, size: int) -> Coordinate:
    """The short way round the torus along one axis. Kernels can call it too.

    Args:
        start: A coordinate, or an array of them.
        end: The same, for the other end.
        size: The setting `grid_size`.

    Returns:
        What to add to `start` to reach `end`. Half a lap counts as negative.
    """
    half = size >> 1
    return wrapped(end - start + half, size) - half


@jit
def gap(start: int, end: int, size: int) -> int:
    direct = abs(end - start)
    return min(direct, size - direct)


@jit
def distance(x: int, y: int, other_x: int, other_y: int, size: int) -> int:
    """How far apart two cells are on the torus. Kernels can call it too.

    Args:
        x: The first cell's column.
        y: Its row.
        other_x: The second cell's column.
        other_y: Its row.
        size: The setting `grid_size`.

    Returns:
        The least number of moves from one to the other.
    """
    return gap(x, other_x, size) + gap(y, other_y, size)


@jit
def _band(grid: Grid, axis: int, centre: int, radius: int, word: int) -> np.uint64:
    size = grid.size
    start = centre - min(radius, size >> 1)
    start += size * (start < 0)
    stop = start + min(2 * radius + 1, size)
    wraps = stop > size
    everyone = grid.prefix_sets[axis, size, word]
    band = grid.prefix_sets[axis, np.uint64(start), word]
    band ^= grid.prefix_sets[axis, np.uint64(stop - size * wraps), word]
    return band ^ (everyone if wraps else EMPTY)


@jit
def around(grid: Grid, x: int, y: int, radius: int, word: int) -> np.uint64:
    """One word of the set of animals at most `radius` from (x, y) on both axes."""
    return _band(grid, 0, x, radius, word) & _band(grid, 1, y, radius, word)


@jit
def reindex(grid: Grid, animal: int, axis: int, old: int, new: int) -> None:
    """Note a change of coordinate. An animal that is off the grid has the coordinate `size`."""
    word, bit = word_of(animal), bit_of(animal)
    low, high = min(old, new), max(old, new)
    # An ordinary move changes one set or none; a branch on which would be mispredicted.
    grid.prefix_sets[axis, high, word] ^= bit if low != high else EMPTY
    for line in range(low + 1, high):
        grid.prefix_sets[axis, line, word] ^= bit


@jit
def toggle(grid: Grid, animal: int) -> None:
    """Put an animal on the grid, or take it off."""
    reindex(grid, animal, 0, grid.animals[animal]["x"], grid.size)
    reindex(grid, animal, 1, grid.animals[animal]["y"], grid.size)
