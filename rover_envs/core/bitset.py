"""Sets of agents as rows of 64-bit words, which every rule walks in the same way:

for word in range(len(row)):
    members = row[word]
    while members:
        agent, members = pop(members, word)
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from rover_envs.core.jit import Index, jit

WORD_BITS = 64
ONE = np.uint64(1)
EMPTY = np.uint64(0)


def words_for(count: int) -> int:
    return -(-count // WORD_BITS)


def as_bitsets(marks: np.ndarray) -> np.ndarray:
    """From booleans of (sets, agents) to (sets, words)."""
    octets = np.zeros((len(marks), 8 * words_for(marks.shape[1])), np.uint8)
    octets[:, : -(-marks.shape[1] // 8)] = np.packbits(marks, axis=1, bitorder="little")
    return octets.view("<u8").astype(np.uint64)


def lowest_bit(word: np.uint64) -> int:
    """The position of the lowest set bit of a word that is not empty."""
    return (int(word) & -int(word)).bit_length() - 1


def count_bits(word: np.uint64) -> int:
    return int(word).bit_count()


@jit
def word_of(agent: Index) -> int:
    return agent >> 6


@jit
def bit_of(agent: Index) -> np.uint64:
    return ONE << np.uint64(agent & (WORD_BITS - 1))


@jit
def pop(members: np.uint64, word: int) -> tuple[int, np.uint64]:
    """The first agent in one word of a set, and the word without it."""
    return word * WORD_BITS + lowest_bit(members), members & (members - ONE)


@jit
def lane_bits(word: np.uint64, start: int) -> np.uint64:
    """Of the word that holds agent `start`, the bits of it and the next fifteen."""
    return word >> np.uint64(start & (WORD_BITS - 1)) & np.uint64(0xFFFF)


@jit
def count_members(members: np.ndarray) -> int:
    count = count_bits(members[0])
    for word in range(1, len(members)):
        count += count_bits(members[word])
    return count


@jit
def add_member(members: np.ndarray, agent: Index) -> None:
    members[word_of(np.int64(agent))] |= bit_of(np.int64(agent))


@jit
def is_member(members: np.ndarray, agent: Index) -> bool:
    return members[word_of(np.int64(agent))] & bit_of(np.int64(agent)) != EMPTY


@jit
def list_members(members: np.ndarray, agents: np.ndarray) -> int:
    """Turn words of bits into agents' numbers; count them."""
    count = 0
    for word in range(len(members)):
        bits = members[word]
        while bits:
            agents[np.uint64(count)], bits = pop(bits, word)
            count += 1
    return count


@type_callable(lowest_bit)
@type_callable(count_bits)
def _word_to_index(context: Any) -> Any:
    return lambda word: types.int64 if word == types.uint64 else None


@lower_builtin(lowest_bit, types.uint64)
def _lower_lowest_bit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.cttz(args[0], ir.IntType(1)(0))


@lower_builtin(count_bits, types.uint64)
def _lower_count_bits(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.ctpop(args[0])
