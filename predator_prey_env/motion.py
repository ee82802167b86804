"""Simultaneous moves. Who is held back follows from the cells wanted, never from any order."""

import numpy as np

from predator_prey_env.grid import SOUTH, STAY, STEP_X, STEP_Y, Grid, around, cross, wrapped
from predator_prey_env.state import NOBODY, Record, all_but
from rover_envs.core.bitset import pop
from rover_envs.core.jit import jit


@jit
def aim(animal: Record, move: int, size: int) -> None:
    animal["move"] = move
    animal["to_x"] = wrapped(animal["x"] + STEP_X[np.uint64(move)], size)
    animal["to_y"] = wrapped(animal["y"] + STEP_Y[np.uint64(move)], size)


@jit
def _wants(animal: Record, x: int, y: int) -> bool:
    return (animal["to_x"] == x) & (animal["to_y"] == y)


@jit
def _find_conflicts(grid: Grid, number: int) -> None:
    """One who stays wants its own cell, and so is a rival of whoever runs into it."""
    animal = grid.animals[number]
    x, y = animal["to_x"], animal["to_y"]
    rivals, ahead = 0, NOBODY
    for word in range(grid.n_words):
        near = around(grid, x, y, 1, word) & all_but(number, word)
        while near:
            other_number, near = pop(near, word)
            other = grid.animals[other_number]
            rivals += _wants(other, x, y)
            if (other["x"] == x) & (other["y"] == y):
                ahead = other_number
    animal["rivals"], animal["ahead"] = rivals, ahead


@jit
def is_blocked(grid: Grid, mover: int, absent: int) -> bool:
    """Whether the queue that `mover` is in cannot advance, were `absent` not on the grid."""
    animals = grid.animals
    follower = mover
    while True:
        animal = animals[follower]
        rivals, ahead = animal["rivals"], animal["ahead"]
        if absent != NOBODY:
            rivals -= _wants(animals[absent], animal["to_x"], animal["to_y"])
        if rivals:
            return True
        if (ahead == NOBODY) | (ahead == absent):
            return False
        if animals[ahead]["ahead"] == follower and not grid.swaps:
            return True
        if ahead == mover:  # a ring turns as one
            return False
        follower = ahead


@jit
def hold_back(grid: Grid) -> int:
    """Mark who cannot move, and return how many predators that is."""
    animals = grid.animals
    contested = False
    for number in range(len(animals)):
        animal = animals[number]
        animal["held"] = False
        if not animal["captured_at"]:
            _find_conflicts(grid, number)
            contested |= (animal["rivals"] > 0) | (animal["ahead"] != NOBODY)
    collisions = 0
    for number in range(len(animals) if contested else 0):
        animal = animals[number]
        if animal["move"] != STAY and is_blocked(grid, number, NOBODY):
            animal["held"] = True
            collisions += number < grid.n_predators
    return collisions


@jit
def is_held(grid: Grid, number: int, absent: int) -> bool:
    """Taking a predator away may free others, but holds no one back."""
    # The absent one is in no queue: following its own could enter a ring and never leave.
    return (
        number != absent and grid.animals[number]["held"] != 0 and is_blocked(grid, number, absent)
    )


@jit
def destination(grid: Grid, number: int, absent: int) -> tuple[int, int]:
    animal = grid.animals[number]
    if is_held(grid, number, absent):
        return animal["x"], animal["y"]
    return animal["to_x"], animal["to_y"]


@jit
def advance_one(grid: Grid, number: int) -> None:
    animal = grid.animals[number]
    move, x, y = animal["move"], animal["x"], animal["y"]
    moves = (move != STAY) & (animal["held"] == 0)
    to_x, to_y = (animal["to_x"], animal["to_y"]) if moves else (x, y)
    along_y, upwards = move <= SOUTH, move & 1
    line = (to_y if along_y else to_x) if upwards else (y if along_y else x)
    cross(grid, number, int(along_y), line, moves)
    animal["x"], animal["y"] = to_x, to_y


@jit
def carry_out(grid: Grid) -> None:
    for number in range(len(grid.animals)):
        advance_one(grid, number)


@jit
def origin(animal: Record, size: int) -> tuple[int, int]:
    """Where it stood before the move that was just carried out."""
    move = np.uint64(STAY if animal["held"] else animal["move"])
    return wrapped(animal["x"] - STEP_X[move], size), wrapped(animal["y"] - STEP_Y[move], size)
