"""One random stream per world: Chris Doty-Humphrey's SFC64, held in a row of four words."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from rover_envs.core.jit import jit
from rover_envs.core.validation import whole_number

STREAM_WORDS = 4
Seed: TypeAlias = int | np.integer | Sequence[int] | np.ndarray | None


def seed_streams(seed: Seed, n_worlds: int) -> np.ndarray:
    """Streams for `n_worlds` worlds; world w's does not depend on how many there are.

    A sequence gives each world the stream that world 0 has under that world's seed.
    """
    if np.ndim(seed) > 0:  # type: ignore[arg-type]
        seeds = list(seed)  # type: ignore[arg-type]
        if len(seeds) != n_worlds:
            raise ValueError(f"got {len(seeds)} seeds for {n_worlds} worlds")
        return np.concatenate([seed_streams(each, 1) for each in seeds])
    entropy = None if seed is None else whole_number("seed", seed, 0)
    words = np.random.SeedSequence(entropy).generate_state(n_worlds * STREAM_WORDS, np.uint64)
    return words.reshape(n_worlds, STREAM_WORDS)


@jit
def random_word(stream: np.ndarray) -> np.uint64:
    a, b, c, counter = stream[0], stream[1], stream[2], stream[3]
    word = a + b + counter
    stream[0] = b ^ (b >> np.uint64(11))
    stream[1] = c + (c << np.uint64(3))
    stream[2] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + word
    stream[3] = counter + np.uint64(1)
    return word


@jit
def uniform(stream: np.ndarray) -> float:
    """A number in [0, 1)."""
    return np.int64(random_word(stream) >> np.uint64(11)) * 2.0**-53


@jit
def random_index(stream: np.ndarray, bound: int) -> int:
    """A whole number from 0 to `bound` − 1."""
    return int(uniform(stream) * bound)
