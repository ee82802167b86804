"""Where an episode starts: drawn at random, or given by the user."""

from collections.abc import Mapping

import numpy as np

from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.grid import Grid, toggle
from predator_prey_env.state import NOBODY, Params, Worlds
from rover_envs.core.jit import Kernel, jit
from rover_envs.core.rng import random_index
from rover_envs.core.validation import bounded_array, known_keys


def checked_layout(layout: Mapping[str, object], config: PredatorPreyConfig) -> np.ndarray:
    """Each animal's (x, y), or NOBODY where it is to be drawn."""
    size, n_predators = config.grid_size, config.n_predators
    cells = np.full((config.n_animals, 2), NOBODY, np.int64)
    kinds = {
        "predator_positions": (cells[:n_predators], 0),
        "prey_positions": (cells[n_predators:], 1),  # prey keep off the edge
    }
    for key, given in known_keys("layout key", layout, kinds).items():
        rows, margin = kinds[key]
        positions = bounded_array(key, given, rows.shape, margin, size - 1 - margin)
        if (positions % 1).any():
            raise ValueError(f"{key} must hold whole numbers")
        rows[:] = positions
    if layout:
        _check_room(cells, config)
    return cells


def _check_room(cells: np.ndarray, config: PredatorPreyConfig) -> None:
    given, counts = np.unique(cells[cells[:, 0] != NOBODY], axis=0, return_counts=True)
    if (counts > 1).any():
        cell = tuple(given[counts.argmax()].tolist())
        raise ValueError(f"the layout puts {counts.max()} animals on the cell {cell}")
    inside = ((given > 0) & (given < config.grid_size - 1)).all(1)
    room = (config.grid_size - 2) ** 2 - inside.sum()
    if cells[-1, 0] == NOBODY and room < config.n_prey:
        raise ValueError(f"the layout leaves {room} cells off the edge for {config.n_prey} prey")


@jit
def _is_taken(animals: np.ndarray, x: int, y: int) -> bool:
    taken = False
    for number in range(len(animals)):
        taken |= (animals[number]["x"] == x) & (animals[number]["y"] == y)
    return taken


def _place(
    selected: np.ndarray, streams: np.ndarray, cells: np.ndarray, worlds: Worlds, params: Params
) -> None:
    for world in range(len(selected)):
        if not selected[world]:
            continue
        animals, index = worlds.animals[world], worlds.prefix_sets[world]
        grid = Grid(animals, index, params.size, params.n_predators, index.shape[2])
        for number in range(len(animals)):
            animals[number]["x"], animals[number]["y"] = cells[number, 0], cells[number, 1]
        # The prey come first, so that predators cannot use up the cells off the edge.
        for number in range(len(animals) - 1, -1, -1):
            margin = int(number >= params.n_predators)
            while animals[number]["x"] == NOBODY:
                x = margin + random_index(streams[world], params.size - 2 * margin)
                y = margin + random_index(streams[world], params.size - 2 * margin)
                if not _is_taken(animals, x, y):
                    animals[number]["x"], animals[number]["y"] = x, y
            toggle(grid, number)


PLACE = Kernel(_place)
