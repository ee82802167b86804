"""Checks on what users pass. Each returns the clean value or raises an error naming the cause."""

import difflib
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np


class CheckedFields:
    """For a frozen dataclass of settings, which checks its fields after it is made."""

    def _clean(self, names: str, check: Callable[..., Any], *limits: Any) -> None:
        """Replace each of the space-separated fields by `check(name, value, *limits)`."""
        for name in names.split():
            object.__setattr__(self, name, check(name, getattr(self, name), *limits))


def unknown(kind: str, name: object, known: Iterable[object]) -> ValueError:
    """The error for a name that is not among `known`, suggesting the nearest that is."""
    names = [str(each) for each in known]
    nearest = difflib.get_close_matches(str(name), names, n=1)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else "."
    listed = ", ".join(names if len(names) <= 30 else [*names[:3], "...", names[-1]])
    return ValueError(f"unknown {kind} {name!r}{hint} Known: {listed}")


def optional(check: Callable[..., Any]) -> Callable[..., Any]:
    """`check`, except that None passes."""
    return lambda name, value, *limits: None if value is None else check(name, value, *limits)


def one_of(name: str, value: Any, known: Collection[str | None]) -> Any:
    if not isinstance(value, str | None) or value not in known:
        raise unknown(name, value, known)
    return value


def known_keys(kind: str, mapping: Any, known: Collection[str]) -> Mapping[str, Any]:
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


def flag(name: str, value: Any) -> bool:
    if not isinstance(_scalar(value), bool):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def whole_number(name: str, value: Any, low: int, high: float = math.inf) -> int:
    value = _scalar(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    _within(name, value, low, high)
    return int(value)


def real_number(name: str, value: Any, low: float, high: float) -> float:
    value = _scalar(value)
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    _within(name, value, low, high)
    return float(value)


def numeric_array(name: str, value: Any, shape: tuple[int, ...]) -> np.ndarray:
    """`value` as an array of real numbers with this shape. It may share the caller's memory."""
    if type(value) is np.ndarray and value.shape == shape and value.dtype.kind in "fiu":
        return value
    try:
        array = np.asarray(value.detach() if hasattr(value, "detach") else value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{name} must be an array of shape {shape}: {error}") from error
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return array


def bounded_array(
    name: str, value: Any, shape: tuple[int, ...], low: float, high: float
) -> np.ndarray:
    """Like `numeric_array`, with every entry from `low` to `high`."""
    array = numeric_array(name, value, shape)
    outside = ~((array >= low) & (array <= high))
    if outside.any():
        index = np.argwhere(outside)[0].tolist()
        _within(f"{name}{index}", array[tuple(index)].item(), low, high)
    return array
