"""Loss, delay, silence and bare symbols, in both the small and the large worlds' kernels."""

from functools import partial

import numpy as np
import pytest
from gymnasium.spaces import Discrete, MultiDiscrete
from numpy.testing import assert_equal

from rover_envs import make_batch
from tests.predator_prey.scenes import STAY, WEST, scene, step

CHAIN = [(2, 5), (6, 5), (10, 5), (14, 5)]


@pytest.fixture(params=[0, 16], ids=["few", "many"])
def world(request):
    """Makes scenes with this many more prey, out of everyone's sight and before the given ones."""
    far = [(x, 15) for x in range(1, 1 + request.param)]
    return lambda predators, prey=((9, 13),), **more: scene(predators, [*far, *prey], **more)


@pytest.mark.parametrize("loss", [0.1, 0.5, 1])
@pytest.mark.parametrize("lossless", [False, True])
def test_measured_loss_matches_the_setting_on_every_hop(world, loss, lossless):
    n = 10_000
    batch = world(CHAIN[:3], n_worlds=n, lossless=lossless, loss_probability=loss)
    step(batch)
    hop, heard = (1 - loss) * (1 if lossless else np.exp(-16 / (2 * 3.5**2))), batch.heard()
    both_ways = heard[:, 0, 1] & heard[:, 1, 0]
    for events, p in ((heard[:, 0, 1], hop), (both_ways, hop**2), (heard[:, 2, 0], hop**2)):
        assert abs(events.mean() - p) <= 4 * np.sqrt(p * (1 - p) / n)


@pytest.mark.parametrize("delay", [1, 3])
def test_nothing_arrives_before_its_delay_and_then_it_is_that_old(world, delay):
    make = partial(world, CHAIN[:2], [(2, 7)], message_size=5, lossless=True)
    batch, deaf = make(message_delay=delay), make(comm_range=0)
    at = batch.observation_names.index("heard_symbol_0")
    for symbol in range(delay):
        actions = (WEST, symbol), (STAY, 0)
        assert_equal(step(batch, *actions), step(deaf, *actions))
        assert batch.metrics()["messages_received"] == batch.heard().sum() == 0
    for symbol in range(2):
        seen = step(batch, (WEST, 4), (STAY, 0)).observations[0, 1]
        assert seen[at : at + 5].argmax() == (symbol if symbol < delay else 4)
        assert batch.beliefs().positions[0, 1, 0].tolist() == [1 - symbol, 5]
        assert batch.beliefs().confidence[0, 1, 0] == pytest.approx(0.5 * (1 - delay / 10))


def test_a_reset_drops_the_messages_on_their_way(world):
    batch = world(CHAIN, lossless=True, message_delay=2)
    for _ in range(2):
        step(batch), step(batch)
        assert batch.metrics()["messages_received"] == batch.heard().sum() == 0
        batch.reset()


def test_late_hearsay_neither_replaces_a_newer_sighting_nor_revives_a_prey(world):
    predators = [(5, 6), (5, 4), (6, 5), (7, 7), (3, 5), (12, 5)]
    batch = world(predators, [(15, 18), (5, 5)], lossless=True, message_delay=2)
    step(batch), step(batch)
    step(batch, STAY, STAY, STAY, STAY, 3, STAY)
    for told in (False, False, True, True):
        beliefs = batch.beliefs()
        assert beliefs.captured[0, :, -1].tolist() == [True] * 5 + [told]
        assert (beliefs.confidence[0, :, -1] > 0).tolist() == [False] * 5 + [not told]
        assert beliefs.confidence[0, 0, 1] == 1
        step(batch)


@pytest.mark.parametrize("n_predators", [8, 30])
def test_without_sightings_only_the_symbols_get_through(n_predators):
    make = partial(make_batch, "predator_prey_v0", 20, n_predators=n_predators, message_size=2)
    bare, deaf, full = batches = make(share_sightings=False), make(comm_range=0), make()
    first, stop = (bare.observation_names.index(f"{n}_symbol_0") for n in ("heard", "predator_0"))
    for batch in batches:
        batch.reset(seed=0)
    for actions in np.random.default_rng(0).integers((5, 2), size=(20, 20, n_predators, 2)):
        seen, unaided, informed = (batch.step(actions).observations for batch in batches)
        assert_equal(tuple(bare.beliefs()), tuple(deaf.beliefs()))
        assert_equal(seen[..., :first], unaided[..., :first])
        assert_equal(seen[..., first:stop], informed[..., first:stop])
    assert (
        seen[..., first:stop].any()
        and full.beliefs().confidence.sum() > bare.beliefs().confidence.sum()
    )


def test_a_silent_predator_listens_but_neither_sends_nor_relays(world):
    batch = world(CHAIN, comm_range=4, lossless=True, ttl=9, message_size=2, allow_silence=True)
    step(batch, (STAY, 0), (STAY, 2), (STAY, 1), (STAY, 1))
    assert [np.flatnonzero(row).tolist() for row in batch.heard()[0]] == [[], [0, 2, 3], [3], [2]]
    assert batch.metrics()["messages_sent"] == 3
    assert batch.scene().predator_symbols.tolist() == [[0, -1, 1, 1]]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("system", [-0.75] * 4),
        ("local", [-0.25, 0, -0.25, -0.25]),
        ("difference", [-0.25, 0, -0.25, -0.25]),
    ],
)
def test_speaking_costs_whether_or_not_anyone_hears(mode, expected):
    batch = scene(CHAIN, comm_range=0, message_cost=0.25, reward_mode=mode)
    assert step(batch, (STAY, 0), (STAY, 1), (STAY, 0), (STAY, 0)).rewards.tolist() == [expected]


@pytest.mark.parametrize(
    ("settings", "space"),
    [
        ({"allow_silence": True}, MultiDiscrete([5, 2])),
        ({"message_cost": 0.1, "message_size": 3}, MultiDiscrete([5, 4])),
        ({"message_cost": 0.1, "allow_silence": False}, Discrete(5)),
    ],
)
def test_silence_is_one_more_choice(settings, space):
    assert make_batch("predator_prey_v0", **settings).action_space == space
