"""Where an episode starts: drawn at random, or given by the user."""

import numpy as np

from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.grid import build_index, prey_margin
from predator_prey_env.state import NOBODY, Params, Worlds, plain_grid
from rover_envs.core.jit import Kernel, jit
from rover_envs.core.layouts import Layout
from rover_envs.core.rng import random_index

_POSITIONS = "predator_positions", "prey_positions"


def start_cells(layout: Layout, config: PredatorPreyConfig) -> np.ndarray:
    """(worlds or 1, animals, 2): each animal's (x, y), or NOBODY where it is to be drawn."""
    layout = {key: layout[key] for key in _POSITIONS if key in layout}
    n_rows = max(map(len, layout.values()), default=1)
    cells = np.full((n_rows, config.n_animals, 2), NOBODY, np.int64)
    for key, rows in zip(_POSITIONS, np.split(cells, [config.n_predators], 1), strict=True):
        if key in layout:
            rows[:] = layout[key]
            if (rows != layout[key]).any():
                raise ValueError(f"{key} must hold whole numbers")
    if layout:
        _check_room(cells[:, cells[0, :, 0] != NOBODY], config, "prey_positions" not in layout)
    return cells


def _check_room(given: np.ndarray, config: PredatorPreyConfig, prey_are_drawn: bool) -> None:
    size = config.grid_size
    where = " in world {}" if len(given) > 1 else ""
    numbers = np.sort(given[..., 0] * size + given[..., 1])
    for world, place in np.argwhere(numbers[:, 1:] == numbers[:, :-1]):
        count = (numbers[world] == numbers[world, place]).sum()
        cell = divmod(int(numbers[world, place]), size)
        raise ValueError(f"the layout puts {count} animals on the cell {cell}{where.format(world)}")
    if prey_are_drawn and not config.walls:
        room = (size - 2) ** 2 - ((given > 0) & (given < size - 1)).all(2).sum(1)
        if room.min() < config.n_prey:
            raise ValueError(
                f"the layout leaves {room.min()} cells off the edge for {config.n_prey} prey"
                + where.format(room.argmin())
            )


@jit
def _is_taken(animals: np.ndarray, x: int, y: int) -> bool:
    taken = False
    for number in range(len(animals)):
        taken |= (animals[number]["x"] == x) & (animals[number]["y"] == y)
    return taken


def _place(
    selected: np.ndarray,
    streams: np.ndarray,
    cells: np.ndarray,
    last_step: int,
    worlds: Worlds,
    params: Params,
) -> None:
    for world in range(len(selected)):
        if not selected[world]:
            continue
        worlds.episodes[world]["last_step"] = last_step
        grid = plain_grid(worlds, params, world)
        animals = grid.animals
        given = cells[world if len(cells) > 1 else 0]
        for number in range(len(animals)):
            animals[number]["x"], animals[number]["y"] = given[number, 0], given[number, 1]
        # The prey come first, so that predators cannot use up the cells off the edge.
        for number in range(len(animals) - 1, -1, -1):
            margin = prey_margin(grid) * (number >= params.n_predators)
            while animals[number]["x"] == NOBODY:
                x = margin + random_index(streams[world], params.side - 2 * margin)
                y = margin + random_index(streams[world], params.side - 2 * margin)
                if not _is_taken(animals, x, y):
                    animals[number]["x"], animals[number]["y"] = x, y
        build_index(grid)


PLACE = Kernel(_place)
