"""Sets of agents as 64-bit words. Each function is one instruction in a kernel."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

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
