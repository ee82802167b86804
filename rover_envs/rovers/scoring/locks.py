"""POIs that come `after` others. Each counterfactual unlocks them in its own time."""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.bitset import EMPTY, ONE, words_for
from rover_envs.core.jit import Index, jit
from rover_envs.core.memory import Zeros
from rover_envs.rovers.tables import Tables

ACTUAL = -1  # the row, after those of the counterfactuals, whose first bit is the team's


class Locks(NamedTuple):
    after: np.ndarray  # (POI types, POI types)
    # (worlds, POI types, rows, words), with a bit for each rover's counterfactual.
    observed: np.ndarray  # some POI of the type has been fully observed
    unlocked: np.ndarray
    just_unlocked: np.ndarray  # (worlds, POI types): in any row, from this step on


def new_locks(zeros: Zeros, n_worlds: int, n_rovers: int, n_rows: int, tables: Tables) -> Locks:
    n_types = len(tables.pois) if tables.prerequisites.any() else 0
    shape = n_worlds, n_types, n_rows + 1, words_for(n_rovers)
    bitsets = zeros(shape, np.uint64), zeros(shape, np.uint64)
    return Locks(tables.prerequisites, *bitsets, zeros(shape[:2], np.bool_))


@jit
def unlock(locks: Locks, world: Index) -> None:
    """Call before a step is scored, so that only what earlier steps observed counts."""
    _, n_types, n_rows, n_words = locks.observed.shape
    for kind in range(n_types):
        changed = False
        for row in range(n_rows):
            for word in range(n_words):
                unlocked = ~EMPTY
                for other in range(n_types):
                    observed = locks.observed[world, other, row, word]
                    unlocked &= observed if locks.after[kind, other] else ~EMPTY
                changed |= unlocked != locks.unlocked[world, kind, row, word]
                locks.unlocked[world, kind, row, word] = unlocked
        locks.just_unlocked[world, kind] = changed


@jit
def admit(
    state: Any, world: Index, poi: Index, row: int, word: int, bits: np.uint64, full: bool
) -> np.uint64:
    """Those of `bits` in whose counterfactual a window counts. A full one is noted for them."""
    at = world, state.params.poi_type[poi], row, word
    bits &= state.locks.unlocked[at]
    state.locks.observed[at] |= bits if full else EMPTY
    return bits


@jit
def admits_team(state: Any, world: Index, poi: Index, full: bool) -> bool:
    return admit(state, world, poi, ACTUAL, 0, ONE, full) != EMPTY
