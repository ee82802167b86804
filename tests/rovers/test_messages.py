"""Announced headings and signals."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from rover_envs import make_batch, make_env
from tests.playing import random_actions
from tests.reference import rovers_messages as reference

CLASSIC = "rover_classic_v0"


def heard_in(batch, observations):
    is_heard = [name.startswith(("heading_", "signal_")) for name in batch.observation_names]
    return observations[..., is_heard]


@pytest.mark.parametrize(
    "settings",
    [
        {"announce_headings": True},
        {"signal_size": 1, "comm_range": 9, "n_rovers": 5, "observe_time": True},
        {"signal_size": 4, "announce_headings": True, "n_rovers": 19, "failure_fraction": 0.4},
        {"signal_size": 3, "actions": "discrete", "comm_range": 12},
        {"signal_size": 2, "announce_headings": True, "frame": "world", "n_sectors": 5},
        {"announce_headings": True, "sectors": "edged", "comm_range": 15},
    ],
)
def test_what_is_heard_is_the_references(settings):
    batch = make_batch(CLASSIC, 3, start_fraction=0.7, max_cycles=6, n_threads=2, **settings)
    observations, latest = batch.reset(seed=2)[0], [[None] * len(batch.agents)] * 3
    for actions in random_actions(batch, 6):
        scene = batch.scene()
        for world in range(3):
            headings = [math.atan2(y, x) for x, y in scene.rover_directions[world]]
            fields = scene.rover_positions[world].tolist(), headings, scene.rover_active[world]
            rovers = list(zip(*fields, latest[world], strict=True))
            expected = [reference.hear(batch.config, rovers, me) for me in range(len(rovers))]
            assert_allclose(heard_in(batch, observations[world]), expected, atol=1e-5)
        latest = actions * 1.5 if actions.dtype.kind == "f" else actions
        observations = batch.step(latest).observations
        assert all(each in batch.observation_space for each in observations[0])
    assert heard_in(batch, observations).any()


def test_by_hand_and_nothing_from_the_range_or_beyond():
    env = make_env(CLASSIC, n_rovers=4, signal_size=1, announce_headings=True, comm_range=5)
    layout = {
        "rover_positions": [(10, 10), (12, 10), (14, 10), (10, 15)],
        "rover_headings": [0, math.pi / 2, 0, 0],
    }
    env.reset(seed=0, options={"layout": layout})
    signals = 0.9, 0.2, 3.0, 0.7
    observations, *_ = env.step({f"rover_{i}": (0, 0, each) for i, each in enumerate(signals)})
    first, last = (
        dict(zip(env.observation_names, observations[f"rover_{i}"], strict=True)) for i in (0, 3)
    )
    heard = {
        name: value for name, value in first.items() if name.startswith(("head", "sig")) and value
    }
    assert heard == approx(
        {"heading_forward_front": 0.5, "heading_left_front": 0.5, "signal_0_front": 0.6}
    )
    assert not any(value for name, value in last.items() if name.startswith(("head", "sig")))


@pytest.mark.parametrize("loss", [0, 0.3, 1])
def test_each_transmission_is_lost_by_itself_at_the_set_rate(loss):
    settings = {"n_rovers": 3, "signal_size": 3, "loss_probability": loss}
    batch = make_batch(CLASSIC, 200, **settings)
    batch.reset(seed=0)
    actions = np.broadcast_to(np.c_[np.zeros((3, 2)), np.eye(3)], (200, 3, 5))  # each its own part
    steps = np.array([batch.step(actions).observations for _ in range(40)])
    arrived = (
        heard_in(batch, steps).reshape(40, 200, 3, 3, 4).any(axis=4)[..., ~np.eye(3, dtype=bool)]
    )
    assert arrived.mean(axis=(0, 1)) == approx(1 - loss, abs=0.02)  # four standard errors
    if 0 < loss < 1:
        links = np.concatenate([arrived[1:], arrived[:-1]], axis=2).reshape(-1, 12)
        assert_allclose(np.corrcoef(links.T), np.eye(12), atol=0.05)


def test_the_channel_changes_no_path_or_score_and_a_world_keeps_what_it_heard():
    quiet = make_batch(CLASSIC, 2, start_fraction=1)
    loud = make_batch(CLASSIC, 2, start_fraction=1, signal_size=2, loss_probability=0.5)
    quiet.reset(seed=3), loud.reset(seed=3)
    for actions in random_actions(loud, 10):
        expected, step = quiet.step(actions[..., :2]), loud.step(actions)
        assert_array_equal(step.observations[..., :8], expected.observations)
        assert_array_equal(step.rewards, expected.rewards)
    observations, _ = loud.reset(worlds=[True, False])
    assert_array_equal(observations[1], step.observations[1])
    assert not heard_in(loud, observations[0]).any()


@pytest.mark.parametrize(
    ("kind", "action", "message"),
    [
        ("continuous", (0, 0, 0, np.nan), "rover_1 is NaN"),
        ("discrete", (0, 2), "rover_1 must be a whole number from 0 to 8, then one from 0 to 1"),
        ("discrete", (9, 0), "rover_1 must be"),
        ("discrete", (0, 0.5), "rover_1 must be"),
    ],
)
def test_a_bad_signal_is_named(kind, action, message):
    env = make_env(CLASSIC, n_rovers=2, signal_size=2, actions=kind)
    env.reset(seed=0)
    with pytest.raises(ValueError, match=message):
        env.step({"rover_0": [0] * len(action), "rover_1": action})


def test_a_range_without_a_channel_is_refused():
    with pytest.raises(ValueError, match="'comm_range' does not apply"):
        make_env(CLASSIC, comm_range=3)
