"""Sorting by counting, which takes no branch to mispredict."""

import numpy as np

from rover_envs.core.bitset import ONE, count_bits
from rover_envs.core.jit import Index, jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH


@jit
def rank_of(keys: np.ndarray, index: Index) -> int:
    """How many keys are lower than this one, or equal and earlier. `keys` fills whole lanes."""
    own, rank = keys[np.uint64(index)], 0
    for start in range(0, len(keys), WIDTH):
        others = lanes.load(keys, start)
        earlier = (ONE << np.uint64(min(max(index - start, 0), WIDTH))) - ONE
        rank += count_bits(lanes.to_bits(others < own) | lanes.to_bits(others == own) & earlier)
    return rank
