"""The docs' recipe for JAX, and its arrays as actions."""

import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from rover_envs import make_batch
from tests.snippets import DOCS, run_page

pytestmark = pytest.mark.trainers


def test_the_jitted_loop_plays_what_a_plain_one_does():
    page, twin = run_page(DOCS / "trainers.md"), make_batch("rover_classic_v0", 256)
    twin.reset(seed=0)
    for actions, rewards in zip(page["actions"], page["rewards"], strict=True):
        step = twin.step(np.asarray(actions))
        assert_array_equal(rewards, step.rewards.astype(np.float32))
        if not twin.n_running:
            twin.reset()
    assert_array_equal(page["observations"], step.observations)
    assert page["rewards"].any() and np.flatnonzero(page["ended"][:, 0, 0]).tolist() == [39, 79]


def test_bfloat16_acts_as_float32_does():
    batch, twin = make_batch("rover_classic_v0"), make_batch("rover_classic_v0")
    batch.reset(seed=0), twin.reset(seed=0)
    actions = jnp.linspace(-1, 1, 24, dtype=jnp.bfloat16).reshape(1, 12, 2)
    assert_equal(tuple(batch.step(actions)), tuple(twin.step(np.array(actions, np.float32))))
