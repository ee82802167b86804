"""POIs that come `after` others. Each counterfactual unlocks them in its own time."""

import numpy as np

from rover_envs.core.bitset import EMPTY, ONE
from rover_envs.core.jit import Index, jit
from rover_envs.rovers.scoring.ledger import Locks
from rover_envs.rovers.scoring.state import Scoring

ACTUAL = -1  # the last row, whose first bit stands for the episode as it happened


@jit
def locked_until(after: np.ndarray, observed_at: np.ndarray) -> float:
    """The last step in which a type is locked, from the step in which each type was observed."""
    step = -1.0
    for other in range(len(after)):
        if after[other]:
            step = max(step, observed_at[other])
    return step


@jit
def unlock(locks: Locks, after: np.ndarray, world: Index) -> None:
    """Call before a step is scored, so that only what earlier steps observed counts."""
    _, n_types, n_rows, n_words = locks.observed.shape
    for kind in range(n_types):
        changed = False
        for row in range(n_rows):
            for word in range(n_words):
                unlocked = ~EMPTY
                for other in range(n_types):
                    observed = locks.observed[world, other, row, word]
                    unlocked &= observed if after[kind, other] else ~EMPTY
                changed |= unlocked != locks.unlocked[world, kind, row, word]
                locks.unlocked[world, kind, row, word] = unlocked
        locks.just_unlocked[world, kind] = changed


@jit
def admit(
    state: Scoring, world: Index, poi: Index, row: int, word: int, bits: np.uint64, full: bool
) -> np.uint64:
    """Those of `bits` in whose counterfactual a window counts. A full one is noted for them."""
    at = world, state.params.poi_type[poi], row, word
    bits &= state.locks.unlocked[at]
    state.locks.observed[at] |= bits if full else EMPTY
    return bits


@jit
def admits_team(state: Scoring, world: Index, poi: Index, full: bool) -> bool:
    return admit(state, world, poi, ACTUAL, 0, ONE, full) != EMPTY
