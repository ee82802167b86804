"""Sorting by counting, which takes no branch to mispredict.

After the keys in use, higher ones must fill the rest of the lanes.
"""

import numpy as np

from rover_envs.core.bitset import ONE, count_bits
from rover_envs.core.jit import Index, jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH


@jit
def _count_before(keys: np.ndarray, start: int, index: Index) -> int:
    own, others = keys[np.uint64(index)], lanes.load(keys, start)
    earlier = (ONE << np.uint64(min(max(index - start, 0), WIDTH))) - ONE
    return count_bits(lanes.to_bits(others < own) | lanes.to_bits(others == own) & earlier)


@jit
def rank_of(keys: np.ndarray, index: Index) -> int:
    """How many keys are lower than this one, or equal and earlier."""
    rank, start = _count_before(keys, 0, index), WIDTH
    while start < len(keys):
        rank, start = rank + _count_before(keys, start, index), start + WIDTH
    return rank


@jit
def sort_distinct(keys: np.ndarray, count: int, places: np.ndarray, out: np.ndarray) -> None:
    """Sort the first `count` keys into `out`, a key to a lane. `places` is room for as many."""
    zero, one = lanes.splat(np.float32(0)), lanes.splat(np.float32(1))
    for start in range(0, count, WIDTH):
        own, lower = lanes.load(keys, start), zero
        for other in range(np.uint64(count)):
            lower = lower + lanes.where(lanes.splat(keys[other]) < own, one, zero)
        lanes.store(places, start, lower)
    for index in range(np.uint64(count)):
        out[np.uint32(np.int32(places[index]))] = keys[index]
