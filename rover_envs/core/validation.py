"""Checks on what users pass. Each returns the clean value or raises an error naming the cause."""

import difflib
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cache
from numbers import Integral, Real
from typing import (
    Annotated,
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    TypeVar,
    cast,
    get_args,
    get_origin,
)

import numpy as np

_Limits = ParamSpec("_Limits")
_Clean = TypeVar("_Clean")
_Choice = TypeVar("_Choice", bound=str | None)
_Value = TypeVar("_Value")
Check = Callable[[str, Any], Any]


class CheckedFields:
    """For a frozen dataclass whose fields name their checks, as `Annotated[int, whole(1, 9)]`.

    A `bool` or a `Literal` needs no check of its own, and None passes where it is the default.
    """

    def __post_init__(self) -> None:
        for name, check in checks_of(type(self)).items():  # type: ignore[arg-type]
            self._clean(name, check)

    def _clean(self, name: str, check: Check) -> None:
        """Replace a field by its clean value: also for a check that depends on other fields."""
        object.__setattr__(self, name, check(name, plain_data(getattr(self, name))))


@cache
def checks_of(dataclass: Any) -> dict[str, Check]:
    """The check of each field that has one."""
    checks = {}
    for field in fields(dataclass):
        is_annotated = get_origin(field.type) is Annotated
        kind, *notes = get_args(field.type) if is_annotated else [field.type]
        if check := next(filter(callable, notes), None) or _check_of_type(kind):
            checks[field.name] = optional(check) if field.default is None else check
    return checks


def _check_of_type(kind: object) -> Check | None:
    if get_origin(kind) is Literal:
        return lambda name, value: one_of(name, value, get_args(kind))
    return flag if kind in (bool, bool | None) else None


def whole(low: int, high: float = math.inf) -> Check:
    """`whole_number` from `low` to `high`, as a field's check."""
    return lambda name, value: whole_number(name, value, low, high)


def real(low: float, high: float) -> Check:
    """`real_number` from `low` to `high`, as a field's check."""
    return lambda name, value: real_number(name, value, low, high)


def one_or_more(check: Check) -> Check:
    """Let a check take a list too, which becomes a tuple."""

    def check_each(name: str, value: Any) -> Any:
        if not is_list(value):
            return check(name, value)
        return tuple(check(f"{name}[{index}]", each) for index, each in enumerate(value))

    return check_each


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def function(name: str, value: object) -> object:
    if not callable(value):
        raise TypeError(f"{name} must be a function, not {value!r}")
    return value


def by_name(name: str, value: object, check: Check) -> dict[str, Any]:
    """A dict whose keys a user chooses, with each value checked."""
    if not isinstance(value, Mapping):
        raise TypeError(f"{name} must be a dict by name, not {value!r}")
    for key in value:
        if not (isinstance(key, str) and key.isidentifier()):
            raise ValueError(f"a name in {name} is a letter, then letters, digits or _: {key!r}")
    return {key: check(f"{name}[{key!r}]", each) for key, each in value.items()}


def plain_data(value: object) -> object:
    """`value` with containers of other libraries, such as OmegaConf's, as dicts and lists."""
    if value is None or isinstance(value, (str, int, float)):  # the checks below are slow
        return value
    if isinstance(value, Mapping):
        return {key: plain_data(each) for key, each in value.items()}
    if type(value) is tuple:  # a named tuple is a record, and stays as it is
        return tuple(map(plain_data, value))
    if isinstance(value, Sequence) and not isinstance(value, bytes | tuple):
        return [plain_data(each) for each in value]
    return value


def unknown(kind: str, name: object, known: Iterable[object]) -> ValueError:
    """The error for a name that is not among `known`, suggesting the nearest that is."""
    names = [str(each) for each in known]
    nearest = difflib.get_close_matches(str(name), names, n=1)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else "."
    listed = ", ".join(names if len(names) <= 30 else [*names[:3], "...", names[-1]])
    return ValueError(f"unknown {kind} {name!r}{hint} Known: {listed}")


def optional(
    check: Callable[Concatenate[str, object, _Limits], _Clean],
) -> Callable[Concatenate[str, object, _Limits], _Clean | None]:
    """Let None pass a check.

    Args:
        check: Any of the checks here.

    Returns:
        A check with the same arguments, which gives None for None.
    """

    def check_unless_none(
        name: str, value: object, /, *limits: _Limits.args, **named: _Limits.kwargs
    ) -> _Clean | None:
        return None if value is None else check(name, value, *limits, **named)

    return check_unless_none


def one_of(name: str, value: object, known: Collection[_Choice]) -> _Choice:
    """Check a choice.

    Args:
        name: What the error calls the value.
        value: The user's choice.
        known: The choices that there are.

    Returns:
        `value`.
    """
    if not isinstance(value, str | None) or value not in known:
        raise unknown(name, value, known)
    return cast(_Choice, value)


def known_keys(
    kind: str, mapping: Mapping[str, _Value], known: Collection[str]
) -> Mapping[str, _Value]:
    """Check that a dict has no key but the known ones.

    Args:
        kind: What the error calls a key.
        mapping: The user's dict.
        known: The keys that it may have.

    Returns:
        `mapping`.
    """
    if not isinstance(mapping, Mapping):
        raise TypeError(f"expected a dict of {kind}s, not {type(mapping).__name__}")
    for key in mapping:
        one_of(kind, key, known)
    return mapping


