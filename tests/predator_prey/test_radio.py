"""A range for each predator, and the radio's measures, in worlds that are worked out by hand."""

from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from rover_envs import make_batch, make_config
from tests.playing import random_actions
from tests.predator_prey.scenes import EAST, STAY, scene, step

HUNT = "predator_prey_v0"
ROW = [(1, 1), (4, 1), (7, 1), (12, 9)]  # three that are 3 apart, and one far off
FAR_PREY = {"dense": [(15, 15)], "sparse": [(x, 15) for x in range(2, 18)]}
BOTH_FORMS = pytest.mark.parametrize("prey", FAR_PREY.values(), ids=FAR_PREY)
MEASURES = "messages_sent messages_received messages_lost bits_sent isolated_share fragments"


def measures(batch, world=0):
    return [batch.metrics()[name][world] for name in MEASURES.split()]


def origins(batch):
    return [np.flatnonzero(row).tolist() for row in batch.heard()[0]]


@BOTH_FORMS
@pytest.mark.parametrize(
    ("ranges", "ttl", "heard", "received", "isolated", "fragments"),
    [
        ([6, 0, 0, 0], 2, [[], [0], [0], []], 2, 2, 2),
        ([3, 0, 3, 0], 2, [[], [0, 2], [], []], 2, 3, 2),  # the one between them cannot relay
        ([6, 2.9, 3, 0], 1, [[], [0, 2], [0], []], 3, 2, 2),
        ([3, 3, 0, 0], 2, [[1], [0], [0, 1], []], 6, 1, 2),  # with two echoes
        ([0, 0, 0, 10], 2, [[], [], [3], []], 1, 3, 3),
        ([0, 3, 0, 12], 2, [[1, 3], [3], [1, 3], []], 6, 1, 1),  # a relay has its own range
        ([0, 0, 0, 0], 2, [[], [], [], []], 0, 4, 4),
    ],
)
def test_a_range_is_the_senders(prey, ranges, ttl, heard, received, isolated, fragments):
    batch = scene(ROW, prey, comm_range=ranges, ttl=ttl, lossless=True, extras=["heard"])
    assert measures(batch) == [0, 0, 0, 0, 0, fragments]
    assert_array_equal(step(batch).info["heard"], batch.heard())
    assert origins(batch) == heard
    assert measures(batch) == [4, received, 0, 4 * 9, isolated / 4, fragments]


@BOTH_FORMS
def test_each_sender_fades_by_its_own_range(prey):
    batch = scene([(1, 1), (4, 1)], prey, n_worlds=10_000, comm_range=[4, 9], ttl=1)
    step(batch)
    heard, metrics = batch.heard(), batch.metrics()
    assert heard[:, 1, 0].mean() == pytest.approx(np.exp(-9 / (2 * 2**2)), abs=0.015)
    assert heard[:, 0, 1].mean() == pytest.approx(np.exp(-9 / (2 * 4.5**2)), abs=0.015)
    assert_array_equal(metrics["messages_lost"], 2 - heard.sum(axis=(1, 2)))
    assert_array_equal(metrics["isolated_share"], metrics["messages_lost"] / 2)


@BOTH_FORMS
def test_only_those_in_range_can_lose_a_message_and_not_before_it_is_due(prey):
    batch = scene(ROW, prey, comm_range=3, loss_probability=1, message_delay=1)
    step(batch)
    assert measures(batch) == [4, 0, 0, 36, 1, 2]
    step(batch)
    assert measures(batch) == [8, 0, 4, 72, 1, 2]


@BOTH_FORMS
def test_fragments_follow_the_moves_round_the_torus(prey):
    batch = scene([(0, 1), (17, 1)], prey, comm_range=[2, 0], lossless=True)
    assert batch.metrics()["fragments"] == 2
    step(batch)
    step(batch, STAY, EAST)
    assert batch.metrics()["fragments"] == 1
    assert batch.metrics()["isolated_share"] == 3 / 4


@pytest.mark.parametrize(
    ("settings", "bits"),
    [
        ({}, 5 * 9 + 1),  # each tells of both predators, and one of the prey
        ({"grid_size": 16}, 5 * 8 + 1),
        ({"intention_filter": True}, 5 * 9 + 1 + 2 * 1),
        ({"message_size": 4}, 5 * 9 + 1 + 2 * 2),
        ({"message_size": 5, "share_sightings": False}, 2 * 3),
        ({"share_sightings": False}, 0),
    ],
)
def test_the_bits_in_two_messages(settings, bits):
    batch = scene([(1, 1), (3, 1)], [(5, 1)], **settings)
    batch.step(np.zeros((1, 2, *batch.action_space.shape), int))
    assert batch.metrics()["bits_sent"] == bits


