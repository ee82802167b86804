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

from rover_envs.core.jit import jit

WORD_BITS = 64
ONE = np.uint64(1)
EMPTY = np.uint64(0)


def words_for(count: int) -> int:
    return -(-count // WORD_BITS)


def lowest_bit(word: np.uint64) -> int:
    """The position of the lowest set bit of a word that is not empty."""
    return (int(word) & -int(word)).bit_length() - 1


def count_bits(word: np.uint64) -> int:
    return int(word).bit_count()


@jit
def word_of(agent: int) -> int:
    return agent >> 6


@jit
def bit_of(agent: int) -> np.uint64:
    return ONE << np.uint64(agent & (WORD_BITS - 1))


@jit
def pop(members: np.uint64, word: int) -> tuple[int, np.uint64]:
    """The first agent in one word of a set, and the word without it."""
    return word * WORD_BITS + lowest_bit(members), members & (members - ONE)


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
