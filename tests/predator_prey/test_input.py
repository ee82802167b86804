"""Bad input is named and changes nothing; awkward input gives the same as clean input."""

import numpy as np
import pytest
from numpy.testing import assert_equal

from rover_envs import make_batch, make_env

ENV_ID = "predator_prey_v0"
SMALL = {"grid_size": 3, "n_predators": 2, "n_prey": 1}


def twins(**settings):
    batches = [make_batch(ENV_ID, 2, **settings) for _ in range(2)]
    for batch in batches:
        batch.reset(seed=1)
    return batches


def assert_carry_on_alike(batch, twin):
    actions = np.ones((2, len(batch.agents), *batch.action_space.shape), int)
    assert_equal(batch.step(actions), twin.step(actions))
    assert_equal(batch.reset(), twin.reset())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_predators": 399}, "399 predators and 2 prey do not fit in the 400 cells"),
        ({"grid_size": 4, "n_prey": 5}, "5 prey do not fit in the 4 cells off the edge"),
        ({"grid_size": 10**6}, "grid_size must be from 3 to 1,000"),
        ({"n_predators": 2.5}, "n_predators must be a whole number"),
        ({"ttl": 0}, "ttl must be from 1"),
        ({"comm_range": np.nan}, "comm_range must be from 0"),
        ({"prey_strategy": "greed"}, "did you mean 'greedy'"),
        ({"skip_probability": [0.5] * 3}, r"skip_probability must have shape \(8,\)"),
        ({"skip_probability": 1.5}, "skip_probability must be from 0 to 1"),
        ({"capabilities": np.full((8, 4), -1)}, r"capabilities\[0, 0\] must be from 0 to 1"),
        ({"observed_prey": 3}, "observed_prey must be from 1 to 2"),
        ({"loss_probability": 1.1}, "loss_probability must be from 0 to 1"),
        ({"message_delay": -1}, "message_delay must be from 0"),
        ({"message_delay": 10**6, "n_worlds": 100}, "message_delay of 1,000,000 would need"),
        ({"share_sightings": False, "intention_filter": True}, "needs share_sightings=True"),
        ({"layout": {"prey_positions": [(1, 1), (1, 1)]}}, "2 animals on the cell"),
        ({"reward_mode": len}, "or a Batched"),
        ({"lossless": "no"}, "lossless must be True or False"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make_batch(ENV_ID, **settings)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"predator_positions": [(0, 0), (0, 0)]}, r"2 animals on the cell \(0, 0\)"),
        ({"predator_positions": [(0, 0), (1, 1)], "prey_positions": [(1, 1)]}, r"cell \(1, 1\)"),
        ({"predator_positions": [(0, 0), (1, 1)]}, "leaves 0 cells off the edge for 1 prey"),
        ({"predator_positions": [(0, 0), (0, 3)]}, r"positions\[1, 1\] must be from 0 to 2"),
        ({"predator_positions": [(0, 0), (0, 0.5)]}, "whole numbers"),
        ({"predator_positions": [(0, 0)]}, "must have shape"),
        ({"prey_positions": [(0, 1)]}, r"prey_positions\[0, 0\] must be from 1 to 1"),
    ],
)
def test_a_bad_layout_is_named_and_changes_nothing(layout, message):
    batch, twin = twins(**SMALL)
    with pytest.raises(ValueError, match=message):
        batch.reset(seed=2, options={"layout": layout})
    assert_carry_on_alike(batch, twin)


@pytest.mark.parametrize("bad", [5, -1, 1.5, np.nan, np.inf, 2**32, (0, 3), (5, 0), (0, -1)])
def test_a_bad_action_is_named_and_changes_nothing(bad):
    batch, twin = twins(message_size=3 if np.ndim(bad) else 0)
    actions = np.zeros((2, 8, *np.shape(bad)), np.asarray(bad).dtype)
    actions[1, 6] = bad
    with pytest.raises(ValueError, match="action of predator_6 in world 1"):
        batch.step(actions)
    assert_carry_on_alike(batch, twin)


