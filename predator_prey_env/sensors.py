"""What each predator senses for itself: every animal in a square round it."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.grid import Grid, around
from rover_envs.core.jit import jit


class Sightings(NamedTuple):
    """Sets of animals, as (animals, words), for this step."""

    sensed: np.ndarray  # sensing is mutual, so a row also holds the predators that sense the animal
    news: np.ndarray  # those that a predator senses or is told of


@jit
def perceive(grid: Grid, perception_range: int, sightings: Sightings) -> None:
    for number in range(len(grid.animals)):
        animal = grid.animals[number]
        for word in range(grid.n_words):
            near = around(grid, animal["x"], animal["y"], perception_range, word)
            sightings.sensed[number, word] = sightings.news[number, word] = near
