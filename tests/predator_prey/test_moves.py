"""Moves, prey, captures and rewards, on cases worked out by hand and on random crowds."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from predator_prey_env.scoring.metrics import coordination_quality
from tests.predator_prey.scenes import EAST, NORTH, SOUTH, STAY, WEST, cells, scene, step
from tests.reference.predator_prey import STEPS, resolve

# Three sides of the prey at (5, 5) are filled, and the fourth predator is one move from the last.
RING = [(5, 6), (5, 4), (6, 5), (3, 5)]
CLOSE = [STAY, STAY, STAY, EAST]


@pytest.mark.parametrize(
    ("start", "moves", "end", "collisions"),
    [
        ([(0, 0), (5, 19)], [WEST, NORTH], [(19, 0), (5, 0)], 0),
        ([(1, 1), (3, 1)], [EAST, WEST], None, 2),
        ([(19, 1), (0, 1)], [EAST, WEST], None, 2),
        ([(1, 1), (2, 1), (3, 1)], [EAST, EAST, STAY], None, 2),
        ([(1, 1), (2, 1), (3, 1)], [EAST] * 3, [(2, 1), (3, 1), (4, 1)], 0),
        ([(0, 1), (1, 1), (3, 1)], [EAST, EAST, WEST], None, 3),
        (
            [(1, 1), (2, 1), (2, 2), (1, 2)],
            [EAST, NORTH, WEST, SOUTH],
            [(2, 1), (2, 2), (1, 2), (1, 1)],
            0,
        ),
        ([(1, 1), (2, 1), (2, 2), (1, 2), (0, 1)], [EAST, NORTH, WEST, SOUTH, EAST], None, 5),
        ([(14, 15)], [EAST], None, 1),
    ],
    ids=[
        "wrap",
        "one cell",
        "swap",
        "queue stops",
        "queue moves",
        "follower",
        "ring",
        "ring jams",
        "prey",
    ],
)
def test_who_is_held_back(start, moves, end, collisions):
    batch = scene(start)
    step(batch, *moves)
    assert cells(batch)[:-1] == (end or start)
    assert batch.metrics()["collisions"] == collisions


@st.composite
def crowds(draw):
    size = draw(st.integers(3, 6))
    order = draw(st.permutations([(x, y) for x in range(size) for y in range(size)]))
    prey = [cell for cell in order if min(cell) > 0 and max(cell) < size - 1]
    prey = prey[: draw(st.integers(1, 3))]
    predators = [cell for cell in order if cell not in prey][: draw(st.integers(1, 24))]
    moves = st.lists(st.integers(0, 4), min_size=len(predators), max_size=len(predators))
    return size, predators, prey, draw(st.lists(moves, min_size=1, max_size=3))


@settings(deadline=None)
@given(crowds(), st.sampled_from(["random", "linear", "greedy"]))
def test_no_two_animals_share_a_cell_and_prey_keep_off_the_edge(crowd, strategy):
    size, predators, prey, plan = crowd
    batch = scene(predators, prey, grid_size=size, prey_move_probability=1, prey_strategy=strategy)
    for moves in plan:
        if batch.n_running:
            step(batch, *moves)
        present = [cell for cell in cells(batch) if cell != (-1, -1)]
        assert len(set(present)) == len(present)
        assert all(0 < at < size - 1 for cell in present[len(predators) :] for at in cell)


@settings(deadline=None)
@given(crowds(), st.data(), st.sampled_from(["system", "local", "difference"]))
def test_renumbering_the_predators_changes_no_outcome(crowd, data, mode):
    size, predators, prey, (moves, *_) = crowd
    n = len(predators)
    outcomes = []
    for order in (range(n), data.draw(st.permutations(range(n)))):
        options = {"grid_size": size, "prey_move_probability": 0.7, "reward_mode": mode}
        batch = scene([predators[i] for i in order], prey, **options)
        rewards = step(batch, *(moves[i] for i in order)).rewards[0]
        by_predator = dict(zip(order, zip(cells(batch), rewards, strict=False), strict=True))
        outcomes.append((by_predator, cells(batch)[n:], batch.metrics()["collisions"]))
    assert outcomes[0] == outcomes[1]


@settings(deadline=None)
@given(crowds())
@pytest.mark.thorough
def test_a_crowd_moves_as_in_the_reference(crowd):
    size, predators, prey, (moves, *_) = crowd
    start = dict(enumerate(predators + prey))
    steps = [STEPS[move] for move in moves + [STAY] * len(prey)]
    wanted = {a: tuple((np.add(start[a], steps[a]) % size).tolist()) for a in start}
    end, held = resolve(start, wanted)
    batch = scene(predators, prey, grid_size=size)
    step(batch, *moves)
    assert cells(batch)[: len(moves)] == [end[a] for a in range(len(moves))]
    assert batch.metrics()["collisions"] == len(held)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("system", [0.8] * 7),
        ("local", [0.25] * 4 + [-0.1, -0.1, 0]),
        ("difference", [1] * 4 + [-0.2, -0.2, 0]),
    ],
)
def test_rewards_for_a_capture_beside_a_collision(mode, expected):
    predators = [*RING, (10, 10), (12, 10), (17, 17)]
    batch = scene(predators, [(5, 5)], reward_mode=mode, collision_penalty=0.1)
    result = step(batch, *CLOSE, EAST, WEST, NORTH)
    assert result.rewards[0] == pytest.approx(expected)
    assert result.terminated.all() and not result.truncated.any()
    assert cells(batch)[-1] == (-1, -1)


def test_the_difference_reward_blames_whoever_spoils_a_capture():
    batch = scene([*RING, (4, 4)], [(5, 5)], reward_mode="difference", collision_penalty=0.1)
    assert step(batch, *CLOSE, NORTH).rewards[0] == pytest.approx([0, 0, 0, -1.2, -1.2])


def test_a_capture_in_the_last_step_terminates_and_no_capture_truncates():
    batch = scene(RING, [(5, 5)], n_worlds=2, max_cycles=1)
    result = batch.step([CLOSE, [STAY] * 4])
    assert result.terminated[:, 0].tolist() == [True, False]
    assert result.truncated[:, 0].tolist() == [False, True]


@pytest.mark.parametrize(("last", "captured"), [([0, 0, 0, 0.1], 1), ([1, 1, 1, 0], 0)])
def test_a_side_counts_only_if_its_predator_is_capable_of_it(last, captured):
    batch = scene(RING, [(5, 5)], capabilities=[[1] * 4] * 3 + [last])
    assert step(batch, *CLOSE).info["team_score"] == captured


def test_shaping_pays_for_ground_gained_and_a_capture_costs_none():
    batch = scene([*RING, (15, 12)], [(5, 5), (15, 15)], shaping_reward=0.1)
    assert step(batch, *CLOSE, SOUTH).rewards[0] == pytest.approx([1, 1, 1, 1.1, 0.9])


def test_each_predator_skips_steps_with_its_own_chance():
    batch = scene([(1, 1), (5, 1), (9, 1)], n_worlds=4000, skip_probability=[0, 0.3, 1])
    step(batch, NORTH, NORTH, NORTH)
    assert (batch.positions()[:, :3, 1] == 1).mean(0) == pytest.approx([0, 0.3, 1], abs=0.03)


def prey_ends(predators, prey, **settings):
    batch = scene(predators, [prey], n_worlds=4000, **settings)
    step(batch)
    counts = Counter(map(tuple, batch.positions()[:, -1].tolist()))
    return {cell: count / 4000 for cell, count in counts.items()}


def test_random_prey_move_to_free_cells_off_the_edge():
    ends = prey_ends([(2, 5)], (1, 5), prey_move_probability=0.7)
    assert ends == pytest.approx({(1, 5): 0.3, (1, 6): 0.35, (1, 4): 0.35}, abs=0.03)


def test_greedy_prey_flee_the_predators_that_they_sense():
    options = {"prey_move_probability": 1, "prey_strategy": "greedy"}
    assert prey_ends([(4, 4)], (5, 5), **options) == pytest.approx(
        {(6, 5): 0.5, (5, 6): 0.5}, abs=0.03
    )
    assert len(prey_ends([(2, 5)], (5, 5), **options)) == 4


def test_linear_prey_keep_their_direction_up_to_the_edge():
    batch = scene(
        [(0, 0)], [(4, 4)], 40, grid_size=9, prey_move_probability=1, prey_strategy="linear"
    )
    for _ in range(3):
        step(batch)
    assert {cells(batch, world)[1] for world in range(40)} == {(1, 4), (7, 4), (4, 1), (4, 7)}
    before = batch.positions()
    step(batch)
    assert (np.abs(batch.positions() - before)[:, 1].sum(1) == 1).all()


def test_coordination_quality_by_hand():
    # g = 1/2, r = 8 / (8 + 8), c = 8 / (24 + 8): the harmonic mean is 3 / (2 + 2 + 4).
    assert coordination_quality(0.5, 256, 24, 8) == pytest.approx(3 / 8)
    assert coordination_quality(1, 0, 0, 8) == 1
    assert coordination_quality(0, 256, 24, 8) == 0


def test_metrics_and_state_of_a_short_episode():
    batch = scene(RING, [(5, 5), (15, 15)], lossless=True, ttl=1, max_cycles=4)
    step(batch, SOUTH, STAY, STAY, STAY)
    step(batch, *CLOSE)
    # Four predators hear three others twice. The inverses of g, r and c are summed.
    quality = 3 / (2 + (np.log2(24) + 4) / 4 + (1 + 4) / 4)
    assert {name: value.item() for name, value in batch.metrics().items()} == pytest.approx(
        {
            "steps": 2,
            "captured": 1,
            "captured_share": 0.5,
            "collisions": 1,
            "messages_sent": 8,
            "messages_received": 24,
            "messages_lost": 0,
            "bits_sent": 2 * 4 * (5 * 9 + 1) - 2 * 9,  # at first, two are too far apart to sense
            "isolated_share": 0,
            "fragments": 1,
            "coordination": quality,
        }
    )
    places = np.array([5, 6, 5, 4, 6, 5, 4, 5, 0, 0, 15, 15]) / 20
    assert batch.state()[0] == pytest.approx([*places, 0, 1, 0.5])
