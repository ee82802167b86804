"""How the prey choose their moves (§1.5.1). A set of moves has bit m set for move m."""

import numpy as np

from predator_prey_env.config import PREY_STRATEGIES
from predator_prey_env.grid import (
    N_MOVES,
    NORTH,
    STAY,
    STEP_X,
    STEP_Y,
    Grid,
    around,
    distance,
    is_empty,
    prey_margin,
)
from predator_prey_env.motion import aim
from predator_prey_env.rules import SEQUENTIAL
from predator_prey_env.state import NOBODY, Params, Record, first_animals
from rover_envs.core.bitset import count_bits, pop
from rover_envs.core.jit import jit
from rover_envs.core.rng import uniform

LINEAR, GREEDY = PREY_STRATEGIES.index("linear"), PREY_STRATEGIES.index("greedy")
# Row s lists the moves in the set s, so that picking one takes no loop.
_MOVES_IN = np.array(
    [
        ([move for move in range(N_MOVES) if moves >> move & 1] + [STAY] * N_MOVES)[:N_MOVES]
        for moves in range(1 << N_MOVES)
    ]
)


@jit
def _may_enter(grid: Grid, prey: Record, move: int) -> bool:
    x, y, margin = prey["x"] + STEP_X[move], prey["y"] + STEP_Y[move], prey_margin(grid)
    return (min(x, y) >= margin) & (max(x, y) < grid.side - margin)


@jit
def _free_moves(grid: Grid, prey: Record) -> int:
    """The moves to a cell that is empty now, and that a prey may enter."""
    moves = 0
    for move in range(NORTH, N_MOVES):
        x, y = prey["x"] + STEP_X[move], prey["y"] + STEP_Y[move]
        moves |= (_may_enter(grid, prey, move) & is_empty(grid, x, y)) << move
    return moves


@jit
def _safest_moves(grid: Grid, prey: Record, moves: int, perception_range: int) -> int:
    """Those of `moves` that end furthest from the nearest predator that the prey senses."""
    safest, widest = 0, 0
    for move in range(NORTH, N_MOVES):
        if not moves >> move & 1:
            continue
        x, y = prey["x"] + STEP_X[move], prey["y"] + STEP_Y[move]
        clearance = grid.size
        for word in range(grid.n_words):
            sensed = around(grid, prey["x"], prey["y"], perception_range, word)
            sensed &= first_animals(grid.n_predators, word)
            while sensed:
                number, sensed = pop(sensed, word)
                predator = grid.animals[number]
                clearance = min(clearance, distance(x, y, predator["x"], predator["y"], grid.size))
        if clearance > widest:
            safest, widest = 0, clearance
        if clearance == widest:
            safest |= 1 << move
    return safest


@jit
def shun_predators(grid: Grid, prey: Record, perception_range: int) -> None:
    """Leave a greedy prey only its safest moves."""
    prey["shunned"] = ~_safest_moves(grid, prey, _free_moves(grid, prey), perception_range)


@jit
def own_move(grid: Grid, params: Params, prey: Record, wish: int, stream: np.ndarray) -> int:
    """The move that a prey tries: a `wish` of the user's, or for NOBODY that of its strategy."""
    # Drawn whether needed or not, so that policies compared on one seed meet the same luck.
    restless = uniform(stream) < params.prey_move_probability
    pick = uniform(stream)
    move = STAY
    if not prey["captured_at"]:
        free = _free_moves(grid, prey)
        moves = (free & ~prey["shunned"]) * restless
        if params.prey_strategy == LINEAR and moves >> prey["heading"] & 1:
            moves = 1 << prey["heading"]
        move = _MOVES_IN[np.uint64(moves), np.uint32(pick * count_bits(np.uint64(moves)))]
        if wish != NOBODY:
            in_turn = params.rules.moves == SEQUENTIAL
            move = wish * (free >> wish & 1 if in_turn else int(_may_enter(grid, prey, wish)))
        prey["heading"] = move if move != STAY else prey["heading"]
    return move


@jit
def aim_prey(grid: Grid, params: Params, stream: np.ndarray) -> None:
    for number in range(grid.n_predators, len(grid.animals)):
        prey = grid.animals[number]
        aim(prey, own_move(grid, params, prey, NOBODY, stream), grid.size)