def _scalar(value: Any) -> Any:
    """A numpy scalar, or an array or tensor without axes, as a Python value."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _within(name: str, value: Any, low: float, high: float) -> None:
    if not low <= value <= high:
        span = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be {span}, not {value!r}")


def flag(name: str, value: object) -> bool:
    """Check a switch.

    Args:
        name: What the error calls the value.
        value: True or False, Python's or numpy's. Text and numbers are refused.

    Returns:
        `value` as a bool.
    """
    if not isinstance(_scalar(value), bool):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def whole_number(name: str, value: object, low: int, high: float = math.inf) -> int:
    """Check a count.

    Args:
        name: What the error calls the value.
        value: An integer of any kind, or a float without a fraction.
        low: The least that it may be.
        high: The most that it may be.

    Returns:
        `value` as an int.
    """
    value = _scalar(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int | Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    _within(name, value, low, high)
    return int(value)


def real_number(name: str, value: object, low: float, high: float) -> float:
    """Check a number.

    Args:
        name: What the error calls the value.
        value: A number of any kind.
        low: The least that it may be.
        high: The most that it may be.

    Returns:
        `value` as a float.
    """
    value = _scalar(value)
    if isinstance(value, bool) or not isinstance(value, float | Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    _within(name, value, low, high)
    return float(value)


def _without_tensors(value: Any) -> Any:
    """`value` with each torch tensor in it, which numpy may not be able to read, as an array."""
    if isinstance(value, list | tuple):
        return [_without_tensors(each) for each in value]
    if not hasattr(value, "detach"):
        return value
    narrow = value.is_floating_point() and value.element_size() < 4  # numpy has no bfloat16
    return np.asarray((value.float() if narrow else value).detach())


def as_array(name: str, value: object) -> np.ndarray:
    """Convert a user's input.

    Args:
        name: What an error calls it.
        value: Nested lists, or any library's CPU array.

    Returns:
        A numpy array.
    """
    try:
        try:
            array = np.asarray(value)
        except (TypeError, RuntimeError):
            array = np.asarray(_without_tensors(value))
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{name} must be an array: {error}") from error
    if array.dtype.kind == "V" and np.can_cast(array.dtype, np.float32):  # JAX's bfloat16
        return array.astype(np.float32)
    return array


def numeric_array(name: str, value: object, shape: tuple[int, ...]) -> np.ndarray:
    """Check an array's shape, and that it holds real numbers.

    Args:
        name: What the error calls the value.
        value: Nested lists, an array or a CPU tensor.
        shape: The shape that it must have.

    Returns:
        `value` as an array. It may share the caller's memory, and be read-only or strided.
    """
    if type(value) is np.ndarray and value.shape == shape and value.dtype.kind in "fiu":
        return value
    array = as_array(name, value)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return array


def real_array(name: str, value: object, shape: tuple[int, ...]) -> np.ndarray:
    """As `numeric_array`, but True and False pass as 1 and 0."""
    array = as_array(name, value)
    return numeric_array(name, array.astype(np.uint8) if array.dtype.kind == "b" else array, shape)


def bounded_array(
    name: str, value: object, shape: tuple[int, ...], low: float, high: float
) -> np.ndarray:
    """Check an array as `numeric_array` does, and that each entry is finite and within limits.

    Args:
        name: What the error calls the value.
        value: Nested lists, an array or a CPU tensor.
        shape: The shape that it must have.
        low: The least that an entry may be.
        high: The most that an entry may be.

    Returns:
        `value` as an array of its own dtype. It may share the caller's memory.
    """
    array = numeric_array(name, value, shape)
    # numpy rounds a limit to the array's dtype, where a large one would become infinite. float32
    # is what the simulators hold, so a position at the wall passes when it is handed back.
    kind = np.float32 if array.dtype.kind == "f" and array.itemsize <= 4 else np.float64
    entries = array.astype(kind, copy=False)
    largest = float(np.finfo(kind).max)
    inside = (entries >= kind(max(low, -largest))) & (entries <= kind(min(high, largest)))
    if not inside.all():
        index = np.argwhere(~inside)[0].tolist()
        entry = array[tuple(index)].item()
        _within(f"{name}{index}", entry, low, high)
        raise ValueError(f"{name}{index} must be finite, not {entry!r}")
    return array


def boolean_mask(name: str, value: object, shape: tuple[int, ...]) -> np.ndarray:
    """Check a mask. Integers are refused, since they may be meant as indices.

    Args:
        name: What the error calls the value.
        value: Nested lists, an array or a CPU tensor.
        shape: The shape that it must have.

    Returns:
        A contiguous, writable copy.
    """
    mask = as_array(name, value)
    if mask.dtype != np.bool_ or mask.shape != shape:
        raise ValueError(
            f"{name} must be a boolean mask of shape {shape}, "
            f"not {mask.dtype} of shape {mask.shape}"
        )
    return mask.copy()
