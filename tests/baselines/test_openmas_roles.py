"""Role allocation and the walks."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from baselines.openmas import WALKS
from baselines.openmas.percepts import NO_MOVE
from baselines.openmas.roles import (
    _MEMBER_BITS,
    _UNIT,
    ASSIGN_ROLES,
    Allocation,
    _best_team,
    new_allocation,
)
from rover_envs import make_batch
from rover_envs.core.jit import Kernel
from rover_envs.toolkit import seed_streams
from tests.baselines.openmas_percepts import choose, percepts_of
from tests.predator_prey.scenes import EAST, NORTH, SOUTH, STAY, WEST, cells, scene, step
from tests.reference.openmas_roles import role_cell

BEST_TEAM = Kernel(_best_team)
ALL_SEEING = {"perception_range": 10}


def assign(utility):
    """The best team's members and utility, for predators that all stand on the prey."""
    n = utility.shape[1]
    allocation = Allocation(utility.T.astype(float, order="C"), 0, np.zeros(16, np.int64))
    team = BEST_TEAM.run(allocation, np.zeros((n + 1, 2), int), np.ones(n), n, 9)
    return [511 - (team >> shift & 511) for shift in (27, 18, 9, 0)], team >> _MEMBER_BITS


def role_moves(batch, threshold=3):
    moves = np.empty((batch.n_worlds, len(batch.agents)), int)
    choose(ASSIGN_ROLES, new_allocation(batch.config, threshold), percepts_of(batch), moves)
    return moves


def test_table_1_1():
    table = np.array([[79, 28, 100, 89], [29, 51, 83, 38], [33, 3, 47, 91], [92, 14, 82, 80]])
    assert assign(table) == ([2, 1, 3, 0], 334)


@pytest.mark.parametrize("highest", [2, 10, 2 * _UNIT])
def test_the_best_team_is_scipys_optimum(highest):
    rng = np.random.default_rng(highest)
    for n_predators in [*rng.integers(1, 14, 500), 500]:
        utility = rng.integers(highest, size=(4, n_predators))
        members, total = assign(utility)
        filled = {role: member for role, member in enumerate(members) if member < n_predators}
        assert len(set(filled.values())) == min(4, n_predators)
        assert total == sum(utility[pair] for pair in filled.items())
        assert total == utility[linear_sum_assignment(utility, maximize=True)].sum()


def test_a_team_forms_exactly_at_the_threshold():
    # 1, 1, 2 and 2 moves from the four sides: utilities of 1 + 1 + 1/2 + 1/2.
    batch = scene([(10, 12), (10, 8), (13, 10), (7, 10), (1, 1)], [(10, 10)], **ALL_SEEING)
    assert role_moves(batch)[0].tolist() == [SOUTH, NORTH, WEST, EAST, NO_MOVE]
    assert (role_moves(batch, 3.001) == NO_MOVE).all()


def test_a_tie_goes_to_the_lower_number_for_everyone():
    predators = [(10, 9), (11, 10), (9, 10), (11, 12), (9, 12)]
    batch = scene(predators, [(10, 10)], **ALL_SEEING)
    assert role_moves(batch)[0].tolist() == [STAY, STAY, STAY, WEST, NO_MOVE]


def test_capabilities_decide_roles():
    batch = scene([(10, 12)], [(10, 10)], capabilities=[[0, 0, 1, 0]])
    assert role_moves(batch, 0).item() == EAST
    assert role_moves(scene([(10, 12)], [(10, 10)], capabilities=[[0] * 4]), 0).item() == NO_MOVE


def test_a_predator_acts_on_its_beliefs_and_not_on_the_truth():
    batch = scene([(10, 12), (10, 16)], [(10, 10)], lossless=True)
    assert role_moves(batch, 0)[0, 1] == NO_MOVE
    step(batch)
    assert role_moves(batch, 0)[0, 1] != NO_MOVE


@pytest.mark.parametrize(
    ("start", "blockers", "moves"),
    [
        ((7, 13), [], {EAST}),
        ((7, 13), [(8, 13)], {SOUTH}),
        ((7, 13), [(8, 13), (7, 12)], {NORTH}),
        ((7, 13), [(8, 13), (7, 12), (7, 14)], {STAY}),
        ((10, 9), [], {EAST, WEST}),
    ],
)
def test_the_walk_to_a_role_goes_round_obstacles(start, blockers, moves):
    only_north = [[1, 0, 0, 0]] + [[0] * 4] * len(blockers)
    batch = scene([start, *blockers], [(10, 10)], 30, capabilities=only_north, **ALL_SEEING)
    assert set(role_moves(batch, 0)[:, 0]) == moves


@pytest.mark.parametrize("threshold", [0, 3])
def test_roles_agree_with_trying_every_team(threshold):
    skills = np.random.default_rng(0).choice([0, 0.5, 1, 1, 1], (6, 4))
    batch = make_batch(
        "predator_prey_v0", 40, grid_size=8, n_predators=6, comm_range=3, capabilities=skills
    )
    batch.reset(seed=0)
    step(batch)
    moves, beliefs, n_roles = role_moves(batch, threshold), batch.beliefs(), 0
    for world, predator in np.ndindex(moves.shape):
        known = beliefs.positions[world, predator].tolist()
        goal = role_cell(batch.config, known, predator, threshold)
        assert (goal is None) == (moves[world, predator] == NO_MOVE)
        if goal is not None:
            dx, dy = (np.subtract(goal, known[predator]) + 4) % 8 - 4
            ahead = np.add(known[predator], (np.sign(dx), 0) if dx else (0, np.sign(dy))) % 8
            if tuple(ahead) not in cells(batch, world) or dx == dy == 0:
                wanted = (EAST if dx > 0 else WEST) if dx else [STAY, NORTH, SOUTH][np.sign(dy)]
                assert moves[world, predator] == wanted
                n_roles += 1
    assert n_roles > 10


def test_the_random_walk_takes_five_actions_alike_and_leaves_roles_alone():
    moves = np.tile([NO_MOVE, WEST], (3000, 1))
    batch = scene([(1, 1), (5, 5)], n_worlds=3000)
    choose(*WALKS["random"](batch), percepts_of(batch), moves)
    assert np.bincount(moves[:, 0]) / 3000 == pytest.approx([0.2] * 5, abs=0.03)
    assert (moves[:, 1] == WEST).all()


def test_the_memory_walk_avoids_exactly_its_last_seven_cells():
    batch = scene([(5, 5)], [(55, 55)], grid_size=100)
    walk = WALKS["memory"](batch)
    streams, trail, returns = seed_streams(99, 1), [(5, 5)], set()
    for _ in range(600):
        moves = np.array([[NO_MOVE]])
        choose(*walk, percepts_of(batch, streams=streams), moves)
        batch.step(moves)
        (x, y), cell = trail[-1], cells(batch)[0]
        around = {((x + 1) % 100, y), ((x - 1) % 100, y), (x, (y + 1) % 100), (x, (y - 1) % 100)}
        assert cell in (around - set(trail[-8:-1]) or around)
        if cell in trail:
            returns.add(trail[::-1].index(cell))
        trail.append(cell)
    assert 9 in returns  # the next that a path on a grid can come back to