@BOTH_FORMS
def test_a_silent_predator_sends_no_bits_but_stays_in_the_network(prey):
    batch = scene(ROW[:3], prey, comm_range=3, lossless=True, allow_silence=True)
    step(batch, (STAY, 0), (STAY, 1), (STAY, 0))
    assert measures(batch) == [2, 2, 0, 18, 2 / 3, 1]


@BOTH_FORMS
def test_an_absent_predator_counts_for_nothing(prey):
    radio = {"lossless": True, "ttl": 3}
    without = scene(ROW[::2], prey, comm_range=[3, 6], **radio)
    layout = {"leave_steps": [np.inf, 0, np.inf, 0]}
    absent = scene(ROW, prey, comm_range=[3, 20, 6, 20], layout=layout, **radio)
    for _ in range(2):
        step(without)
        step(absent)
    assert_equal(absent.metrics(), without.metrics())
    assert measures(absent) == [4, 2, 0, 36, 0.5, 1]


@BOTH_FORMS
@pytest.mark.parametrize("loss", [0, 1])
def test_a_message_to_one_who_has_left_is_neither_received_nor_lost(prey, loss):
    radio = {"comm_range": 3, "ttl": 1, "lossless": True, "message_delay": 1}
    layout = {"leave_steps": [np.inf, 2, np.inf]}
    batch = scene(ROW[:3], prey, loss_probability=loss, layout=layout, **radio)
    step(batch)
    assert batch.metrics()["fragments"] == 1
    step(batch)  # what it sent before it left is still due
    assert measures(batch) == [5, 2 - 2 * loss, 2 * loss, 45, (3 + 2 * loss) / 5, 2]


def test_a_world_with_nobody_in_it_has_no_fragments():
    batch = scene(ROW[:2], layout={"join_steps": [3, 3]})
    step(batch)
    assert measures(batch) == [0] * 6


def test_messages_on_their_way_outlast_another_worlds_opening():
    batch = scene(ROW, n_worlds=2, message_delay=2)
    step(batch)
    closed = deepcopy(batch)
    batch.reset(worlds=[False, True], options={"layout": {"leave_steps": [2, 2, 9, 9]}})
    for _ in range(3):
        step(batch)
        step(closed)
    assert measures(batch) == measures(closed)
    assert batch.metrics()["messages_lost"][0] > 0


@pytest.mark.parametrize("n_predators", [8, 30])
@pytest.mark.parametrize("hair", [0, 1e-13])
def test_equal_ranges_play_as_one_number_however_often_they_are_measured(n_predators, hair):
    ranges = 5 + hair * np.arange(n_predators)
    one, each = (make_batch(HUNT, 3, n_predators=n_predators, comm_range=r) for r in (5, ranges))
    assert_equal(one.reset(seed=0), each.reset(seed=0))
    for actions in random_actions(one, 30):
        assert_equal(one.step(actions), each.step(actions))
        each.metrics()
    assert_equal(one.metrics(), each.metrics())


@pytest.mark.parametrize("given", [[1, 2], (1.0, 2.0), np.float32([1, 2]), np.int8([1, 2])])
def test_any_list_of_ranges_is_the_same_setting(given):
    assert make_config(HUNT, {"n_predators": 2, "comm_range": given}).comm_range == (1, 2)


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ([7] * 3, r"comm_range must have shape \(2,\), not \(3,\).* each of the 2 predators"),
        ([], r"comm_range must have shape \(2,\)"),
        ([[1, 2]], r"comm_range must have shape \(2,\)"),
        ([1, -1], r"comm_range\[1\] must be from 0"),
        ([np.nan, 1], r"comm_range\[0\] must be from 0"),
        ([np.inf, 1], r"comm_range\[0\] must be from 0"),
        (["1", "2"], "comm_range must hold real numbers"),
        (None, "comm_range must be a number"),
    ],
)
def test_bad_ranges_are_refused(ranges, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make_config(HUNT, {"n_predators": 2, "comm_range": ranges})


@pytest.mark.parametrize("ranges", [[3, 4], np.array([3.0, 4.0]), [3]])
def test_rovers_share_one_range(ranges):
    with pytest.raises(TypeError, match="comm_range must be a number, not"):
        make_config("rover_classic_v0", {"n_rovers": 2, "signal_size": 1, "comm_range": ranges})


def test_a_picture_shows_who_reaches_whom():
    def picture(ranges):
        batch = scene(ROW[:2], comm_range=ranges, lossless=True)
        step(batch)
        return batch.renderer().draw()

    assert_array_equal(picture([3, 0]), picture([9, 2]))
    assert (picture([3, 0]) != picture([0, 3])).any()
