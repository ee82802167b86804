"""Sixteen numbers handled as one value, so that a rule is written once and runs as SIMD.

In a kernel, `load` gives an LLVM vector that takes the arithmetic and comparison operators and the
functions below. A scalar operand is converted to the vector's type. LLVM maps the vector onto
whatever registers the processor has. In Python the same functions work on numpy arrays.

Unlike a loop left to the auto-vectoriser, lanes keep sums in registers, turn comparisons into bit
masks, and need neither remainder loops nor aliasing checks.
"""

import operator
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types

from rover_envs.core.simd import lowering
from rover_envs.core.simd.lowering import DOUBLES, FLOATS, MASK, WIDTH, define, elementwise

Lanes: TypeAlias = Any
ALL = np.uint64(2**WIDTH - 1)  # as `to_bits` gives it


def padded(count: int) -> int:
    """The length of a row that holds `count` values in whole lanes."""
    return -(-count // WIDTH) * WIDTH


def load(array: np.ndarray, start: int) -> Lanes:
    """`start` counts through all axes of a C-contiguous array, here and below."""
    return load_first(array, start, WIDTH)


def store(array: np.ndarray, start: int, values: Lanes) -> None:
    store_first(array, start, WIDTH, values)


def load_first(array: np.ndarray, start: int, count: int) -> Lanes:
    """Read only the first `count` lanes, from 1 to `WIDTH`. The others hold 0."""
    values = np.zeros(WIDTH, array.dtype)
    values[:count] = array.reshape(-1)[start : start + count]
    return values


def store_first(array: np.ndarray, start: int, count: int, values: Lanes) -> None:
    array.reshape(-1)[start : start + count] = values[:count]


def store_rows(
    array: np.ndarray, start: int, count: int, pitch: int, columns: tuple[Lanes, ...]
) -> None:
    """Write `count` rows that lie `pitch` apart. Row i holds lane i of each float32 column."""
    for lane in range(count):
        at = start + lane * pitch
        array.reshape(-1)[at : at + len(columns)] = [column[lane] for column in columns]


def prefetch(array: np.ndarray, start: int) -> None:
    """Ask for the memory that a later `load` will read, without waiting for it."""


def splat(value: Any) -> Lanes:
    """`value` as float32 in every lane."""
    return np.full(WIDTH, value, np.float32)


def widen(values: Lanes) -> Lanes:
    return values.astype(np.float64)


def where(mask: Lanes, if_true: Lanes, if_false: Lanes) -> Lanes:
    return np.where(mask, if_true, if_false)


def minimum(a: Lanes, b: Lanes) -> Lanes:
    """The smaller of the two, or `b` where `a` is NaN."""
    return np.where(a < b, a, b)


def maximum(a: Lanes, b: Lanes) -> Lanes:
    return np.where(a > b, a, b)


def sqrt(values: Lanes) -> Lanes:
    return np.sqrt(values)


def floor(values: Lanes) -> Lanes:
    return np.floor(values)


def mantissa(values: Lanes) -> Lanes:
    """m in [1, 2) such that a positive float32 is m × 2^e."""
    return np.frexp(values)[0] * 2


def exponent(values: Lanes) -> Lanes:
    """The e of `mantissa`."""
    return (np.frexp(values)[1] - 1).astype(np.float32)


def power_of_two(whole: Lanes) -> Lanes:
    """For whole numbers from −126 to 127, as float32."""
    return np.exp2(whole)


def multiply_add(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """a × b + c, rounded once where the processor can. Nothing else is ever fused."""
    return a * b + c


def to_bits(mask: Lanes) -> np.uint64:
    """Bit i is set where lane i is true."""
    return np.uint64(sum(1 << int(lane) for lane in np.flatnonzero(mask)))


def from_bits(bits: Any) -> Lanes:
    """Lane i is true where bit i is set."""
    return np.array([bool(int(bits) >> lane & 1) for lane in range(WIDTH)])


define(load, lowering.loaded_type, lowering.load)
define(store, lowering.stored_type, lowering.store)
define(load_first, lowering.loaded_type, lowering.load_first)
define(store_first, lowering.stored_type, lowering.store_first)
define(store_rows, lowering.rows_type, lowering.store_rows)
define(prefetch, lambda array, start: types.none, lowering.prefetch)
define(splat, lambda value: FLOATS, lowering.splat)
define(widen, lambda values: DOUBLES, lowering.widen)
define(where, lambda mask, a, b: lowering.common(a, b), lowering.where)
define(to_bits, lambda mask: types.uint64, lowering.to_bits)
define(from_bits, lambda bits: MASK, lowering.from_bits)
elementwise(operator.add, ir.IRBuilder.fadd)
elementwise(operator.sub, ir.IRBuilder.fsub)
elementwise(operator.mul, ir.IRBuilder.fmul)
elementwise(operator.truediv, ir.IRBuilder.fdiv)
elementwise(operator.neg, ir.IRBuilder.fneg)
elementwise(operator.and_, ir.IRBuilder.and_)
elementwise(operator.or_, ir.IRBuilder.or_)
elementwise(operator.invert, ir.IRBuilder.not_)
elementwise(operator.lt, lowering.compare("<"), MASK)
elementwise(operator.gt, lowering.compare(">"), MASK)
elementwise(operator.eq, lowering.compare("=="), MASK)
elementwise(abs, lowering.intrinsic("fabs"))
elementwise(sqrt, lowering.intrinsic("sqrt"))
elementwise(floor, lowering.intrinsic("floor"))
elementwise(mantissa, lowering.mantissa)
elementwise(exponent, lowering.exponent)
elementwise(power_of_two, lowering.power_of_two)
elementwise(multiply_add, lowering.intrinsic("fmuladd"))
elementwise(minimum, lowering.pick("<"))
elementwise(maximum, lowering.pick(">"))
