"""Sets of rovers: as words with a bit per rover, and as lists."""

import numpy as np

from rover_envs.core.bitset import EMPTY, ONE, bit_of, count_bits, pop, word_of
from rover_envs.core.jit import jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH


@jit
def count_members(members: np.ndarray) -> int:
    count = count_bits(members[0])
    for word in range(1, len(members)):
        count += count_bits(members[word])
    return count


@jit
def add_member(members: np.ndarray, rover: int) -> None:
    members[word_of(rover)] |= bit_of(rover)


@jit
def is_member(members: np.ndarray, rover: int) -> bool:
    return members[word_of(rover)] & bit_of(rover) != EMPTY


@jit
def list_members(members: np.ndarray, rovers: np.ndarray) -> int:
    """Turn words of bits into rover numbers; count them."""
    count = 0
    for word in range(len(members)):
        bits = members[word]
        while bits:
            rovers[np.uint64(count)], bits = pop(bits, word)
            count += 1
    return count


@jit
def rank_of(distances: np.ndarray, rover: int) -> int:
    """How many rovers are nearer, or as near with a lower number. Counting takes no branch."""
    own, rank = distances[rover], 0
    for start in range(0, len(distances), WIDTH):
        others = lanes.load(distances, start)
        earlier = (ONE << np.uint64(min(max(rover - start, 0), WIDTH))) - ONE
        rank += count_bits(lanes.to_bits(others < own) | lanes.to_bits(others == own) & earlier)
    return rank


@jit
def insert_ranked(
    rovers: np.ndarray, distances: np.ndarray, count: int, rover: int, distance: float
) -> None:
    """Add a rover to `count` others that are in order of distance."""
    rank = count
    while rank > 0 and distances[rank - 1] > distance:
        rovers[rank], distances[rank] = rovers[rank - 1], distances[rank - 1]
        rank -= 1
    rovers[rank], distances[rank] = rover, distance
