"""Sets the memory of some worlds to zero, for a reset."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from rover_envs.core.jit import Kernel


def _clear(selected: np.ndarray, rows: tuple[np.ndarray, ...]) -> None:
    for world in range(len(selected)):
        if selected[world]:
            for array in rows:
                for index in range(array.shape[1]):
                    array[world, index] = 0


@cache
def _kernel(n_arrays: int) -> Kernel:
    return Kernel(_clear)


class Eraser:
    """For C-contiguous arrays that have a leading axis of worlds."""

    def __init__(self, arrays: Iterable[np.ndarray]) -> None:
        self._arrays = tuple(arrays)
        self._rows = tuple(
            each.reshape(len(each), each[0].size).view(np.uint8) for each in self._arrays
        )

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return Eraser, (self._arrays,)  # a copied view would be no view

    def clear(self, selected: np.ndarray) -> None:
        _kernel(len(self._rows)).run(selected, self._rows)
