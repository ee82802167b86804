"""Observations of the grid as it is: the cells round a predator, or every animal.

Both are written into zeros.
"""

import numpy as np

from predator_prey_env.grid import CATCH, STAY, STEP_X, STEP_Y, Grid, around, from_middle, offset
from predator_prey_env.observation_fields import ANIMAL_LENGTH, ObservationLayout
from rover_envs.core.bitset import pop
from rover_envs.core.jit import jit


@jit
def write_cells(grid: Grid, layout: ObservationLayout, observations: np.ndarray) -> None:
    """How many predators are on each cell of the square, row by row, and then how many prey."""
    reach = layout.cell_reach
    width = 2 * reach + 1
    middle = layout.capabilities_at - 2 * width * width + reach * width + reach
    for predator in range(grid.n_predators):
        own = grid.animals[predator]
        for word in range(0 if own["captured_at"] else grid.n_words):
            near = around(grid, own["x"], own["y"], reach, word)
            while near:
                number, near = pop(near, word)
                other = grid.animals[np.uint64(number)]
                row = offset(own["y"], other["y"], grid.size) + width * (number >= grid.n_predators)
                place = middle + row * width + offset(own["x"], other["x"], grid.size)
                observations[predator, np.uint64(place)] += 1


@jit
def write_whole(grid: Grid, observations: np.ndarray) -> None:
    """The predator's own cell, and then each animal in the order of their numbers."""
    first = observations[0]
    for number in range(len(grid.animals)):
        animal, at = grid.animals[number], 2 + ANIMAL_LENGTH * number
        if not animal["captured_at"]:
            heading = STAY if animal["heading"] == CATCH else animal["heading"]
            first[at] = 1
            first[at + 1] = from_middle(grid, animal["x"])
            first[at + 2] = from_middle(grid, animal["y"])
            first[at + 3], first[at + 4] = STEP_X[heading], STEP_Y[heading]
    for predator in range(grid.n_predators):
        own, out = grid.animals[predator], observations[predator]
        out[0], out[1] = from_middle(grid, own["x"]), from_middle(grid, own["y"])
        for place in range(2, 2 + ANIMAL_LENGTH * len(grid.animals)):
            out[np.uint64(place)] = first[np.uint64(place)]
