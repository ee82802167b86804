"""Mutation noise, drawn in compiled code from one stream per run."""

import math
from collections.abc import Sequence

import numpy as np

from rover_envs.toolkit import jit, random_word, seed_streams

_f32 = np.float32
CAUCHY_SCALE, CAUCHY_LIMIT = _f32(0.5), _f32(10)


def streams_from(generators: Sequence[np.random.Generator]) -> np.ndarray:
    """A stream for compiled code from each generator, as rows."""
    return seed_streams([int(each.integers(2**63)) for each in generators], len(generators))


@jit
def fill_bits(stream: np.ndarray, out: np.ndarray) -> None:
    """Fill a uint32 array of even length with random bits."""
    for pair in range(len(out) // 2):
        word = random_word(stream)
        out[2 * pair], out[2 * pair + 1] = word & np.uint64(2**32 - 1), word >> np.uint64(32)


@jit
def clipped_cauchy(bits: np.integer) -> np.floating:
    """Cauchy(0, 0.5) clipped to ±10, from 32 random bits.

    The tangent is a Padé approximant, which vectorises, and is within 1e-5 of its true value.
    """
    x = min(max(_f32(np.int32(bits)) * _f32(math.pi / 2**32), _f32(-1.55)), _f32(1.55))
    square = x * x
    above = _f32(135135) + square * (_f32(-17325) + square * (_f32(378) - square))
    below = _f32(135135) + square * (_f32(-62370) + square * (_f32(3150) - _f32(28) * square))
    return min(max(CAUCHY_SCALE * x * above / below, -CAUCHY_LIMIT), CAUCHY_LIMIT)
