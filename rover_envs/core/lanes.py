"""Sixteen numbers handled as one value, so that a rule is written once and runs as SIMD.

In a kernel, `load` gives an LLVM vector that takes the arithmetic and comparison operators and the
functions below. A scalar operand is converted to the vector's type. LLVM maps the vector onto
whatever registers the processor has. In Python the same functions work on numpy arrays.

Unlike a loop left to the auto-vectoriser, lanes keep sums in registers, turn comparisons into bit
masks, and need neither remainder loops nor aliasing checks.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 16
Lanes: TypeAlias = Any


def padded(count: int) -> int:
    """The length of a row that holds `count` values in whole lanes."""
    return -(-count // WIDTH) * WIDTH


def load(row: np.ndarray, start: int) -> Lanes:
    return row[start : start + WIDTH].copy()


def store(row: np.ndarray, start: int, values: Lanes) -> None:
    row[start : start + WIDTH] = values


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


def multiply_add(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """a × b + c, rounded once where the processor can. Nothing else is ever fused."""
    return a * b + c


def to_bits(mask: Lanes) -> np.uint64:
    """Bit i is set where lane i is true."""
    return np.uint64(sum(1 << int(lane) for lane in np.flatnonzero(mask)))


def from_bits(bits: Any) -> Lanes:
    """Lane i is true where bit i is set."""
    return np.array([bool(int(bits) >> lane & 1) for lane in range(WIDTH)])


class _Vector(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(name=f"lanes({dtype})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, WIDTH))


_MASK = _Vector(types.boolean)
_FLOATS = _Vector(types.float32)


def _define(function: Any, arity: int, result: Callable[..., Any], lower: Any) -> None:
    """Teach numba `function`: `result` maps the argument types to its type, or to None."""
    typers = (lambda a: result(a), lambda a, b: result(a, b), lambda a, b, c: result(a, b, c))
    type_callable(function)(lambda context: typers[arity - 1])
    # Operators must not shadow numba's own, so each pattern names one vector.
    is_ours = getattr(function, "__module__", None) == __name__
    for position in [None] if is_ours else range(arity):
        pattern = [_Vector if i == position else types.Any for i in range(arity)]
        lower_builtin(function, *pattern)(lower)
    if not is_ours and arity == 2:
        lower_builtin(function, _Vector, _Vector)(lower)


def _common(*operands: types.Type) -> _Vector | None:
    vectors = {operand for operand in operands if isinstance(operand, _Vector)}
    return vectors.pop() if len(vectors) == 1 else None


def _broadcast(context: Any, builder: Any, value: Any, source: Any, vector: Any) -> Any:
    if source == vector:
        return value
    blank = ir.Constant(context.get_value_type(vector), ir.Undefined)
    scalar = context.cast(builder, value, source, vector.dtype)
    first = builder.insert_element(blank, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _elementwise(function: Any, arity: int, emit: Any, result: _Vector | None = None) -> None:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = _common(*signature.args)
        operands = zip(args, signature.args, strict=True)
        return emit(builder, *(_broadcast(context, builder, *each, vector) for each in operands))

    _define(function, arity, lambda *args: _common(*args) and (result or _common(*args)), lower)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *args: Any) -> Any:
        vector = args[0].type
        full_name = f"llvm.{name}.v{WIDTH}{vector.element.intrinsic_name}"
        kind = ir.FunctionType(vector, [vector] * len(args))
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), args)

    return emit


def _compare(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def _pick(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


def _words(value: int) -> Any:
    return ir.VectorType(ir.IntType(32), WIDTH)([value] * WIDTH)


def _emit_mantissa(builder: Any, values: Any) -> Any:
    fraction = builder.and_(builder.bitcast(values, _words(0).type), _words(2**23 - 1))
    return builder.bitcast(builder.or_(fraction, _words(127 << 23)), values.type)


def _emit_exponent(builder: Any, values: Any) -> Any:
    biased = builder.lshr(builder.bitcast(values, _words(0).type), _words(23))
    return builder.sitofp(builder.sub(biased, _words(127)), values.type)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, int]:
    row_type, start_type = signature.args[:2]
    row = context.make_array(row_type)(context, builder, args[0])
    start = context.cast(builder, args[1], start_type, types.intp)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, start.type(WIDTH - 1))):
            cgutils.do_boundscheck(context, builder, index, builder.extract_value(row.shape, 0))
    pointer = context.get_value_type(_Vector(row_type.dtype)).as_pointer()
    return builder.bitcast(builder.gep(row.data, [start]), pointer), row_type.dtype.bitwidth // 8


def _row_vector(row: Any, start: Any) -> _Vector | None:
    is_row = isinstance(row, types.Array) and row.ndim == 1 and row.layout == "C"
    return _Vector(row.dtype) if is_row and isinstance(row.dtype, types.Float) else None


def _lower_load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address, alignment = _address(context, builder, signature, args)
    return builder.load(address, align=alignment)


def _lower_store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address, alignment = _address(context, builder, signature, args)
    builder.store(args[2], address, align=alignment)
    return context.get_dummy_value()


def _lower_splat(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _broadcast(context, builder, args[0], signature.args[0], _FLOATS)


def _lower_widen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.fpext(args[0], context.get_value_type(signature.return_type))


def _lower_where(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    options = zip(args[1:], signature.args[1:], strict=True)
    vector = signature.return_type
    return builder.select(args[0], *(_broadcast(context, builder, *o, vector) for o in options))


def _lower_to_bits(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.zext(builder.bitcast(args[0], ir.IntType(WIDTH)), ir.IntType(64))


def _lower_from_bits(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    bits = context.cast(builder, args[0], signature.args[0], types.uint64)
    return builder.bitcast(builder.trunc(bits, ir.IntType(WIDTH)), context.get_value_type(_MASK))


_define(load, 2, _row_vector, _lower_load)
_define(store, 3, lambda r, s, v: types.none if _row_vector(r, s) == v else None, _lower_store)
_define(splat, 1, lambda value: _FLOATS, _lower_splat)
_define(widen, 1, lambda values: _Vector(types.float64), _lower_widen)
_define(where, 3, lambda mask, a, b: _common(a, b), _lower_where)
_define(to_bits, 1, lambda mask: types.uint64, _lower_to_bits)
_define(from_bits, 1, lambda bits: _MASK, _lower_from_bits)
_elementwise(operator.add, 2, ir.IRBuilder.fadd)
_elementwise(operator.sub, 2, ir.IRBuilder.fsub)
_elementwise(operator.mul, 2, ir.IRBuilder.fmul)
_elementwise(operator.truediv, 2, ir.IRBuilder.fdiv)
_elementwise(operator.neg, 1, ir.IRBuilder.fneg)
_elementwise(operator.and_, 2, ir.IRBuilder.and_)
_elementwise(operator.invert, 1, ir.IRBuilder.not_)
_elementwise(operator.lt, 2, _compare("<"), _MASK)
_elementwise(operator.gt, 2, _compare(">"), _MASK)
_elementwise(operator.eq, 2, _compare("=="), _MASK)
_elementwise(abs, 1, _llvm("fabs"))
_elementwise(sqrt, 1, _llvm("sqrt"))
_elementwise(floor, 1, _llvm("floor"))
_elementwise(mantissa, 1, _emit_mantissa)
_elementwise(exponent, 1, _emit_exponent)
_elementwise(multiply_add, 3, _llvm("fmuladd"))
_elementwise(minimum, 2, _pick("<"))
_elementwise(maximum, 2, _pick(">"))
