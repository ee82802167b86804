"""The parts of a step that differ once any rule departs from the paper's."""

import numpy as np

from predator_prey_env.grid import CATCH, STAY, Grid, put_on, stays_inside, take_off
from predator_prey_env.motion import advance_one, aim, carry_out, hold_back
from predator_prey_env.prey import GREEDY, own_move, shun_predators
from predator_prey_env.rules import LEAVE_GRID, SEQUENTIAL, UNHINDERED
from predator_prey_env.scoring.trials import Trials
from predator_prey_env.state import FROZEN, NOBODY, Params, Record
from rover_envs.core.jit import jit
from rover_envs.core.rng import random_index


@jit
def _shuffle(order: np.ndarray, first: int, stop: int, stream: np.ndarray) -> None:
    for place in range(stop - 1, first, -1):
        other = first + random_index(stream, place - first + 1)
        order[place], order[other] = order[other], order[place]


@jit
def _aim_one_prey(
    grid: Grid, params: Params, number: int, told: np.ndarray, stream: np.ndarray
) -> None:
    prey = grid.animals[number]
    if params.prey_strategy == GREEDY:
        shun_predators(grid, prey, params.perception_range)
    wish = told[number - grid.n_predators] if params.rules.prey_are_told else NOBODY
    aim(prey, own_move(grid, params, prey, wish, stream), grid.size)


@jit
def aim_all(
    grid: Grid, params: Params, order: np.ndarray, told: np.ndarray, stream: np.ndarray
) -> None:
    """From each predator's action, in its `heading`. In turn, the prey choose later."""
    moves = params.rules.moves
    for number in range(len(grid.animals)):
        order[number] = number
        grid.animals[number]["held"] = grid.animals[number]["rivals"] = 0
    for number in range(grid.n_predators):
        predator = grid.animals[number]
        if predator["shunned"] == FROZEN:
            predator["heading"] = STAY
        move = STAY if predator["heading"] == CATCH else predator["heading"]
        aim(predator, move * stays_inside(grid, predator, move), grid.size)
    if moves == SEQUENTIAL:
        _shuffle(order, 0, grid.n_predators, stream)
        _shuffle(order, grid.n_predators, len(order), stream)
        for number in range(grid.n_predators, len(grid.animals)):
            grid.animals[number]["move"] = STAY
        return
    for number in range(grid.n_predators, len(grid.animals)):
        _aim_one_prey(grid, params, number, told, stream)
    if moves != UNHINDERED:
        hold_back(grid)


@jit
def _move_prey_in_turn(
    grid: Grid, params: Params, trials: Trials, told: np.ndarray, stream: np.ndarray
) -> None:
    """A capture frees its cells for the prey whose turns come later."""
    fates = trials.fates[0]
    for place in range(grid.n_predators, len(grid.animals)):
        number = trials.order[place]
        if fates[number]["captures"]:
            take_off(grid, number)
            for predator in range(grid.n_predators):
                if (
                    fates[predator]["quarry"] == number
                    and params.rules.catchers_after == LEAVE_GRID
                ):
                    take_off(grid, predator)
        _aim_one_prey(grid, params, number, told, stream)
        advance_one(grid, number)
    for number in range(grid.n_predators, len(grid.animals)):
        if fates[number]["captures"]:
            put_on(grid, number)  # since it is last seen as it is captured


@jit
def meet_fates(
    grid: Grid, params: Params, trials: Trials, step: int, told: np.ndarray, stream: np.ndarray
) -> None:
    """Carry out the moves and captures."""
    for number in range(len(grid.animals)):
        animal, fate = grid.animals[number], trials.fates[0, number]
        animal["held"], animal["captures"] = fate["held"], fate["captures"]
        if number >= grid.n_predators and fate["captures"]:
            animal["captured_at"] = step
    carry_out(grid)
    if params.rules.moves == SEQUENTIAL:
        _move_prey_in_turn(grid, params, trials, told, stream)


@jit
def retire_catchers(
    grid: Grid, params: Params, fates: np.ndarray, episode: Record, leave_steps: np.ndarray
) -> None:
    """Those whose hunt is over are frozen. If they leave too, the roster sees to that."""
    for number in range(grid.n_predators):
        if fates[number]["quarry"] != NOBODY:
            grid.animals[number]["shunned"] = FROZEN
            episode["retired"] += 1
            if params.rules.catchers_after == LEAVE_GRID:
                leave_steps[number] = episode["step"]
