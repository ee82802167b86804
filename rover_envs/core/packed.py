"""State that kernels reach through one pointer.

numba passes a named tuple by value: every call takes each of its arrays apart, and every helper is
compiled with hundreds of arguments. A `Packed` tuple is laid out in memory once. A kernel reads its
fields by name as ever, and only where it uses them.
"""

import sys
from functools import cached_property
from itertools import accumulate
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

from rover_envs.core.numba_support import AttributeTemplate, as_dtype, cgutils, compiler_is_off

Fields = TypeVar("Fields", bound=tuple[Any, ...])
_WORD = ir.IntType(64)


class _PackedType(types.Type):
    def __init__(self, title: str, fields: dict[str, tuple[int, types.Type]]) -> None:
        self.fields = fields  # each one's first word, and its type
        listed = ", ".join(f"{name}: {kind}" for name, (_, kind) in fields.items())
        super().__init__(name=f"{title}({listed})")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.name.partition("(")[0], ()


class Packed(int):
    """The address of a laid-out named tuple of numbers, arrays and further named tuples."""

    fields: tuple[Any, ...]
    memory: np.ndarray

    @cached_property
    def numba_type(self) -> types.Type:
        return _type_of(self.fields)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("an address cannot be copied: pack the copied arrays again")


def pack(fields: Fields) -> Fields:
    """Lay out a kernel's argument once, so that each call passes a single pointer.

    Args:
        fields: A named tuple of numbers, contiguous writable arrays and further such tuples.

    Returns:
        What a kernel takes in its place. From Python, keep reading `fields` itself.
    """
    if compiler_is_off():
        return fields
    memory = np.array(_words(fields), np.uint64)
    packed: Any = Packed(memory.ctypes.data)
    packed.fields, packed.memory = fields, memory
    return packed


def _words(value: Any) -> list[int]:
    if isinstance(value, tuple):
        return [word for field in value for word in _words(field)]
    if type(value) is int:  # the most common number, for which numpy is a slow detour
        return [value % 2**64]
    if not isinstance(value, np.ndarray):
        return [int.from_bytes(np.array(value).tobytes().ljust(8, b"\0"), sys.byteorder)]
    if not value.flags.carray:
        raise ValueError("a kernel's arrays must be contiguous, aligned and writable")
    return [value.ctypes.data, value.size, *value.shape]


def _type_of(value: Any) -> types.Type:
    if not isinstance(value, tuple):
        return numba.typeof(value)
    firsts = accumulate((len(_words(field)) for field in value), initial=0)
    fields = zip(value._fields, zip(firsts, map(_type_of, value), strict=False), strict=True)  # type: ignore[attr-defined]
    return _PackedType(type(value).__name__, dict(fields))


typeof_impl.register(Packed)(lambda packed, context: packed.numba_type)


@register_model(_PackedType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _PackedType) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@unbox(_PackedType)
def _unbox(kind: _PackedType, value: Any, unboxer: Any) -> Any:
    address = unboxer.pyapi.long_as_voidptr(value)
    return NativeValue(unboxer.builder.bitcast(address, _WORD.as_pointer()))


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = _PackedType

    def generic_resolve(self, packed: _PackedType, name: str) -> Any:  # type: ignore[override]
        return packed.fields[name][1] if name in packed.fields else None


@lower_getattr_generic(_PackedType)
def _read_field(context: Any, builder: Any, packed: _PackedType, start: Any, name: str) -> Any:
    first, kind = packed.fields[name]

    def read(word: int, as_type: Any = _WORD) -> Any:
        address = builder.gep(start, [_WORD(first + word)])
        value = builder.load(builder.bitcast(address, as_type.as_pointer()))
        # No store can change it, so LLVM may keep it in a register.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if isinstance(kind, _PackedType):
        return builder.gep(start, [_WORD(first)])
    if not isinstance(kind, types.Array):
        model = context.data_model_manager[kind]
        return model.from_data(builder, read(0, model.get_data_type()))
    element = context.get_data_type(kind.dtype)
    shape = [read(2 + axis) for axis in range(kind.ndim)]
    strides = [_WORD(as_dtype(kind.dtype).itemsize)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    parts = {
        "data": read(0, element.as_pointer()),
        "nitems": read(1),
        "itemsize": strides[-1],
        "shape": cgutils.pack_array(builder, shape),
        "strides": cgutils.pack_array(builder, strides),
    }
    model, array = context.data_model_manager[kind], context.get_constant_null(kind)
    for part, value in parts.items():
        array = model.set(builder, array, value, part)
    return array
