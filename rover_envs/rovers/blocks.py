"""Rovers sixteen at a time, whichever worlds they are in, so that no lane idles."""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.jit import jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import Lanes


class Stretch(NamedTuple):
    """Consecutive rovers, one to a lane, counting on from each world into the next."""

    start: int
    size: int
    world: int  # of the first lane
    edge: int  # the lane at which the next world begins
    n_rovers: int  # in a world


@jit
def stretch_at(start: int, stop: int, n_rovers: int) -> Stretch:
    world = start // n_rovers
    edge = (world + 1) * n_rovers - start
    return Stretch(start, min(stop - start, lanes.WIDTH), world, edge, n_rovers)


@jit
def read(array: np.ndarray, stretch: Stretch) -> Lanes:
    """From an array of (worlds, rovers)."""
    return lanes.load_first(array, stretch.start, stretch.size)


@jit
def write(array: np.ndarray, stretch: Stretch, values: Lanes) -> None:
    lanes.store_first(array, stretch.start, stretch.size, values)


@jit
def spread(columns: tuple[Any, Any, Any], stretch: Stretch) -> tuple[Lanes, Lanes, Lanes]:
    """From each of three arrays over worlds, give every lane the entry of its own world."""
    (a, b, c), world, edge = columns, np.uint64(stretch.world), stretch.edge
    x, y, z = lanes.splat(a[world]), lanes.splat(b[world]), lanes.splat(c[world])
    while edge < stretch.size:
        world += np.uint64(1)
        later = lanes.from_bits(-1 << edge)
        x = lanes.where(later, a[world], x)
        y = lanes.where(later, b[world], y)
        z = lanes.where(later, c[world], z)
        edge += stretch.n_rovers
    return x, y, z
