"""Role allocation (§1.5.2): each predator works out the teams from its own beliefs alone."""

import math
from typing import NamedTuple

import numpy as np

from baselines.openmas.percepts import NO_MOVE, Moves, Percepts, is_hunting, nearest_to_move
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
# A team is one whole number: its utility, followed by a digit per role that names the member.
# Lower members have higher digits, so of equal teams everyone picks the same: the one with the
# lowest number north, then south, and so on. The digit of an open role is 0.
_DIGIT_BITS = 9
_TOP_DIGIT = 2**_DIGIT_BITS - 1
_MEMBER_BITS = N_ROLES * _DIGIT_BITS
MAX_PREDATORS = 500  # each needs a digit of its own
_ALL_ROLES = 2**N_ROLES - 1  # a set of roles has a bit for each


class Allocation(NamedTuple):
    """What `ASSIGN_ROLES` works with."""

    capabilities: np.ndarray
    threshold: int
    teams: np.ndarray  # room for the best team for each set of roles


def new_allocation(config: PredatorPreyConfig, threshold: float) -> Allocation:
    whole_number("n_predators", config.n_predators, 1, MAX_PREDATORS)
    teams = np.zeros(_ALL_ROLES + 1, np.int64)
    return pack(Allocation(config.capability_table * _UNIT, round(threshold * _UNIT), teams))


@jit
def _role_cell(prey: np.ndarray, role: int) -> tuple[int, int]:
    return prey[0] + STEP_X[NORTH + role], prey[1] + STEP_Y[NORTH + role]


@jit
def _digit_shift(role: int) -> int:
    return (N_ROLES - 1 - role) * _DIGIT_BITS


@jit
def _most_utility(cells: np.ndarray, confidence: np.ndarray, prey: int, size: int) -> float:
    """No team is worth more than if each known predator took the role nearest to it."""
    total = 0.0
    for other in range(len(confidence)):
        steps = distance(cells[other, 0], cells[other, 1], cells[prey, 0], cells[prey, 1], size) - 1
        total += (confidence[other] > 0) * (_UNIT / max(steps, 0.5) + 1)  # 1 allows for rounding
    return total


@jit
def _team_of_one(
    allocation: Allocation, cells: np.ndarray, prey: int, size: int, member: int, role: int
) -> int:
    """Its utility is Eq. 1.1. A member that is in place counts as half a cell away."""
    x, y = _role_cell(cells[prey], role)
    steps = max(distance(cells[member, 0], cells[member, 1], x, y, size), 0.5)
    utility = int(allocation.capabilities[member, role] / steps + 0.5)
    return utility << _MEMBER_BITS | (_TOP_DIGIT - member) << _digit_shift(role)


@jit
def _best_team(
    allocation: Allocation, cells: np.ndarray, confidence: np.ndarray, prey: int, size: int
) -> int:
    """Let one known predator after another improve the best team for each set of roles."""
    teams = allocation.teams
    for roles in range(_ALL_ROLES + 1):
        teams[roles] = 0
    for member in range(len(confidence)):
        if confidence[member] > 0:
            alone = (
                _team_of_one(allocation, cells, prey, size, member, 0),
                _team_of_one(allocation, cells, prey, size, member, 1),
                _team_of_one(allocation, cells, prey, size, member, 2),
                _team_of_one(allocation, cells, prey, size, member, 3),
            )
            # A predator that cannot improve the full team cannot improve a smaller one either.
            can_improve = False
            for role in range(N_ROLES):
                can_improve |= teams[_ALL_ROLES - (1 << role)] + alone[role] > teams[_ALL_ROLES]
            if not can_improve:
                continue
            for roles in range(_ALL_ROLES, 0, -1):  # downwards, so that none joins twice
                for role in range(N_ROLES):
                    if roles >> role & 1:
                        teams[roles] = max(teams[roles], teams[roles - (1 << role)] + alone[role])
    return teams[_ALL_ROLES]


@jit
def _approach(percepts: Percepts, world: int, predator: int, x: int, y: int) -> int:
    """Along x first and then y, round whoever is in the way."""
    own = percepts.positions[world, predator, predator]
    n_animals = percepts.positions.shape[2]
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


@jit
def _role_move(percepts: Percepts, allocation: Allocation, world: int, predator: int) -> int:
    """Towards its role in the best team that has one for it, if that reaches the threshold."""
    n_predators = len(allocation.capabilities)
    size = percepts.grid_size
    cells, confidence = percepts.positions[world, predator], percepts.confidence[world, predator]
    mates = confidence[:n_predators]
    needed = allocation.threshold
    x = y = 0
    for prey in range(n_predators, len(cells)):
        if confidence[prey] == 0 or _most_utility(cells, mates, prey, size) < needed:
            continue
        team = _best_team(allocation, cells, mates, prey, size)
        for role in range(N_ROLES if team >> _MEMBER_BITS >= needed else 0):
            if team >> _digit_shift(role) & _TOP_DIGIT != _TOP_DIGIT - predator:
                continue
            if _team_of_one(allocation, cells, prey, size, predator, role) >> _MEMBER_BITS > 0:
                needed = (team >> _MEMBER_BITS) + 1  # another prey's team must be better
                x, y = _role_cell(cells[prey], role)
    return _approach(percepts, world, predator, x, y) if needed > allocation.threshold else NO_MOVE


def _assign_roles(percepts: Percepts, moves: Moves, allocation: Allocation) -> None:
    """The predators of a world that has ended stay, and so do those that are away."""
    for world in range(len(moves.chosen)):
        for predator in range(moves.chosen.shape[1]):
            move = STAY
            if is_hunting(percepts, world, predator):
                move = _role_move(percepts, allocation, world, predator)
                moves.role_steps[world] += move != NO_MOVE
                moves.all_steps[world] += 1
            moves.chosen[world, predator] = move


ASSIGN_ROLES = Kernel(_assign_roles)
