"""Each rover's objective, from the totals."""

from typing import NamedTuple

import numpy as np

from rover_envs.core.jit import Index, Kernel, jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH, Lanes
from rover_envs.rovers.scoring.ledger import REMOVED, Totals


class _Overall(NamedTuple):
    system: np.ndarray
    """G."""
    local: np.ndarray
    """(rovers,)."""
    difference: np.ndarray
    """(rovers,): G, less G with that rover's visits removed."""
    available: np.ndarray
    """The value that shares are taken of."""


class Objectives(_Overall):
    """Of the episode so far, whatever the reward mode. From a batch, each has an axis of worlds.

    It unpacks as `system, local, difference, available`. The parts by POI type sum to those.
    """

    system_by_type: np.ndarray
    """(POI types,)."""
    local_by_type: np.ndarray
    """(rovers, POI types)."""
    difference_by_type: np.ndarray
    """(rovers, POI types)."""


@jit
def system_of(totals: Totals, world: Index, first: int, stop: int) -> float:
    """Here and below, from the POI types `first` to `stop`."""
    system = totals.system[world, np.uint64(first)]
    for kind in range(first + 1, stop):
        system += totals.system[world, np.uint64(kind)]
    return system


@jit
def local_of(totals: Totals, world: Index, first: int, stop: int, start: int) -> Lanes:
    local = lanes.load(totals.local[world, np.uint64(first)], start)
    for kind in range(first + 1, stop):
        local = local + lanes.load(totals.local[world, np.uint64(kind)], start)
    return local


@jit
def loss_in(totals: Totals, world: Index, first: int, stop: int, start: int, row: int) -> Lanes:
    """G, less G in each rover's counterfactual of this row."""
    loss = lanes.widen(lanes.splat(0.0))
    for kind in range(np.uint64(first), np.uint64(stop)):
        system_if = lanes.load(totals.system_if[world, kind, np.uint64(row)], start)
        loss = loss + (totals.system[world, kind] - system_if)
    return loss


@jit
def write_column(
    table: np.ndarray, start: int, kind: int, values: Lanes, spare: np.ndarray
) -> None:
    """Into (rovers, POI types), for the rovers from `start`."""
    count = min(len(table) - start, WIDTH)
    if table.shape[1] == 1:
        lanes.store_first(table, start, count, values)
    else:
        lanes.store(spare, 0, values)
        for lane in range(count):
            table[np.uint64(start + lane), np.uint64(kind)] = spare[lane]


def _write_by_type(
    first: int, totals: Totals, out: tuple[np.ndarray, ...], spare: np.ndarray
) -> None:
    local, difference = out
    n_worlds, n_rovers, n_types = local.shape
    for row in range(n_worlds):
        world = np.uint64(first + row)
        for kind in range(n_types):
            for start in range(0, n_rovers, WIDTH):
                write_column(
                    local[row], start, kind, local_of(totals, world, kind, kind + 1, start), spare
                )
                loss = loss_in(totals, world, kind, kind + 1, start, REMOVED)
                write_column(difference[row], start, kind, loss, spare)


_WRITE_BY_TYPE = Kernel(_write_by_type)


def sum_over_types(parts: np.ndarray) -> np.ndarray:
    """In the kernels' order, so that it gives their bits."""
    total = parts[..., 0].copy()
    for kind in range(1, parts.shape[-1]):
        total += parts[..., kind]
    return total


def objectives_of(
    totals: Totals, packed: Totals, available: np.ndarray, worlds: slice, n_rovers: int
) -> Objectives:
    system = totals.system[worlds].copy()
    shape = len(system), n_rovers, system.shape[1]
    by_rover = np.empty(shape), np.empty(shape)
    _WRITE_BY_TYPE.run(worlds.start, packed, by_rover, np.empty(WIDTH))
    system_sum, local, difference = map(sum_over_types, (system, *by_rover))
    objectives = Objectives(system_sum, local, difference, available[worlds].copy())
    objectives.system_by_type = system
    objectives.local_by_type, objectives.difference_by_type = by_rover
    return objectives
