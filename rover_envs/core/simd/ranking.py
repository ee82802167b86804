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
    own = keys[np.uint64(index)]
    others = lanes.load(keys, start)
    earlier = (ONE << np.uint64(min(max(index - start, 0), WIDTH))) - ONE
    return count_bits(lanes.to_bits(others < own) | lanes.to_bits(others == own) & earlier)


@jit
def rank_of(keys: np.ndarray, index: Index) -> int:
    """How many keys are lower than this one, or equal and earlier."""
    rank = _count_before(keys, 0, index)
    start = WIDTH
    while start < len(keys):
        rank += _count_before(keys, start, index)
        start += WIDTH
    return rank
