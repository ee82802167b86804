"""Declared state: each array says once how long it lasts, and what its axes are.

A domain declares its arrays as the defaults of named tuples, which may be nested:

    class Worlds(NamedTuple):
        step: np.ndarray = declare(MOVE, "worlds", np.int64)

`State` makes the arrays from `Worlds()`. Resetting, undoing, growing and copying follow from that.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Self, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

from rover_envs.core.jit import Kernel
from rover_envs.core.memory import CACHE_LINE, ArraySpec, aligned_zeros, require_room

# Lifetimes, in the order in which their arrays lie in memory.
MOVE = 0  # as EPISODE, but a step changes it before a user's function runs, so it can be undone
EPISODE = 1  # a reset sets it to zero
BATCH = 2  # it lasts from episode to episode
CALL = 3  # working space, which a reset or a step writes before it reads it

Arrays = TypeVar("Arrays", bound=tuple[Any, ...])


@dataclass(frozen=True)
class _Declared:
    lifetime: int
    axes: list[str]
    dtype: np.dtype


def declare(lifetime: int, axes: str, dtype: DTypeLike) -> np.ndarray:
    """Stands for an array until `State` makes it.

    `axes` has a word for each: names of sizes and numbers, joined as in "animals*words+1".
    One of them is "worlds", unless the lifetime is CALL.
    """
    return cast(np.ndarray, _Declared(lifetime, axes.split(), np.dtype(dtype)))


class State(Generic[Arrays]):
    """Zeroed `arrays`, shaped like `declared`, in one block of memory.

    They are refused, under the description `what`, if with those of `later` they pass the limit.
    """

    def __init__(
        self, what: str, declared: Arrays, sizes: Mapping[str, int], later: Sequence[ArraySpec] = ()
    ) -> None:
        self.sizes = sizes
        self._recipe = what, declared, sizes, later
        self._fields = fields = _leaves(declared)
        specs = [(tuple(map(self._length, field.axes)), field.dtype) for field in fields]
        require_room(what, [*specs, *later])

        self._starts = [0] * len(fields)
        self._ends = [0] * (CALL + 1)  # by lifetime
        end = 0
        for lifetime in range(CALL + 1):
            for index, (shape, dtype) in enumerate(specs):
                if fields[index].lifetime == lifetime:
                    self._starts[index] = end
                    end += (math.prod(shape) * dtype.itemsize // CACHE_LINE + 1) * CACHE_LINE
            self._ends[lifetime] = end
        self.memory = aligned_zeros((end,), np.uint8)
        self._episode_memory = self.memory[: self._ends[EPISODE]]
        placed = zip(specs, self._starts, strict=True)
        views = (np.ndarray(*spec, self.memory, start) for spec, start in placed)
        self.arrays: Arrays = _shaped_like(declared, views)

    def __reduce__(self) -> tuple[Any, ...]:
        return State, self._recipe, self.memory

    def __setstate__(self, memory: np.ndarray) -> None:
        # An unpickled array can be read-only, or share the original's memory, as with joblib.
        self.memory[:] = memory

    def __deepcopy__(self, memo: object) -> Self:
        return copy(self)  # which has memory of its own already

    def clear(self, worlds: np.ndarray | None = None) -> None:
        """Zero all that lasts for an episode, in the worlds of a mask or in all."""
        if worlds is None:
            self._episode_memory.fill(0)
        else:
            _CLEAR.run(self.memory, self._episode_runs, worlds)

    def before_move(self, longest: int = MOVE) -> np.ndarray:
        """What `undo_move` needs, to put back the arrays up to a lifetime."""
        return self.memory[: self._ends[longest]].copy()

    def undo_move(self, before: np.ndarray) -> None:
        self.memory[: len(before)] = before

    def grown(self, **larger: int) -> Self:
        """A copy with some larger sizes. Each axis keeps its entries at its start."""
        what, declared, sizes, later = self._recipe
        grown = type(self)(what, declared, {**sizes, **larger}, later)
        for new, old in zip(_leaves(grown.arrays), _leaves(self.arrays), strict=True):
            new[tuple(map(slice, old.shape))] = old
        return grown

    @cached_property
    def _episode_runs(self) -> np.ndarray:
        return self._runs(EPISODE)

    @cached_property
    def lasting_runs(self) -> np.ndarray:
        """Those of all that decides a world's future."""
        return self._runs(BATCH)

    def _runs(self, longest: int) -> np.ndarray:
        """Where world 0 lies in `memory`, up to a lifetime: the start and length of each run.

        The next world's run follows each one directly.
        """
        runs = []
        for field, array, start in zip(
            self._fields, _leaves(self.arrays), self._starts, strict=True
        ):
            if field.lifetime <= longest and array.size:
                length = array.strides[field.axes.index("worlds")]
                starts = range(start, start + array.nbytes, length * self.sizes["worlds"])
                runs += [(each, length) for each in starts]
        return np.array(runs, np.int64)

    def _length(self, axis: str) -> int:
        if axis in self.sizes:
            return int(self.sizes[axis])
        if "+" in axis:
            return sum(map(self._length, axis.split("+")))
        return math.prod(map(self._length, axis.split("*"))) if "*" in axis else int(axis)


def _leaves(tree: object) -> list[Any]:
    return [leaf for part in tree for leaf in _leaves(part)] if isinstance(tree, tuple) else [tree]


def _shaped_like(tree: object, leaves: Iterator[np.ndarray]) -> Any:
    if not isinstance(tree, tuple):
        return next(leaves)
    return tuple.__new__(type(tree), [_shaped_like(part, leaves) for part in tree])


def _clear(memory: np.ndarray, runs: np.ndarray, worlds: np.ndarray) -> None:
    for world in range(len(worlds)):
        for run in range(len(runs) if worlds[world] else 0):
            length = runs[run, 1]
            start = runs[run, 0] + world * length
            memory[start : start + length] = 0


_CLEAR = Kernel(_clear)
