"""One random stream per world: Chris Doty-Humphrey's SFC64, held in a row of four words."""

from collections.abc import Callable, Sequence
from itertools import permutations
from typing import Any, TypeAlias

import numpy as np

from rover_envs.core.jit import jit
from rover_envs.core.state import BATCH, declare
from rover_envs.core.validation import whole_number

STREAM_WORDS = 4
STREAMS = declare(BATCH, f"worlds {STREAM_WORDS}", np.uint64)
_FEW = 8  # up to so many seeds are faster one by one
Seed: TypeAlias = int | np.integer | Sequence[int] | np.ndarray | None


def seed_streams(seed: Seed, n_worlds: int) -> np.ndarray:
    """Streams for `n_worlds` worlds; world w's does not depend on how many there are.

    A sequence gives each world the stream that world 0 has under that world's seed.

    Args:
        seed: One number, one per world, or None for a new one.
        n_worlds: How many streams.

    Returns:
        A row of words per world, which each draw advances.
    """
    if np.ndim(seed) > 0:  # type: ignore[arg-type]
        seeds: Any = seed
        if len(seeds) != n_worlds:
            raise ValueError(f"got {len(seeds)} seeds for {n_worlds} worlds")
        array = np.asarray(seed)
        if n_worlds > _FEW and array.ndim == 1 and array.dtype.kind in "iu" and array.min() >= 0:
            return _seed_sequences(array.astype(np.uint64))
        return np.concatenate([seed_streams(each, 1) for each in seeds])
    entropy = None if seed is None else whole_number("seed", seed, 0)
    words = np.random.SeedSequence(entropy).generate_state(n_worlds * STREAM_WORDS, np.uint64)
    return words.reshape(n_worlds, STREAM_WORDS)


def _seed_sequences(seeds: np.ndarray) -> np.ndarray:
    """What numpy's `SeedSequence` gives for each seed, computed for all of them at once."""

    def hasher(key: int, growth: int) -> Callable[[np.ndarray], np.ndarray]:
        def hashed(words: np.ndarray) -> np.ndarray:
            nonlocal key
            words, key = words ^ np.uint32(key), key * growth % 2**32
            return _folded(words * np.uint32(key))

        return hashed

    mix_in, draw = hasher(0x43B0D7E5, 0x931E8875), hasher(0x8B51F9DD, 0x58F38DED)
    entropy = seeds, seeds >> np.uint64(32), 0 * seeds, 0 * seeds
    pool = [mix_in(words.astype(np.uint32)) for words in entropy]
    for source, target in permutations(range(len(pool)), 2):
        other = mix_in(pool[source]) * np.uint32(0x4973F715)
        pool[target] = _folded(pool[target] * np.uint32(0xCA01F9DD) - other)
    halves = np.stack([draw(words) for words in pool * 2], axis=1)
    return halves.astype("<u4").view("<u8").astype(np.uint64)


def _folded(words: np.ndarray) -> np.ndarray:
    return words ^ (words >> np.uint32(16))


@jit
def random_word_at(key: np.uint64, number: np.uint64) -> np.uint64:
    """Output `number` of the SplitMix64 generator that `key` seeds. It depends on no other draw."""
    word = key + number * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@jit
def as_uniform(word: np.uint64) -> float:
    """A random word as a number in [0, 1)."""
    return np.int64(word >> np.uint64(11)) * 2.0**-53


@jit
def random_word(stream: np.ndarray) -> np.uint64:
    """Draw 64 random bits.

    Args:
        stream: A row of `seed_streams`, which the draw advances.

    Returns:
        The bits, as one number.
    """
    a, b, c, counter = stream[0], stream[1], stream[2], stream[3]
    word = a + b + counter
    stream[0] = b ^ (b >> np.uint64(11))
    stream[1] = c + (c << np.uint64(3))
    stream[2] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + word
    stream[3] = counter + np.uint64(1)
    return word


@jit
def uniform(stream: np.ndarray) -> float:
    """Draw a uniform number.

    Args:
        stream: A row of `seed_streams`, which the draw advances.

    Returns:
        A number in [0, 1).
    """
    return as_uniform(random_word(stream))


@jit
def random_index(stream: np.ndarray, bound: int) -> int:
    """Draw a uniform whole number.

    Args:
        stream: A row of `seed_streams`, which the draw advances.
        bound: How many numbers there are to choose from.

    Returns:
        A number from 0 to `bound` − 1.
    """
    return int(uniform(stream) * bound)
