"""Role allocation and the walks."""

from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from baselines.openmas.assignment import WORK_ROWS, solve
from baselines.openmas.percepts import NO_MOVE
from baselines.openmas.roles import Roles
from baselines.openmas.walks import ANY_MOVE, MemoryWalk, RandomWalk
from rover_envs import make_batch
from rover_envs.core.jit import Kernel
from rover_envs.toolkit import seed_streams
from tests.baselines.openmas_percepts import percepts_of
from tests.predator_prey.scenes import EAST, NORTH, SOUTH, STAY, WEST, cells, scene, step
from tests.reference.openmas_roles import role_cell

SOLVE = Kernel(solve)
ALL_SEEING = {"perception_range": 10}


def assign(utility):
    choice, n_columns = np.zeros(len(utility), np.int64), utility.shape[1]
    SOLVE.run(utility, n_columns, np.zeros((WORK_ROWS, n_columns + 1), np.int64), choice)
    return choice


def role_moves(batch, threshold=3):
    moves = np.empty((batch.n_worlds, len(batch.agents)), int)
    Roles(batch.config, threshold).fill(percepts_of(batch), moves)
    return moves


def test_table_1_1():
    table = np.array([[79, 28, 100, 89], [29, 51, 83, 38], [33, 3, 47, 91], [92, 14, 82, 80]])
    assert assign(table).tolist() == [2, 1, 3, 0]
    assert table[range(4), assign(table)].sum() == 334
    assert max(table[range(4), order].sum() for order in permutations(range(4))) == 334


@pytest.mark.parametrize("highest", [2, 10, 10**12])
def test_the_solver_finds_scipys_optimum(highest):
    rng = np.random.default_rng(highest)
    for _ in range(500):
        n_rows = rng.integers(1, 7)
        utility = rng.integers(-1, highest, (n_rows, n_rows + rng.integers(10)))
        choice = assign(utility)
        assert len(set(choice)) == n_rows
        best = utility[linear_sum_assignment(utility, maximize=True)].sum()
        assert utility[range(n_rows), choice].sum() == best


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
    RandomWalk(ANY_MOVE).fill(percepts_of(scene([(1, 1), (5, 5)], n_worlds=3000)), moves)
    assert np.bincount(moves[:, 0]) / 3000 == pytest.approx([0.2] * 5, abs=0.03)
    assert (moves[:, 1] == WEST).all()


def test_the_memory_walk_avoids_exactly_its_last_seven_cells():
    batch, walk = scene([(5, 5)], [(55, 55)], grid_size=100), MemoryWalk()
    streams, trail, returns = seed_streams(99, 1), [(5, 5)], set()
    for _ in range(600):
        moves = np.array([[NO_MOVE]])
        walk.fill(percepts_of(batch, streams=streams), moves)
        batch.step(moves)
        (x, y), cell = trail[-1], cells(batch)[0]
        around = {((x + 1) % 100, y), ((x - 1) % 100, y), (x, (y + 1) % 100), (x, (y - 1) % 100)}
        assert cell in (around - set(trail[-8:-1]) or around)
        if cell in trail:
            returns.add(trail[::-1].index(cell))
        trail.append(cell)
    assert 9 in returns  # the next that a path on a grid can come back to
