"""Animals that enter the grid on a random cell: prey that return, and waves of predators."""

from collections.abc import Callable
from types import ModuleType

import numpy as np

from predator_prey_env.grid import STAY, Grid, is_empty, prey_margin, put_on
from predator_prey_env.state import NOBODY, Record
from rover_envs.core.jit import jit
from rover_envs.core.rng import random_index, uniform
from rover_envs.core.roster import Turnover

_CHANCE_OF_A_PAIR = 0.3  # that a wave is of two predators, and not of one


@jit
def _draw_cell(grid: Grid, animal: Record, margin: int, barred: int, stream: np.ndarray) -> None:
    """Give it an empty cell other than number `barred`. The settings leave at least one."""
    pick, chosen = uniform(stream), NOBODY
    for _ in range(2):  # to count them, and then to find the one chosen
        count = 0
        for x in range(margin, grid.side - margin):
            for y in range(margin, grid.side - margin):
                if is_empty(grid, x, y) and x * grid.side + y != barred:
                    if count == chosen:
                        animal["x"], animal["y"] = x, y
                    count += 1
        chosen = int(pick * count)


def respawner(beliefs: ModuleType) -> Callable[..., None]:
    """For one store of beliefs. To the predators, a prey that returns is a new one."""
    knows_capture, forget = beliefs.knows_capture, beliefs.forget

    def respawn(grid: Grid, store: tuple[np.ndarray, ...], world: int, stream: np.ndarray) -> None:
        for number in range(grid.n_predators, len(grid.animals)):
            prey = grid.animals[number]
            if not prey["captured_at"]:
                continue
            for predator in range(grid.n_predators):
                if knows_capture(store, world, predator, number, prey["captured_at"]):
                    forget(store, world, predator, number)
                    grid.animals[predator]["known_captures"] -= 1
            _draw_cell(grid, prey, prey_margin(grid), prey["x"] * grid.side + prey["y"], stream)
            prey["captured_at"] = 0
            prey["heading"] = STAY
            put_on(grid, number)

    return jit(respawn)


@jit
def start_waves(waves: Turnover, resting: np.ndarray) -> None:
    """The first predators start: one more than the least, so that one can leave."""
    for number in range(len(resting)):
        resting[number] = number >= min(waves.least + 1, waves.greatest)


@jit
def _pick(candidates: np.ndarray, count: int, stream: np.ndarray) -> int:
    """Take one of the first `count` at random, and keep the others at the front."""
    place = random_index(stream, count)
    chosen = candidates[place]
    candidates[place] = candidates[count - 1]
    return chosen


@jit
def make_waves(
    grid: Grid,
    waves: Turnover,
    joined_before: int,
    resting: np.ndarray,
    candidates: np.ndarray,
    stream: np.ndarray,
) -> bool:
    """Let some leave who came before a step, and then others join. Says whether any might have."""
    leaving = uniform(stream) < waves.leave_probability
    joining = uniform(stream) < waves.join_probability
    for joins in range(1 - leaving, 1 + joining):
        size = count = 0
        for number in range(grid.n_predators):
            predator = grid.animals[number]
            size += not resting[number]
            if joins:  # one that has just left is still on the grid, and does not come back yet
                may = resting[number] and predator["captured_at"] != 0
            else:
                may = number > 0 and not resting[number] and predator["joined_at"] < joined_before
            candidates[count] = number
            count += may
        room = waves.greatest - size if joins else size - waves.least
        for taken in range(min(1 + (uniform(stream) < _CHANCE_OF_A_PAIR), room, count)):
            number = _pick(candidates, count - taken, stream)
            resting[number] = not joins
            if joins:
                _draw_cell(grid, grid.animals[number], 0, NOBODY, stream)
    return leaving or joining
