"""What travels, how far, and what the predators make of it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from rover_envs import make_batch
from tests.predator_prey.scenes import EAST, SOUTH, STAY, WEST, scene, step

# Each hears only the next with comm_range 4, and only the first senses the prey.
CHAIN, CHAIN_PREY = [(2, 5), (6, 5), (10, 5), (14, 5)], [(2, 7)]


def gaps(batch):
    """Between all animals of world 0, on each axis."""
    cells, size = batch.positions()[0], batch.config.grid_size
    direct = np.abs(cells[:, None] - cells)
    return np.minimum(direct, size - direct)


@pytest.mark.parametrize("offset", [(1, 0), (0, -3), (3, 4), (-4, 5), (7, 0), (5, 5), (8, 0)])
def test_reception_rates_follow_the_curve(offset):
    n = 20_000
    batch = scene([(1, 1), np.add((1, 1), offset) % 20], n_worlds=n, ttl=1)
    step(batch)
    d = np.hypot(*offset)
    chance = np.exp(-(d**2) / (2 * 3.5**2)) if d <= 7 else 0
    one_way, other_way = batch.heard()[:, 0, 1], batch.heard()[:, 1, 0]
    for events, p in ((one_way, chance), (other_way, chance), (one_way & other_way, chance**2)):
        assert abs(events.mean() - p) <= 4 * np.sqrt(p * (1 - p) / n)


def test_each_hop_is_lost_independently():
    batch = scene(CHAIN[:3], n_worlds=20_000, comm_range=7)
    step(batch)
    hop = np.exp(-16 / (2 * 3.5**2))
    assert batch.heard()[:, 2, 0].mean() == pytest.approx(hop**2, abs=0.013)


@pytest.mark.parametrize(("ttl", "messages"), [(1, 6), (2, 16), (3, 22), (4, 24), (9, 24)])
def test_news_goes_ttl_hops_down_a_chain(ttl, messages):
    batch = scene(CHAIN, CHAIN_PREY, comm_range=4, lossless=True, ttl=ttl)
    step(batch)
    assert (batch.beliefs().confidence[0, :, -1] > 0).tolist() == [hop <= ttl for hop in range(4)]
    assert batch.metrics()["messages_received"] == messages


@settings(deadline=None, max_examples=60)
@given(st.integers(0, 2**32), st.integers(2, 90), st.integers(1, 4), st.floats(0, 6), st.booleans())
@pytest.mark.thorough
def test_nothing_travels_beyond_ttl_hops(seed, n, ttl, reach, lossless):
    batch = make_batch(
        "predator_prey_v0", n_predators=n, ttl=ttl, comm_range=reach, lossless=lossless
    )
    batch.reset(seed=seed)
    step(batch)
    hops = shortest_path(np.linalg.norm(gaps(batch)[:n, :n], axis=2) <= reach, unweighted=True)
    within, heard = (hops > 0) & (hops <= ttl), batch.heard()[0]
    assert not (heard & ~within).any()
    assert not lossless or (heard == within).all()


@settings(deadline=None, max_examples=60)
@given(st.integers(0, 2**32), st.integers(2, 30), st.integers(1, 5), st.booleans())
def test_confidence_counts_distinct_witnesses_however_often_they_are_heard(seed, n, ttl, lossless):
    batch = make_batch("predator_prey_v0", n_predators=n, ttl=ttl, lossless=lossless)
    batch.reset(seed=seed)
    if step(batch).info["team_score"]:
        return
    senses = (gaps(batch).max(2) <= 2)[:n]
    witnesses = batch.heard()[0].astype(int) @ senses
    expected = np.where(senses, 1, 1 - 0.5**witnesses)
    assert batch.beliefs().confidence[0][expected > 0] == pytest.approx(expected[expected > 0])


def test_a_duplicate_is_traffic_but_a_second_witness_is_evidence():
    def told(second, ttl):
        batch = scene([(5, 5), second, (9, 5)], [(3, 5)], lossless=True, ttl=ttl)
        step(batch)
        return batch.beliefs().confidence[0, 2, -1], batch.metrics()["messages_received"]

    assert told((7, 7), ttl=1) == (0.5, 6)
    assert told((7, 7), ttl=2) == (0.5, 18)
    assert told((5, 7), ttl=2) == (0.75, 18)


@settings(deadline=None, max_examples=60)
@given(st.integers(0, 2**32), st.sampled_from(["features", "binary"]))
def test_nothing_unsensed_and_untold_reaches_an_observation(seed, form):
    """Two worlds share their west, and differ in the cells, symbols and captures of the east."""
    rng = np.random.default_rng(seed)

    def region(left):
        return rng.permutation([(left + x, 5 + y) for x in range(5) for y in range(5)])

    west, west_actions = region(5), rng.integers((5, 3), size=(4, 4, 2))
    seen = []
    for _ in range(2):
        east = region(35)
        options = {"observation": form, "message_size": 3, "observed_predators": 20, "ttl": 9}
        predators, prey = [*west[:4], *east[:20]], [west[4], *east[20:23]]
        batch = scene(predators, prey, grid_size=60, prey_move_probability=0.7, **options)
        actions = np.concatenate([west_actions, rng.integers((5, 3), size=(4, 20, 2))], 1)
        seen.append([batch.step([each]).observations[0, :4] for each in actions])
    assert np.array_equal(*seen)


def test_a_belief_stays_where_it_was_sensed_fades_and_expires():
    batch = scene([(5, 5)], [(7, 5)], belief_lifetime=4)
    slots = [step(batch, move).observations[0, 0, 3:6] for move in (WEST, STAY, STAY, STAY)]
    expected = [[0.3, 0, 0.75], [0.3, 0, 0.5], [0.3, 0, 0.25], [0, 0, 0]]
    assert np.array(slots) == pytest.approx(np.array(expected))
    assert step(batch, EAST).observations[0, 0, 3:6] == pytest.approx([0.2, 0, 1])


def test_newer_hearsay_replaces_an_older_sighting():
    batch = scene([(5, 5), (9, 5)], [(7, 5)], lossless=True)
    step(batch, WEST, STAY)
    assert batch.beliefs().confidence[0, :, -1].tolist() == [0.5, 1]


def test_a_capture_is_known_for_good_by_those_who_saw_or_heard_it():
    predators = [(5, 6), (5, 4), (6, 5), (4, 5), (10, 5), (15, 12)]
    batch = scene(predators, [(5, 5), (15, 18)], lossless=True, ttl=1, belief_lifetime=2)
    for _ in range(5):
        observations = step(batch).observations
        assert batch.beliefs().captured[0, :, 6].tolist() == [True] * 5 + [False]
        assert observations[0, :, 2].tolist() == [0.5] * 5 + [0]
        assert not batch.beliefs().confidence[0, :, 6].any()


def test_the_filter_passes_only_messages_about_the_same_prey():
    predators, prey = [(5, 5), (5, 7), (11, 5), (8, 9)], [(3, 6), (13, 5)]
    batch = scene(predators, prey, lossless=True, comm_range=9, ttl=1, intention_filter=True)
    step(batch)
    assert [np.flatnonzero(row).tolist() for row in batch.heard()[0]] == [[1], [0], [], [0, 1, 2]]
    assert batch.metrics()["messages_received"] == 12


def test_symbols_travel_with_the_messages_and_last_one_step():
    batch = scene(CHAIN, comm_range=4, lossless=True, message_size=3, observed_predators=2)
    heard = step(batch, (STAY, 0), (STAY, 2), (STAY, 1), (STAY, 0)).observations[0, :, -9:]
    assert heard[0].tolist() == [0, 0.5, 0.5, 0, 0, 1, 0, 1, 0]  # of all, of 1 and of 2
    assert heard[1] == pytest.approx([2 / 3, 1 / 3, 0, 1, 0, 0, 0, 1, 0])
    heard = step(batch, (SOUTH, 1), (STAY, 2), (STAY, 1), (STAY, 0)).observations[0, :, -9:]
    assert not heard[0].any()  # out of range, though it still remembers where the others are


def test_both_observation_forms_by_hand():
    predators, prey = [(1, 2), (19, 3), (10, 10)], [(15, 15), (2, 1)]
    features = step(scene(predators, prey)).observations[0, 0]
    assert features == pytest.approx([-0.9, -0.8, 0, 0.1, -0.1, 1, 0, 0, 0, -0.2, 0.1, 1] + [0] * 6)
    bits = step(scene(predators, prey, observation="binary")).observations[0, 0]
    assert bits.shape == (54,)
    assert (bits.reshape(6, 9) @ 2 ** np.arange(9)).tolist() == [22, 511, 41, 79, 511, 511]


def test_half_a_lap_stays_in_the_observation_space_on_every_grid():
    for size in range(4, 1001, 2):
        far = (size // 2, size // 2)
        batch = scene([(0, 0)], [far], grid_size=size, perception_range=size)
        assert step(batch).observations[0, 0] in batch.observation_space


def test_observation_names_say_where_each_entry_is():
    predators, prey = [(1, 2), (19, 3)], [(2, 1)]
    options = {"message_size": 2, "lossless": True, "capabilities": [[1, 1, 0.5, 0]] * 2}

    def named(**more):
        batch = scene(predators, prey, **options, **more)
        observation = step(batch, (STAY, 0), (STAY, 1)).observations[0, 0]
        entries = zip(batch.observation_names, observation, strict=True)
        return {name: value for name, value in entries if value}

    heard = {"heard_symbol_1": 1, "predator_0_symbol_1": 1}
    able = {"capability_north": 1, "capability_south": 1, "capability_east": 0.5}
    own = {"own_x": -0.9, "own_y": -0.8}
    slots = {"prey_0_dx": 0.1, "prey_0_dy": -0.1, "prey_0_confidence": 1}
    slots |= {"predator_0_dx": -0.2, "predator_0_dy": 0.1, "predator_0_confidence": 1}
    assert named() == pytest.approx(own | slots | able | heard)
    bits = [f"prey_0_bit_{bit}" for bit in (1, 2, 4)] + [f"own_bit_{bit}" for bit in (0, 3, 5)]
    assert list(named(observation="binary", observed_predators=0)) == [
        *bits,
        *able,
        "heard_symbol_1",
    ]
