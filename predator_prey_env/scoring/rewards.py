"""What each predator is paid for a step under the paper's rules, and shaping under any."""

import numpy as np

from predator_prey_env.grid import Grid, distance
from predator_prey_env.motion import is_held, origin
from predator_prey_env.scoring.captures import N_SIDES, count_captors
from predator_prey_env.state import NOBODY, SILENT, Params, is_hunting
from rover_envs.core.jit import jit


@jit
def _outcome_without(grid: Grid, capabilities: np.ndarray, absent: int) -> tuple[int, int]:
    """The captures and collisions that the same intended moves give with one predator removed."""
    captures = collisions = 0
    for predator in range(grid.n_predators):
        collisions += predator != absent and is_held(grid, predator, absent)
    for prey in range(grid.n_predators, len(grid.animals)):
        if grid.animals[prey]["cornered"]:
            captures += count_captors(grid, capabilities, prey, absent, 0) == N_SIDES
    return captures, collisions


@jit
def _worth(params: Params, captures: float, collisions: int, senders: int) -> float:
    return captures - params.collision_penalty * collisions - params.message_cost * senders


@jit
def pay(
    grid: Grid,
    params: Params,
    capabilities: np.ndarray,
    team: tuple[int, int, int],
    headers: np.ndarray,
    objectives: np.ndarray,
    rewards: np.ndarray,
) -> None:
    """Before the moves are carried out. `team` counts the captures, collisions and senders."""
    captures, collisions, senders = team
    system = _worth(params, float(captures), collisions, senders)
    for number in range(grid.n_predators):
        predator, sent = grid.animals[number], int(headers[number]["symbol"] != SILENT)
        without = captures, collisions
        if predator["captures"] | predator["held"] | predator["rivals"]:  # else it changed none
            without = _outcome_without(grid, capabilities, number)
        earned = (  # in the order of REWARD_MODES
            system,
            _worth(params, predator["captures"] / N_SIDES, int(predator["held"]), sent),
            _worth(params, float(captures - without[0]), collisions - without[1], sent),
        )
        for mode in range(len(earned)):
            objectives[mode, number] += earned[mode]
        if params.reward_mode != NOBODY:
            rewards[number] = earned[params.reward_mode]


@jit
def add_shaping(grid: Grid, weight: float, step: int, rewards: np.ndarray) -> None:
    """Pay for each cell by which the nearest prey came nearer, once the moves are carried out.

    Both distances are to the prey that were free before the step. So the payments of a chase add
    up to the ground gained, however long it lasts, and a capture costs nothing.
    """
    animals, size = grid.animals, grid.size
    for number in range(grid.n_predators):
        predator = animals[number]
        if not is_hunting(predator):
            continue
        x, y = origin(predator, size)
        before = after = size
        for prey_number in range(grid.n_predators, len(animals)):
            prey = animals[prey_number]
            if prey["captured_at"] == 0 or prey["captured_at"] == step:
                prey_x, prey_y = origin(prey, size)
                now = distance(predator["x"], predator["y"], prey["x"], prey["y"], size)
                before, after = min(before, distance(x, y, prey_x, prey_y, size)), min(after, now)
        rewards[number] += weight * (before - after)
