"""State that kernels reach through one pointer.

numba passes a named tuple by value: every call takes each of its arrays apart, and every helper is
compiled with hundreds of arguments. A `Packed` tuple is laid out in memory once. A kernel reads its
fields by name as ever, and only where it uses them.
"""

from typing import Any, Generic, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)
from numba.np.numpy_support import as_dtype

from rover_envs.core.numba_internals import compiler_is_off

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


class Packed(int, Generic[Fields]):
    """The address of a laid-out named tuple of numbers, arrays and further named tuples."""

    kind: _PackedType
    _alive: tuple[Fields, np.ndarray]

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("an address cannot be copied: pack the copied arrays again")


def pack(fields: Fields) -> Fields:
    """What a kernel takes in place of `fields`. From Python, keep reading `fields` itself."""
    if compiler_is_off():
        return fields
    words: list[bytes] = []
    kind = _lay_out(fields, words)
    memory = np.frombuffer(b"".join(words), np.int64)
    packed: Any = Packed(memory.ctypes.data)
    packed.kind, packed._alive = kind, (fields, memory)
    return packed


def _lay_out(value: Any, words: list[bytes]) -> Any:
    if isinstance(value, tuple):
        start, names = len(words), value._fields  # type: ignore[attr-defined]
        fields = {n: (len(words) - start, _lay_out(getattr(value, n), words)) for n in names}
        return _PackedType(type(value).__name__, fields)
    if not isinstance(value, np.ndarray):
        words.append(np.array(value).tobytes().ljust(8, b"\0"))
        return numba.typeof(value)
    if not value.flags.carray:
        raise ValueError("a kernel's arrays must be contiguous, aligned and writable")
    numbers = value.ctypes.data, value.size, *value.shape
    words += [np.int64(number).tobytes() for number in numbers]
    return types.Array(numba.from_dtype(value.dtype), value.ndim, "C")


@typeof_impl.register(Packed)
def _type_of(packed: Packed[Any], context: Any) -> _PackedType:
    return packed.kind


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