@pytest.mark.parametrize("kind", [np.uint8, np.int32, np.float32, np.float64])
def test_any_type_of_number_is_the_same_action(kind):
    batch, twin = twins()
    actions = np.arange(16).reshape(2, 8) % 5
    assert_equal(batch.step(actions.astype(kind)), twin.step(actions))


def test_arrays_as_settings_equal_lists():
    as_lists = {"skip_probability": [0.5, 0], "capabilities": [[1, 0, 1, 0.5]] * 2, "ttl": 3}
    as_arrays = {name: np.array(value, np.float32) for name, value in as_lists.items()}
    assert (
        make_env(ENV_ID, **SMALL | as_arrays).config == make_env(ENV_ID, **SMALL | as_lists).config
    )


@pytest.mark.thorough
def test_a_full_grid_is_placed():
    batch = make_batch(ENV_ID, n_predators=76, n_prey=324)
    batch.reset(seed=0)
    assert len(np.unique(batch.positions()[0], axis=0)) == 400


def test_a_layout_may_leave_the_rest_to_chance():
    batch = make_batch(ENV_ID, 200, **SMALL)
    batch.reset(seed=0, options={"layout": {"prey_positions": [(1, 1)]}})
    assert (batch.positions()[:, 2] == 1).all()
    assert len(np.unique(batch.positions()[:, 0], axis=0)) == 8


def test_symbols_pass_through_the_parallel_env():
    env = make_env(ENV_ID, message_size=2, lossless=True, **SMALL)
    env.reset(seed=0)
    observations, *_ = env.step({"predator_0": (0, 1), "predator_1": np.array([0, 0])})
    assert [each[-8:-6].tolist() for each in observations.values()] == [[1, 0], [0, 1]]


@pytest.mark.thorough
def test_a_large_world_is_the_same_on_two_threads():
    large = {"grid_size": 100, "n_predators": 200, "n_prey": 50, "reward_mode": "difference"}
    batch, twin = make_batch(ENV_ID, 2, n_threads=2, **large), twins(**large)[0]
    batch.reset(seed=1)
    for actions in np.random.default_rng(0).integers(5, size=(30, 2, 200)):
        assert_equal(batch.step(actions), twin.step(actions))


@pytest.mark.parametrize("worlds", [slice(2, 3), slice(None, None, -2), slice(0)])
def test_a_slice_picks_the_worlds_to_report_on(worlds):
    batch = make_batch(ENV_ID, 5, n_threads=2)
    batch.reset(seed=0)
    batch.step(np.ones((5, 8)))
    assert_equal(batch.positions(worlds), batch.positions()[worlds])
    assert_equal(batch.heard(worlds), batch.heard()[worlds])
    assert_equal(list(batch.beliefs(worlds)), [each[worlds] for each in batch.beliefs()])


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "awkward",
    [
        read_only,
        np.asfortranarray,
        lambda actions: actions.astype(">i8"),
        lambda actions: actions.repeat(2, 1)[:, ::2],
        lambda actions: np.frombuffer(b" " + actions.tobytes(), int, offset=1).reshape(2, 8),
    ],
    ids=["read-only", "column-major", "big-endian", "strided", "unaligned"],
)
def test_actions_may_lie_in_memory_in_any_way(awkward):
    batch, twin = twins()
    actions = np.arange(16).reshape(2, 8) % 5
    assert_equal(batch.step(actions), twin.step(actions))
    assert_equal(batch.step(awkward(actions.copy())), twin.step(actions))


@pytest.mark.parametrize("worlds", [1, None, [[0, 1]]])
def test_worlds_that_are_no_row_are_refused(worlds):
    batch = twins()[0]
    for report in (batch.positions, batch.beliefs, batch.heard):
        with pytest.raises(TypeError, match="worlds must be a slice"):
            report(worlds)
