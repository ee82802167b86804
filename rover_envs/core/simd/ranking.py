"""Sorting by counting, which takes no branch to mispredict."""

import numpy as np

from rover_envs.core.bitset import ONE, count_bits
from rover_envs.core.jit import Index, jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH


@jit
def _count_before(keys: np.ndarray, start: int, index: Index, may_tie: bool) -> int:
    own, others = keys[np.uint64(index)], lanes.load(keys, start)
    before = lanes.to_bits(others < own)
    if may_tie:
        earlier = (ONE << np.uint64(min(max(index - start, 0), WIDTH))) - ONE
        before |= lanes.to_bits(others == own) & earlier
    return count_bits(before)


@jit
def rank_of(keys: np.ndarray, count: int, index: Index, may_tie: bool) -> int:
    """How many keys are lower than this one, or with `may_tie` equal and earlier.

    After the first `count`, higher keys must fill the rest of the lanes.
    """
    rank, start = _count_before(keys, 0, index, may_tie), WIDTH
    while start < count:
        rank, start = rank + _count_before(keys, start, index, may_tie), start + WIDTH
    return rank
