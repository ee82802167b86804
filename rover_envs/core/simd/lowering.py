"""Teaches numba a vector type, and turns operations on it into LLVM. `lanes` is the interface."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from rover_envs.core.numba_support import cgutils

WIDTH = 16
_INT32 = ir.IntType(32)
_INDEX = cgutils.intp_t
_WORDS = ir.VectorType(_INT32, WIDTH)


class Vector(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(name=f"lanes({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, WIDTH))


MASK, FLOATS, DOUBLES = map(Vector, (types.boolean, types.float32, types.float64))


def define(function: Any, result: Callable[..., Any], lower: Any) -> None:
    """Teach numba `function`: `result` maps the argument types to its type, or to None."""
    typer = wraps(function)(lambda *kinds: result(*kinds))  # numba reads its parameters
    type_callable(function)(lambda context: typer)
    arity = len(inspect.signature(function).parameters)
    if function.__module__.startswith(__package__):
        lower_builtin(function, *[types.Any] * arity)(lower)
    else:  # an operator must not shadow numba's own, so each pattern names a vector
        pairs = [(Vector, types.Any), (types.Any, Vector), (Vector, Vector)]
        for pattern in [(Vector,)] if arity == 1 else pairs:
            lower_builtin(function, *pattern)(lower)


def common(*operands: types.Type) -> Vector | None:
    vectors = {operand for operand in operands if isinstance(operand, Vector)}
    return vectors.pop() if len(vectors) == 1 else None


def _in_every_lane(builder: Any, scalar: Any) -> Any:
    blank = ir.VectorType(scalar.type, WIDTH)(ir.Undefined)
    first = builder.insert_element(blank, scalar, _INT32(0))
    return builder.shuffle_vector(first, blank, _WORDS(None))


def _broadcast(context: Any, builder: Any, value: Any, source: Any, vector: Any) -> Any:
    if source == vector:
        return value
    return _in_every_lane(builder, context.cast(builder, value, source, vector.dtype))


def elementwise(function: Any, emit: Any, result: Vector | None = None) -> None:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = common(*signature.args)
        operands = zip(args, signature.args, strict=True)
        return emit(builder, *(_broadcast(context, builder, *each, vector) for each in operands))

    define(function, lambda *args: common(*args) and (result or common(*args)), lower)


def _call(builder: Any, name: str, vector: Any, result: Any, *args: Any) -> Any:
    """Call the LLVM intrinsic whose `name` has {} where the vector's type goes."""
    full_name = "llvm." + name.format(f"v{WIDTH}{vector.element.intrinsic_name}")
    kind = ir.FunctionType(result, [each.type for each in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), args)


def intrinsic(name: str) -> Callable[..., Any]:
    return lambda builder, *args: _call(builder, name + ".{}", args[0].type, args[0].type, *args)


