"""Role allocation (§1.5.2): each predator works out the teams from its own beliefs alone."""

import math
from typing import NamedTuple

import numpy as np

from baselines.openmas.assignment import WORK_ROWS, solve
from baselines.openmas.percepts import NO_MOVE, Percepts, nearest_to_move
from predator_prey_env import (
    EAST,
    NORTH,
    ROLES,
    SOUTH,
    STAY,
    STEP_X,
    STEP_Y,
    WEST,
    PredatorPreyConfig,
    distance,
    offset,
)
from rover_envs.toolkit import Kernel, jit, pack, random_index, whole_number

PAPER_THRESHOLD = 3.0
N_ROLES = len(ROLES)
# Utilities are whole multiples of 1 / _UNIT, which is exact for 1/d up to d = 16. Equal sums then
# tie exactly, and 1 + 1 + 1/2 + 1/2 reaches a threshold of 3.
_UNIT = math.lcm(*range(1, 17))
MAX_PREDATORS = 500  # beyond it, a utility with its tie-break could overflow


class _Workspace(NamedTuple):
    capabilities: np.ndarray
    threshold: int
    known: np.ndarray  # the predators that one predator knows of, by rising number
    utility: np.ndarray  # (roles, known)
    ranked: np.ndarray  # the same, with ties broken
    work: np.ndarray
    team: np.ndarray  # (roles,): places in `known`


class Roles:
    """Gives each predator the move towards its role, or NO_MOVE if it has none."""

    def __init__(self, config: PredatorPreyConfig, threshold: float) -> None:
        width = max(whole_number("n_predators", config.n_predators, 1, MAX_PREDATORS), N_ROLES)
        workspace = _Workspace(
            config.capability_table * _UNIT,
            round(threshold * _UNIT),
            np.zeros(width, np.int64),
            np.zeros((N_ROLES, width), np.int64),
            np.zeros((N_ROLES, width), np.int64),
            np.zeros((WORK_ROWS, width + 1), np.int64),
            np.zeros(N_ROLES, np.int64),
        )
        self._workspace = pack(workspace)

    def fill(self, percepts: Percepts, moves: np.ndarray) -> None:
        _ROLE_MOVES.run(percepts, self._workspace, moves)


@jit
def _role_cell(prey: np.ndarray, role: int) -> tuple[int, int]:
    return prey[0] + STEP_X[NORTH + role], prey[1] + STEP_Y[NORTH + role]


@jit
def _most_utility(known: np.ndarray, cells: np.ndarray, prey: int, size: int) -> float:
    """No team is worth more than if each of the `known` took the role nearest to it."""
    total = 0.0
    for place in range(len(known)):
        cell = cells[np.uint64(known[place])]
        steps = distance(cell[0], cell[1], cells[prey, 0], cells[prey, 1], size) - 1
        total += _UNIT / max(steps, 0.5) + 1  # 1 allows for rounding
    return total


@jit
def _form_team(workspace: _Workspace, cells: np.ndarray, prey: int, n_known: int, size: int) -> int:
    """Fill `workspace.team` and return its utility, or −1 if it cannot reach the threshold."""
    if _most_utility(workspace.known[:n_known], cells, prey, size) < workspace.threshold:
        return -1
    n_columns, ceiling = max(n_known, N_ROLES), 0  # spare columns leave a role open
    for role in range(N_ROLES):
        x, y = _role_cell(cells[prey], role)
        best = 0
        for column in range(n_columns):
            utility = 0
            if column < n_known:  # Eq. 1.1; one that is in place counts as half a cell away
                predator = workspace.known[column]
                steps = max(distance(cells[predator, 0], cells[predator, 1], x, y, size), 0.5)
                utility = int(workspace.capabilities[predator, role] / steps + 0.5)
            workspace.utility[role, column], best = utility, max(best, utility)
        ceiling += best
    if ceiling < workspace.threshold:
        return -1
    # Of equal teams, everyone picks the one with the lowest number north, then south, and so on.
    weight = 1
    for role in range(N_ROLES - 1, -1, -1):
        for column in range(n_columns):
            workspace.ranked[role, column] = (
                workspace.utility[role, column] * n_columns**4 - column * weight
            )
        weight *= n_columns
    solve(workspace.ranked, n_columns, workspace.work, workspace.team)
    total = 0
    for role in range(N_ROLES):
        total += workspace.utility[role, workspace.team[role]]
    return total


@jit
def _walk(percepts: Percepts, world: int, predator: int, x: int, y: int) -> int:
    """Along x first and then y, round whoever is in the way."""
    own, n_animals = percepts.positions[world, predator, predator], percepts.positions.shape[2]
    dx, dy = offset(own[0], x, percepts.grid_size), offset(own[1], y, percepts.grid_size)
    if dx == 0 and dy == 0:
        return STAY
    along_x, along_y = EAST if dx > 0 else WEST, NORTH if dy > 0 else SOUTH
    first = along_x if dx else along_y
    sides = NORTH if dx else EAST  # the first of two opposite moves
    side = along_y - NORTH if dx and dy else random_index(percepts.streams[world], 2)
    for move in (first, sides + side, sides + 1 - side):
        if nearest_to_move(percepts, world, predator, move, n_animals) > 0:
            return move
    return STAY


def _role_moves(percepts: Percepts, workspace: _Workspace, moves: np.ndarray) -> None:
    n_worlds, n_predators, n_animals = percepts.confidence.shape
    for world in range(n_worlds):
        for predator in range(n_predators):
            moves[world, predator] = NO_MOVE
        for predator in range(n_predators if percepts.running[world] else 0):
            cells, sure = percepts.positions[world, predator], percepts.confidence[world, predator]
            n_known = own_column = 0
            for other in range(n_predators):
                workspace.known[n_known] = other
                own_column += (sure[other] > 0) & (other < predator)
                n_known += sure[other] > 0
            best, x, y = -1, 0, 0
            for prey in range(n_predators, n_animals):
                if sure[prey] == 0:
                    continue
                total = _form_team(workspace, cells, prey, n_known, percepts.grid_size)
                for role in range(N_ROLES if total >= workspace.threshold and total > best else 0):
                    if (
                        workspace.team[role] == own_column
                        and workspace.utility[role, own_column] > 0
                    ):
                        best, (x, y) = total, _role_cell(cells[prey], role)
            if best >= 0:
                moves[world, predator] = _walk(percepts, world, predator, x, y)


_ROLE_MOVES = Kernel(_role_moves)
