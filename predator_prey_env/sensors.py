"""What each predator senses for itself: every animal in a square round it."""

import numpy as np

from predator_prey_env.grid import Grid, around, entry
from rover_envs.core.jit import jit


@jit
def perceive(grid: Grid, reach: int, step: int, cells: np.ndarray, sensed: np.ndarray) -> None:
    """Note where each animal is, and who is near it. A prey is last seen as it is captured."""
    for number in range(len(grid.animals)):
        animal = grid.animals[number]
        x, y = animal["x"], animal["y"]
        cells[0, number], cells[1, number] = x, y
        present = (animal["captured_at"] == 0) | (animal["captured_at"] == step)
        for word in range(grid.n_words):
            near = around(grid, x, y, reach, word) * np.uint64(present)
            sensed[entry(grid, number, word)] = near
