"""Allocation of simulator state, with a size limit checked before anything is allocated."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

MEMORY_LIMIT = 8 * 2**30
_CACHE_LINE = 64

Zeros: TypeAlias = Callable[[tuple[int, ...], Any], np.ndarray]
State = TypeVar("State")


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def allocate(what: str, build: Callable[[Zeros], State]) -> State:
    """Call `build(zeros)`, after a dry run has shown that its arrays fit within the limit."""
    needed = 0

    def measure(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        nonlocal needed
        needed += math.prod(shape) * np.dtype(dtype).itemsize
        return np.empty(0, dtype)

    build(measure)
    if needed > MEMORY_LIMIT:
        raise ValueError(
            f"{what} would need {needed / 2**30:,.1f} GiB of memory; "
            f"the limit is {MEMORY_LIMIT / 2**30:g} GiB"
        )
    return build(aligned_zeros)
