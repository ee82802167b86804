"""Allocation of arrays, with a size limit checked before anything is allocated."""

import math
from collections.abc import Callable, Iterable
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike

MEMORY_LIMIT = 8 * 2**30
CACHE_LINE = 64

ArraySpec: TypeAlias = tuple[tuple[int, ...], DTypeLike]
Zeros: TypeAlias = Callable[[tuple[int, ...], DTypeLike], np.ndarray]
Made = TypeVar("Made")


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two.

    Args:
        shape: Of the array.
        dtype: Of its entries.

    Returns:
        A contiguous, writable array.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.ctypes.data % CACHE_LINE)


def allocate(what: str, build: Callable[[Zeros], Made], later: Iterable[ArraySpec] = ()) -> Made:
    """Make arrays, once a dry run has shown that they fit within the size limit.

    Args:
        what: How the error describes them.
        build: Called twice with a function `zeros(shape, dtype)`, which it makes each array with.
        later: The shapes and dtypes of further arrays to count.

    Returns:
        What `build` returns the second time.
    """
    specs = list(later)

    def note(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
        specs.append((shape, dtype))
        return np.empty(0, dtype)

    build(note)
    require_room(what, specs)
    return build(aligned_zeros)


def require_room(what: str, arrays: Iterable[ArraySpec]) -> None:
    """Raise `ValueError` if some arrays would together pass the size limit.

    Args:
        what: How the error describes them.
        arrays: The shape and dtype of each.
    """
    needed = sum(math.prod(shape) * np.dtype(dtype).itemsize for shape, dtype in arrays)
    if needed > MEMORY_LIMIT:
        raise ValueError(
            f"{what} would need {needed / 2**30:,.1f} GiB of memory; "
            f"the limit is {MEMORY_LIMIT / 2**30:g} GiB"
        )
