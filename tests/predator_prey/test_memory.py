"""`memory_steps` is checked against a plain stack of the observations of a hunt without it."""

from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rover_envs import PredatorPreyId, make_batch, uniform_actions
from tests.sampling import sampled


@pytest.mark.parametrize(
    "env_id", sampled(get_args(PredatorPreyId), "predator_prey_v1", "wolfpack_v0")
)
def test_each_step_is_followed_by_the_moves_and_observations_before_it(env_id):
    settings = {"max_cycles": 70, "extras": ["active"]}
    plain = make_batch(env_id, 3, **settings)
    batch = make_batch(env_id, 3, memory_steps=2, reuse_buffers=True, **settings)
    moves = np.eye(plain.action_space.n)
    no_move = np.zeros((3, len(plain.agents), len(moves)))

    def fresh(seen):
        return np.concatenate([seen, no_move, seen, no_move, seen], axis=2)

    seen, info = plain.reset(seed=0)
    expected, was_there = fresh(seen), info["active"]
    assert_array_equal(batch.reset(seed=0)[0], expected)
    running = np.ones(3, bool)
    for _, actions in zip(range(70), uniform_actions(plain, 0), strict=False):
        seen, _, terminated, truncated, info = plain.step(actions)
        kept = expected[..., : -len(moves) - seen.shape[2]]
        stacked = np.concatenate([seen, moves[actions], kept], axis=2)
        stacked = np.where((was_there & info["active"])[..., None], stacked, fresh(seen))
        expected = np.where(running[:, None, None], stacked, expected)
        assert_array_equal(batch.step(actions).observations, expected)
        running, was_there = ~(terminated | truncated)[:, 0], info["active"]
        if not plain.n_running:
            break

    again = [True, False, False]
    expected[0] = fresh(plain.reset(worlds=again)[0])[0]
    assert_array_equal(batch.reset(worlds=again)[0], expected)
    other = make_batch(env_id, 2, memory_steps=2, **settings)
    assert_array_equal(other.restore(batch.snapshot()[1:])[0], expected[1:])


def test_the_names_and_the_space_follow_and_features_come_last():
    features = {"seven": lambda scene: np.full(scene.predator_positions.shape[:2], 7)}
    batch = make_batch("predator_prey_v1", memory_steps=1, features=features)
    batch.reset(seed=0)
    observation = batch.step(np.full((1, 8), 3)).observations[0, 0]
    named = dict(zip(batch.observation_names, observation, strict=True))
    assert [named[f"move_{move}_1_ago"] for move in range(5)] == [0, 0, 0, 1, 0]
    assert observation[-1] == named["seven"] == 7 and observation in batch.observation_space