def compare(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def pick(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


def mantissa(builder: Any, values: Any) -> Any:
    fraction = builder.and_(builder.bitcast(values, _WORDS), _WORDS(2**23 - 1))
    return builder.bitcast(builder.or_(fraction, _WORDS(127 << 23)), values.type)


def exponent(builder: Any, values: Any) -> Any:
    biased = builder.lshr(builder.bitcast(values, _WORDS), _WORDS(23))
    return builder.sitofp(builder.sub(biased, _WORDS(127)), values.type)


def power_of_two(builder: Any, whole: Any) -> Any:
    biased = builder.add(builder.fptosi(whole, _WORDS), _WORDS(127))
    return builder.bitcast(builder.shl(biased, _WORDS(23)), whole.type)


def loaded_type(array: Any, *place: Any) -> Vector | None:
    is_flat = isinstance(array, types.Array) and array.layout == "C"
    return Vector(array.dtype) if is_flat and isinstance(array.dtype, types.Float) else None


def stored_type(array: Any, *rest: Any) -> Any:
    return types.none if loaded_type(array) == rest[-1] else None


def rows_type(array: Any, start: Any, count: Any, pitch: Any, columns: Any) -> Any:
    return types.none if {loaded_type(array), *columns} == {FLOATS} else None


def _indices(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    return [context.cast(builder, *each, types.intp) for each in zip(values, kinds, strict=True)]


def _address(context: Any, builder: Any, array_type: Any, array: Any, run: Any) -> tuple[Any, int]:
    """Where a run of (start, count) numbers begins, as a pointer to a vector, and its alignment."""
    start, count = run
    parts = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, builder.sub(count, _INDEX(1)))):
            cgutils.do_boundscheck(context, builder, index, parts.nitems)
    pointer = context.get_value_type(Vector(array_type.dtype)).as_pointer()
    address = builder.bitcast(builder.gep(parts.data, [start]), pointer)
    return address, array_type.dtype.bitwidth // 8


def _place(context: Any, builder: Any, kinds: Any, args: Any) -> tuple[Any, int, Any]:
    """From (array, start) or (array, start, count): the address, its alignment and the count."""
    run = [*_indices(context, builder, kinds[1:], args[1:]), _INDEX(WIDTH)][:2]
    return *_address(context, builder, kinds[0], args[0], run), run[1]


def _first_lanes(builder: Any, count: Any) -> Any:
    return _as_mask(builder, builder.sub(builder.shl(_INDEX(1), count), _INDEX(1)))


def _as_mask(builder: Any, bits: Any) -> Any:
    """A cast would be simpler, but without AVX-512 LLVM would do it one lane at a time."""
    own_bit = _WORDS([1 << lane for lane in range(WIDTH)])
    tested = builder.and_(_in_every_lane(builder, builder.trunc(bits, _INT32)), own_bit)
    return builder.icmp_signed("==", tested, own_bit)


def load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address, alignment, _ = _place(context, builder, signature.args, args)
    return builder.load(address, align=alignment)


def store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address, alignment, _ = _place(context, builder, signature.args[:-1], args[:-1])
    builder.store(args[-1], address, align=alignment)
    return context.get_dummy_value()


def load_first(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address, alignment, count = _place(context, builder, signature.args, args)
    vector = context.get_value_type(signature.return_type)
    operands = address, _INT32(alignment), _first_lanes(builder, count), vector(None)
    return _call(builder, "masked.load.{}.p0", vector, vector, *operands)


def store_first(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address, alignment, count = _place(context, builder, signature.args[:-1], args[:-1])
    values = args[-1]
    with builder.if_else(builder.icmp_signed("==", count, _INDEX(WIDTH))) as (whole, part):
        with whole:
            builder.store(values, address, align=alignment)
        with part:
            _store_in_pieces(builder, values, address, alignment, count)
    return context.get_dummy_value()


def _store_in_pieces(builder: Any, values: Any, address: Any, alignment: int, count: Any) -> None:
    """Eight, four, two and one lanes, as the bits of `count` say. Masked stores can be slow."""
    element = values.type.element
    rows = cgutils.alloca_once_value(builder, values), address
    for size in (8, 4, 2, 1):
        with builder.if_then(cgutils.as_bool_bit(builder, builder.and_(count, _INDEX(size)))):
            start = builder.and_(count, _INDEX(-2 * size))
            piece = ir.VectorType(element, size)
            firsts = (
                builder.gep(builder.bitcast(row, element.as_pointer()), [start]) for row in rows
            )
            source, target = (builder.bitcast(first, piece.as_pointer()) for first in firsts)
            builder.store(builder.load(source, align=alignment), target, align=alignment)


def store_rows(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    start, count, pitch = _indices(context, builder, signature.args[1:-1], args[1:-1])
    length = len(signature.args[-1])
    order = [column * WIDTH + lane for lane in range(WIDTH) for column in range(length)]
    table, row = (ir.VectorType(ir.FloatType(), size) for size in (len(order), length))
    slot = cgutils.alloca_once_value(builder, args[-1])
    columns = builder.load(builder.bitcast(slot, table.as_pointer()), align=4)
    rows = builder.shuffle_vector(columns, columns, ir.VectorType(_INT32, len(order))(order))
    rows = builder.bitcast(cgutils.alloca_once_value(builder, rows), row.element.as_pointer())
    with cgutils.for_range(builder, count) as loop:
        source = builder.gep(rows, [builder.mul(loop.index, _INDEX(length))])
        run = builder.add(start, builder.mul(pitch, loop.index)), _INDEX(length)
        target, alignment = _address(context, builder, signature.args[0], args[0], run)
        values = builder.load(builder.bitcast(source, row.as_pointer()), align=alignment)
        builder.store(values, builder.bitcast(target, row.as_pointer()), align=alignment)
    return context.get_dummy_value()


def prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = builder.bitcast(_place(context, builder, signature.args, args)[0], cgutils.voidptr_t)
    operands = address, _INT32(0), _INT32(3), _INT32(1)  # to read, into every level, as data
    _call(builder, "prefetch.p0", _WORDS, ir.VoidType(), *operands)
    return context.get_dummy_value()


def splat(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _broadcast(context, builder, args[0], signature.args[0], FLOATS)


def widen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.fpext(args[0], context.get_value_type(DOUBLES))


def where(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    options = zip(args[1:], signature.args[1:], strict=True)
    vector = signature.return_type
    return builder.select(args[0], *(_broadcast(context, builder, *o, vector) for o in options))


def to_bits(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.zext(builder.bitcast(args[0], ir.IntType(WIDTH)), ir.IntType(64))


def from_bits(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _as_mask(builder, context.cast(builder, args[0], signature.args[0], types.uint64))
