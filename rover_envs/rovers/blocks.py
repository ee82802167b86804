"""Rovers sixteen at a time, whichever worlds they are in, so that no lane idles."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rover_envs.core.jit import jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH, Lanes


class Block(NamedTuple):
    """Consecutive rovers, one to a lane, counting on from each world into the next."""

    start: int
    size: int
    world: int  # of the first lane
    rover: int  # of the first lane, within its world
    n_rovers: int  # in a world


@jit
def block_at(start: int, stop: int, n_rovers: int) -> Block:
    world = start // n_rovers
    return Block(start, min(stop - start, lanes.WIDTH), world, start - world * n_rovers, n_rovers)


@jit
def read(rovers: np.ndarray, row: int, block: Block) -> Lanes:
    """From an array of (rows, worlds, rovers)."""
    return lanes.load_first(rovers[row], block.start, block.size)


@jit
def write(rovers: np.ndarray, row: int, block: Block, values: Lanes) -> None:
    lanes.store_first(rovers[row], block.start, block.size, values)


def cyclic(per_rover: ArrayLike) -> np.ndarray:
    """What is the same in every world, repeated so that a block can load it at `block.rover`."""
    table = np.asarray(per_rover, np.float32)
    return table.take(range(table.shape[-1] + lanes.WIDTH), axis=-1, mode="wrap")


@jit
def gather(columns: tuple[Any, Any, Any], block: Block) -> tuple[Lanes, Lanes, Lanes]:
    """From each of three arrays over worlds, give every lane the entry of its own world."""
    (a, b, c), world, edge = columns, np.uint64(block.world), block.n_rovers - block.rover
    x, y, z = lanes.splat(a[world]), lanes.splat(b[world]), lanes.splat(c[world])
    while edge < block.size:
        world += np.uint64(1)
        later = lanes.from_bits(-1 << edge)
        x = lanes.where(later, a[world], x)
        y = lanes.where(later, b[world], y)
        z = lanes.where(later, c[world], z)
        edge += block.n_rovers
    return x, y, z


@jit
def write_features(
    readings: np.ndarray, block: Block, active: Lanes, first_feature: int, out: np.ndarray
) -> None:
    """From (channels, sectors, lanes) to (worlds, rovers, features). A failed rover reads zeros."""
    n_readings, n_features = readings.shape[0] * readings.shape[1], out.shape[2]
    first = block.start * n_features + first_feature
    for reading in range(0, n_readings - 3, 4):
        at = reading * WIDTH
        columns = (
            lanes.load(readings, at) * active,
            lanes.load(readings, at + WIDTH) * active,
            lanes.load(readings, at + 2 * WIDTH) * active,
            lanes.load(readings, at + 3 * WIDTH) * active,
        )
        lanes.store_rows(out, first + reading, block.size, n_features, columns)
    for reading in range(n_readings & -4, n_readings):
        column = lanes.load(readings, reading * WIDTH) * active
        lanes.store_rows(out, first + reading, block.size, n_features, (column,))
