"""The torus, and an index that finds the animals in a square without looking at the others.

Each axis has a set of animals for each line between cells, over two laps. From one line to the
next, the animals in the cells between them join the set, or leave it. A band of rows or columns is
then the difference of two sets, even across the edge, and a square is where two bands cross.

A grid with walls is one quarter of a torus of twice its size, on which no short way wraps.
"""

from typing import Any, NamedTuple, TypeVar

import numpy as np

from rover_envs.core.bitset import EMPTY, bit_of, word_of
from rover_envs.core.jit import jit
from rover_envs.core.simd import lanes

STAY = 0
"""The action that makes no move."""
NORTH = 1
"""The move to y + 1."""
SOUTH = 2
"""The move to y − 1."""
EAST = 3
"""The move to x + 1."""
WEST = 4
"""The move to x − 1."""
CATCH = 5
"""With `capture="catch"`, the action that stays and attempts each prey beside it."""
N_MOVES = 5
"""How many moves there are, staying included."""
STEP_X = np.array([0, 0, 0, 1, -1])
"""What each move adds to x."""
STEP_Y = np.array([0, 1, -1, 0, 0])
"""What each move adds to y."""

Coordinate = TypeVar("Coordinate", int, np.ndarray)


class Grid(NamedTuple):
    """One world's animals and where they are."""

    animals: np.ndarray
    line_sets: np.ndarray  # a table of sets, with row 2 × line + axis
    size: int  # of the torus
    side: int  # of the part that animals can enter
    n_predators: int
    n_words: int
    dense: bool
    is_open: bool  # whether predators can be away
    swaps: bool  # whether two animals can pass through each other


@jit
def is_dense(n_animals: int) -> bool:
    """Whether messages and beliefs are worked out for every pair, or only where there are any.

    Among few animals, the mispredicted branches of the sparse way cost more than the work saved.
    """
    return n_animals <= lanes.WIDTH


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
        size: The config's `lap`, which without walls is its `grid_size`.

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
        size: The config's `lap`, which without walls is its `grid_size`.

    Returns:
        The least number of moves from one to the other.
    """
    return gap(x, other_x, size) + gap(y, other_y, size)


@jit
def prey_margin(grid: Grid) -> int:
    """On a torus, prey keep off the edge."""
    return int(grid.side == grid.size)


@jit
def stays_inside(grid: Grid, animal: Any, move: int) -> bool:
    """Whether a move runs into no wall."""
    x, y = animal["x"] + STEP_X[np.uint64(move)], animal["y"] + STEP_Y[np.uint64(move)]
    return (grid.side == grid.size) | ((min(x, y) >= 0) & (max(x, y) < grid.side))


@jit
def from_middle(grid: Grid, coordinate: int) -> np.float32:
    """A coordinate as observations give it, in halves of the grid."""
    return np.float32(coordinate - (grid.side >> 1)) * np.float32(2 / grid.side)


@jit
def entry(grid: Grid, row: int, word: int) -> np.uint64:
    """Where a word lies in a table of sets. These are flat, so that one word costs no stride."""
    return np.uint64(row * grid.n_words + word)


@jit
def _band(grid: Grid, axis: int, centre: int, radius: int, word: int) -> np.uint64:
    start = centre - min(radius, grid.size >> 1)
    start += grid.size * (start < 0)
    stop = start + min(2 * radius + 1, grid.size)
    sets = grid.line_sets
    return sets[entry(grid, 2 * start + axis, word)] ^ sets[entry(grid, 2 * stop + axis, word)]


@jit
def around(grid: Grid, x: int, y: int, radius: int, word: int) -> np.uint64:
    """One word of the set of animals at most `radius` from (x, y) on both axes."""
    return _band(grid, 0, x, radius, word) & _band(grid, 1, y, radius, word)


@jit
def on_sides(grid: Grid, x: int, y: int, word: int) -> np.uint64:
    """One word of the set of animals that are one move from (x, y)."""
    in_just_one_line = _band(grid, 0, x, 0, word) ^ _band(grid, 1, y, 0, word)
    return in_just_one_line & around(grid, x, y, 1, word)


@jit
def is_empty(grid: Grid, x: int, y: int) -> bool:
    occupants = EMPTY
    for word in range(grid.n_words):
        occupants |= around(grid, x, y, 0, word)
    return occupants == EMPTY


@jit
def cross(grid: Grid, animal: int, axis: int, line: int, moves: bool) -> None:
    """Note that an animal crosses the line before cell `line`, in either direction."""
    word, bit = word_of(animal), bit_of(animal) * np.uint64(moves)  # a branch would be mispredicted
    grid.line_sets[entry(grid, 2 * line + axis, word)] ^= bit
    grid.line_sets[entry(grid, 2 * (line + grid.size) + axis, word)] ^= bit


@jit
def take_off(grid: Grid, animal: int) -> None:
    word, bit = word_of(animal), bit_of(animal)
    for row in range(4 * grid.size):
        grid.line_sets[entry(grid, row, word)] &= ~bit


@jit
def put_on(grid: Grid, animal: int) -> None:
    word, bit = word_of(animal), bit_of(animal)
    for axis in range(2):
        cell = grid.animals[animal]["y"] if axis else grid.animals[animal]["x"]
        for line in range(cell + 1, cell + 1 + grid.size):
            grid.line_sets[entry(grid, 2 * line + axis, word)] |= bit


@jit
def build_index(grid: Grid) -> None:
    """Fill an empty `line_sets`."""
    for number in range(len(grid.animals)):
        for axis in range(2):
            cell = grid.animals[number]["y"] if axis else grid.animals[number]["x"]
            line = wrapped(cell + 1, grid.size)
            cross(grid, number, axis, line, True)
    for word in range(grid.n_words):
        for axis in range(2):
            members = EMPTY
            for line in range(2 * grid.size):
                members ^= grid.line_sets[entry(grid, 2 * line + axis, word)]
                grid.line_sets[entry(grid, 2 * line + axis, word)] = members
