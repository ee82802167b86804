"""Rovers sixteen at a time, whichever worlds they are in, so that no lane idles."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rover_envs.core.jit import jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import Lanes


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
