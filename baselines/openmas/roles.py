"""Role allocation (§1.5.2): each predator works out the teams from its own beliefs alone."""

import math
from typing import NamedTuple

import numpy as np

from baselines.openmas.assignment import WORK_ROWS, solve
from baselines.openmas.senses import NO_MOVE, Senses, distance, nearest_to_move
from predator_prey_env.config import ROLES, PredatorPreyConfig
from predator_prey_env.grid import EAST, NORTH, SOUTH, STAY, STEP_X, STEP_Y, WEST
from rover_envs.core.jit import Kernel, jit
from rover_envs.core.rng import random_index
from rover_envs.core.validation import real_number, whole_number

PAPER_THRESHOLD = 3.0
N_ROLES = len(ROLES)
# Utilities are whole multiples of 1 / _UNIT, which is exact for 1/d up to d = 16. Equal sums then
# tie exactly, and 1 + 1 + 1/2 + 1/2 reaches a threshold of 3.
_UNIT = math.lcm(*range(1, 17))
MAX_PREDATORS = 500  # beyond it, a utility with its tie-break could overflow


class _Desk(NamedTuple):
    capabilities: np.ndarray
    threshold: int
    known: np.ndarray  # the predators that one predator knows of, by rising number
    utility: np.ndarray  # (roles, known)
    ranked: np.ndarray  # the same, with ties broken
    work: np.ndarray
    team: np.ndarray  # (roles,): places in `known`


class Roles:
    """Gives each predator the move towards its role, or NO_MOVE if it has none."""

    def __init__(self, config: PredatorPreyConfig, threshold: float = PAPER_THRESHOLD) -> None:
        width = max(whole_number("n_predators", config.n_predators, 1, MAX_PREDATORS), N_ROLES)
        self._desk = _Desk(
            config.capability_table * _UNIT,
            round(real_number("threshold", threshold, 0, 1e6) * _UNIT),
            np.zeros(width, np.int64),
            np.zeros((N_ROLES, width), np.int64),
            np.zeros((N_ROLES, width), np.int64),
            np.zeros((WORK_ROWS, width + 1), np.int64),
            np.zeros(N_ROLES, np.int64),
        )

    def moves(self, senses: Senses) -> np.ndarray:
        moves = np.full(senses.rewards.shape, NO_MOVE)
        _ROLE_MOVES.run(senses, self._desk, moves)
        return moves


@jit
def _role_cell(prey: np.ndarray, role: int) -> tuple[int, int]:
    return prey[0] + STEP_X[NORTH + role], prey[1] + STEP_Y[NORTH + role]


@jit
def _form_team(desk: _Desk, cells: np.ndarray, prey: int, n_known: int, way: np.ndarray) -> int:
    """Fill `desk.team` and return its utility, or return −1 if it cannot reach the threshold."""
    n_columns, ceiling = max(n_known, N_ROLES), 0  # spare columns leave a role open
    for role in range(N_ROLES):
        x, y = _role_cell(cells[prey], role)
        best = 0
        for column in range(n_columns):
            utility = 0
            if column < n_known:  # Eq. 1.1; a predator that is in place counts as half a cell away
                predator = desk.known[column]
                steps = max(distance(way, cells[predator], x, y), 0.5)
                utility = int(desk.capabilities[predator, role] / steps + 0.5)
            desk.utility[role, column], best = utility, max(best, utility)
        ceiling += best
    if ceiling < desk.threshold:
        return -1
    # Of equal teams, everyone picks the one with the lowest number north, then south, and so on.
    weight = 1
    for role in range(N_ROLES - 1, -1, -1):
        for column in range(n_columns):
            desk.ranked[role, column] = desk.utility[role, column] * n_columns**4 - column * weight
        weight *= n_columns
    solve(desk.ranked, n_columns, desk.work, desk.team)
    total = 0
    for role in range(N_ROLES):
        total += desk.utility[role, desk.team[role]]
    return total


@jit
def _walk(senses: Senses, world: int, predator: int, x: int, y: int) -> int:
    """Along x first and then y, round whoever is in the way."""
    own, n_animals = senses.positions[world, predator, predator], senses.positions.shape[2]
    dx, dy = senses.short_way[x - own[0]], senses.short_way[y - own[1]]
    if dx == 0 and dy == 0:
        return STAY
    along_x, along_y = EAST if dx > 0 else WEST, NORTH if dy > 0 else SOUTH
    first = along_x if dx else along_y
    sides = NORTH if dx else EAST  # the first of two opposite moves
    side = along_y - NORTH if dx and dy else random_index(senses.dice[world], 2)
    for move in (first, sides + side, sides + 1 - side):
        if nearest_to_move(senses, world, predator, move, n_animals) > 0:
            return move
    return STAY


def _role_moves(senses: Senses, desk: _Desk, moves: np.ndarray) -> None:
    n_worlds, n_predators, n_animals = senses.confidence.shape
    for world in range(n_worlds):
        for predator in range(n_predators if senses.running[world] else 0):
            cells, sure = senses.positions[world, predator], senses.confidence[world, predator]
            n_known = own_column = 0
            for other in range(n_predators):
                desk.known[n_known] = other
                own_column += (sure[other] > 0) & (other < predator)
                n_known += sure[other] > 0
            best, x, y = -1, 0, 0
            for prey in range(n_predators, n_animals):
                if sure[prey] == 0:
                    continue
                total = _form_team(desk, cells, prey, n_known, senses.short_way)
                for role in range(N_ROLES if total >= desk.threshold and total > best else 0):
                    if desk.team[role] == own_column and desk.utility[role, own_column] > 0:
                        best, (x, y) = total, _role_cell(cells[prey], role)
            if best >= 0:
                moves[world, predator] = _walk(senses, world, predator, x, y)


_ROLE_MOVES = Kernel(_role_moves)
