"""Four-sided capture, judged on where the moves lead before they are carried out."""

import numpy as np

from predator_prey_env.config import ROLES
from predator_prey_env.grid import NORTH, STEP_X, STEP_Y, Grid, around
from predator_prey_env.motion import destination
from predator_prey_env.state import NOBODY, first_animals
from rover_envs.core.bitset import count_bits, pop
from rover_envs.core.jit import jit

N_SIDES = len(ROLES)
# A captor ends next to the prey, and each of the two may have moved by one cell.
_REACH = 3


@jit
def _within_reach(grid: Grid, prey: int, word: int) -> np.uint64:
    animal = grid.animals[prey]
    near = around(grid, animal["x"], animal["y"], _REACH, word)
    return near & first_animals(grid.n_predators, word)


@jit
def count_captors(grid: Grid, capabilities: np.ndarray, prey: int, absent: int, credit: int) -> int:
    """How many sides of the prey end up filled, were `absent` away. Each filler gains `credit`."""
    prey_x, prey_y = destination(grid, prey, absent)
    count = 0
    for word in range(grid.n_words):
        near = _within_reach(grid, prey, word)
        while near:
            predator, near = pop(near, word)
            x, y = destination(grid, predator, absent)
            fills = False
            for role in range(N_SIDES):  # prey keep off the edge, so their sides never wrap
                on_side = (x - prey_x == STEP_X[NORTH + role]) & (
                    y - prey_y == STEP_Y[NORTH + role]
                )
                fills |= on_side & (capabilities[predator, role] > 0)
            fills &= predator != absent
            count += fills
            grid.animals[predator]["captures"] += credit * fills
    return count


@jit
def capture(grid: Grid, capabilities: np.ndarray, step: int) -> int:
    """Mark the prey that are surrounded after this step's moves, and return how many they are."""
    for predator in range(grid.n_predators):
        grid.animals[predator]["captures"] = 0
    captured = 0
    for number in range(grid.n_predators, len(grid.animals)):
        prey = grid.animals[number]
        n_near = 0
        for word in range(grid.n_words):
            n_near += count_bits(_within_reach(grid, number, word))
        prey["cornered"] = (n_near >= N_SIDES) & (prey["captured_at"] == 0)
        if prey["cornered"] and count_captors(grid, capabilities, number, NOBODY, 0) == N_SIDES:
            count_captors(grid, capabilities, number, NOBODY, 1)
            prey["captured_at"] = step
            captured += 1
    return captured
