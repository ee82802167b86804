"""Scenes, objectives, recorded episodes, layouts and rewards of a user's own."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from rover_envs import credit, make_batch, make_env, make_vec
from tests.predator_prey.scenes import EAST, STAY, WEST, scene, step

ENV_ID = "predator_prey_v0"
CROWDED = {"grid_size": 5, "n_predators": 12, "n_prey": 1, "max_cycles": 12}
PAIR = {"n_predators": 2, "n_prey": 1}


def play(batch, n_steps=40):
    """Yields each step, and restarts the worlds that have ended now and then."""
    batch.reset(seed=0)
    rng = np.random.default_rng(0)
    for number in range(n_steps):
        result = batch.step(rng.integers(5, size=(batch.n_worlds, len(batch.agents))))
        yield result
        if number % 5 == 0 or not batch.n_running:
            batch.reset(worlds=(result.terminated | result.truncated)[:, 0])


def test_a_scene_and_the_objectives_by_hand():
    predators = [(5, 6), (5, 4), (6, 5), (3, 5), (10, 1), (12, 1)]
    batch = scene(predators, [(5, 5), (15, 15)], shaping_reward=1, max_cycles=9)
    assert (batch.scene().predator_symbols == -1).all()
    step(batch, STAY, STAY, STAY, EAST, EAST, WEST)
    assert {name: field[0].tolist() for name, field in batch.scene()._asdict().items()} == {
        "predator_positions": [[5, 6], [5, 4], [6, 5], [4, 5], [10, 1], [12, 1]],
        "predator_collided": [False] * 4 + [True] * 2,
        "predator_captures": [1] * 4 + [0] * 2,
        "predator_symbols": [0] * 6,
        "prey_positions": [[-1, -1], [15, 15]],
        "prey_captured": [True, False],
        "step": 1,
        "last_step": 9,
        "prey_headings": [0, 0],
        "predator_active": [True] * 6,
    }
    system, local, difference, available = (field[0] for field in batch.objectives())
    assert (system, available) == pytest.approx((0.98, 2))
    assert local == pytest.approx([0.25] * 4 + [-0.01] * 2)
    assert difference == pytest.approx([1] * 4 + [-0.02] * 2)


@pytest.mark.parametrize("shaping", [0, 0.1])
def test_a_batched_reward_can_be_a_built_in_one(shaping):
    mode = credit.Batched(lambda scene, objectives: objectives.difference)
    own, built_in = (
        make_batch(ENV_ID, 30, reward_mode=each, shaping_reward=shaping, **CROWDED)
        for each in (mode, "difference")
    )
    captures = 0
    for mine, theirs in zip(play(pickle.loads(pickle.dumps(own))), play(built_in), strict=True):
        assert_allclose(mine.rewards, theirs.rewards, atol=1e-12)
        captures += mine.terminated.any()
    assert captures


def eastwards(scene, objectives):
    return scene.predator_positions[..., 0]


EASTWARDS = credit.Batched(eastwards)


def test_a_batched_reward_pays_the_change_and_can_be_named():
    batch = scene([(3, 3)], reward_mode="tests.predator_prey.test_opening:EASTWARDS")
    assert [step(batch, move).rewards.item() for move in (EAST, EAST, STAY, WEST)] == [4, 1, 0, -1]


@pytest.mark.parametrize("result", [np.zeros(3), np.full((1, 1), np.nan)])
def test_a_bad_reward_is_named_and_the_batch_waits_for_a_reset(result):
    batch = scene([(3, 3)], reward_mode=credit.Batched(lambda *_: result))
    with pytest.raises(ValueError, match="reward_mode's result"):
        step(batch)
    with pytest.raises(RuntimeError, match="call reset"):
        step(batch)


def test_a_recorded_episode_holds_every_scene_of_its_own_world():
    batch = make_batch(ENV_ID, 6, record_trajectories=True, **CROWDED)
    batch.max_cycles = 17
    history = [{} for _ in range(6)]
    for _ in play(batch):
        now = batch.scene()
        for world, scenes in enumerate(history):
            scenes[now.step[world]] = [field[world] for field in now]
            episode = batch.episode(world)
            assert len(episode.predator_positions) == now.step[world] + 1
            assert_equal(episode.objectives.local, batch.objectives().local[world])
            for row in range(1, now.step[world] + 1):
                assert_equal([field[row] for field in episode.scenes], scenes[row])
    batch.reset()
    assert_equal(batch.episode(2).prey_positions, batch.scene().prey_positions[2:3])
    with pytest.raises(RuntimeError, match="record_trajectories=True"):
        scene([(1, 1)]).episode()


def test_a_layout_setting_lasts_through_autoresets_and_yields_to_an_option():
    layout = {"predator_positions": [(0, 0), (4, 4)], "prey_positions": np.array([(9, 9)])}
    vec = make_vec(ENV_ID, 3, layout=layout, max_cycles=1, **PAIR)
    vec.reset(seed=0, options={"layout": {"prey_positions": [(2, 2)]}})
    for prey in (2, 9):
        assert vec.scene().predator_positions.tolist() == [[[0, 0], [4, 4]]] * 3
        assert vec.scene().prey_positions.tolist() == [[[prey, prey]]] * 3
        vec.step(np.ones(6)), vec.step(np.ones(6))
    assert make_env(ENV_ID, **json.loads(json.dumps(vars(vec.config)))).config == vec.config


def test_each_world_can_have_a_layout_of_its_own():
    prey = np.arange(1, 7).reshape(3, 1, 2)
    batch = make_batch(ENV_ID, 3, layout={"prey_positions": prey}, **PAIR)
    batch.reset(seed=0)
    assert_equal(batch.scene().prey_positions, prey)
    batch.reset(options={"layout": {"prey_positions": prey + 5}}, worlds=[False, False, True])
    assert batch.scene().prey_positions[:, 0].tolist() == [[1, 2], [3, 4], [10, 11]]
    with pytest.raises(ValueError, match=r"2 animals on the cell \(3, 4\) in world 1"):
        batch.reset(options={"layout": {"predator_positions": [(0, 0), (3, 4)]}})
    with pytest.raises(ValueError, match="prey_positions must have shape"):
        make_batch(ENV_ID, 2, layout={"prey_positions": prey}, **PAIR)


def test_live_beliefs_follow_their_own_batch():
    batch = make_batch(ENV_ID, 6, n_threads=2, **CROWDED)
    batch.reset(seed=1)
    live = batch.live_beliefs()
    batch.reset(seed=2)
    assert_equal(tuple(live), tuple(batch.beliefs()))
    for _ in play(batch):
        pickle.loads(pickle.dumps(batch)).reset()
        assert_equal(tuple(live), tuple(batch.beliefs()))
