"""Layouts that users give: arrays by name, for all worlds or with an axis of worlds."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from rover_envs.core.config import FrozenDict
from rover_envs.core.validation import as_array, bounded_array, known_keys

Layout: TypeAlias = dict[str, np.ndarray]
# For each key: the shape in one world, and the least and the most that an entry may be.
Limits: TypeAlias = Mapping[str, tuple[tuple[int, ...], float, float]]


def checked_arrays(layout: Any, limits: Limits, n_worlds: int | None) -> Layout:
    """Each array as float64, with a leading axis of `n_worlds` or of 1. None takes any number."""
    checked = {}
    for key, value in known_keys("layout key", layout, limits).items():
        array = as_array(key, value)
        shape, low, high = limits[key]
        if array.ndim > len(shape):
            shape = (n_worlds or len(array), *shape)
        if high == np.inf and array.dtype.kind == "f":  # a step of infinity means never
            array = np.minimum(array.astype(np.float64), np.finfo(np.float32).max)
        array = bounded_array(key, array, shape, low, high).astype(np.float64)
        checked[key] = array.reshape(-1, *limits[key][0])
    return checked


def as_setting(layout: Any, limits: Limits) -> FrozenDict:
    """A checked layout as nested tuples, which a config can hold, compare and store."""
    arrays = checked_arrays(layout, limits, None)
    return FrozenDict(
        {
            key: _nested((rows if len(rows) > 1 else rows[0]).tolist())
            for key, rows in arrays.items()
        }
    )


def rows_of(array: np.ndarray, worlds: Any) -> np.ndarray:
    """The part of a checked array that goes to these worlds. A single row serves them all."""
    return array if len(array) == 1 else array[worlds]


def _nested(value: Any) -> Any:
    return tuple(map(_nested, value)) if isinstance(value, list) else value
