"""Dense layers, forwards and backwards, with a row per sample.

They are kernels and not BLAS calls, so that they use one core and give the same bits whatever
numpy was built with. Rows come in fours, and the columns that are written in whole lanes.
"""

from typing import TypeAlias

import numpy as np

from rover_envs.toolkit import Kernel, jit, lanes

WIDTH, multiply_add = lanes.WIDTH, lanes.multiply_add
Lanes: TypeAlias = lanes.Lanes
ROWS = 4  # that share each load of the other factor
_CACHED_SAMPLES = 64


@jit
def _tile(
    left: np.ndarray, row: int, right: np.ndarray, column: int, start: int, stop: int
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Four rows by one lane's columns of left[:, start:stop] @ right[start:stop]."""
    a = b = c = d = lanes.splat(0.0)
    for inner in range(np.uint64(start), np.uint64(stop)):
        factor = lanes.load(right, np.int64(inner) * right.shape[1] + column)
        a = multiply_add(factor, left[np.uint64(row), inner], a)
        b = multiply_add(factor, left[np.uint64(row + 1), inner], b)
        c = multiply_add(factor, left[np.uint64(row + 2), inner], c)
        d = multiply_add(factor, left[np.uint64(row + 3), inner], d)
    return a, b, c, d


def _forward(inputs: np.ndarray, weights: np.ndarray, floor: float, out: np.ndarray) -> None:
    for row in range(0, len(inputs), ROWS):
        for column in range(0, weights.shape[1], WIDTH):
            for place, total in enumerate(_tile(inputs, row, weights, column, 0, len(weights))):
                lanes.store(out, (row + place) * out.shape[1] + column, lanes.maximum(total, floor))


def _backward(
    slopes: np.ndarray, transposed: np.ndarray, inputs: np.ndarray, out: np.ndarray
) -> None:
    """The slopes before the rectifiers that gave `inputs`."""
    for row in range(0, len(slopes), ROWS):
        for column in range(0, out.shape[1], WIDTH):
            totals = _tile(slopes, row, transposed, column, 0, len(transposed))
            for place, total in enumerate(totals):
                active = lanes.load(inputs, (row + place) * inputs.shape[1] + column) > 0.0
                at = (row + place) * out.shape[1] + column
                lanes.store(out, at, lanes.where(active, total, 0.0))


def _add_gradient(transposed: np.ndarray, slopes: np.ndarray, out: np.ndarray) -> None:
    """out += transposed @ slopes, where the first is a view of the layer's inputs."""
    for start in range(0, len(slopes), _CACHED_SAMPLES):
        stop = min(start + _CACHED_SAMPLES, len(slopes))
        for row in range(0, len(out), ROWS):
            for column in range(0, out.shape[1], WIDTH):
                for place, total in enumerate(_tile(transposed, row, slopes, column, start, stop)):
                    at = (row + place) * out.shape[1] + column
                    lanes.store(out, at, lanes.load(out, at) + total)


FORWARD, BACKWARD = Kernel(_forward, short_loops=True), Kernel(_backward, short_loops=True)
ADD_GRADIENT = Kernel(_add_gradient, short_loops=True)
