"""The objectives, kept up to date as windows are scored.

Each POI keeps its best window, and its best in every counterfactual: with each rover removed, and
for D++ with n copies of each rover added. A worth is rounded to float32 and summed in float64, so
that taking it out again leaves no residue.
"""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.bitset import WORD_BITS, pop, words_for
from rover_envs.core.jit import jit
from rover_envs.core.memory import Zeros
from rover_envs.core.simd import lanes
from rover_envs.rovers.config import REWARD_MODES
from rover_envs.rovers.state import Physics

SYSTEM, LOCAL, DIFFERENCE, DPP = range(len(REWARD_MODES))
QUALITY, WORTH, OBSERVED = range(3)
REMOVED = 0  # counterfactual n > 0 adds n copies


class Objectives(NamedTuple):
    """Of the episode so far. From a batch, each has a leading axis of worlds."""

    system: Any  # G
    local: np.ndarray  # per rover
    difference: np.ndarray  # per rover: G, less G with that rover's visits removed
    available: Any  # the value that shares are taken of


class Tally(NamedTuple):
    """Each array has a leading axis of worlds."""

    best: np.ndarray  # (POIs, QUALITY WORTH OBSERVED)
    best_members: np.ndarray  # (POIs, words)
    best_if: np.ndarray  # (POIs, counterfactuals, QUALITY WORTH, rovers)
    best_visit: np.ndarray  # (POIs, rovers): for a rule with its own local objective
    system: np.ndarray
    system_if: np.ndarray  # (counterfactuals, rovers)
    local: np.ndarray  # (rovers)
    n_observed: np.ndarray


def new_tally(
    zeros: Zeros, n_worlds: int, physics: Physics, most_copies: int, own_local: bool
) -> Tally:
    n_pois, n_lanes = physics.n_pois, lanes.padded(physics.n_rovers)
    return Tally(
        best=zeros((n_worlds, n_pois, 3), np.float32),
        best_members=zeros((n_worlds, n_pois, words_for(physics.n_rovers)), np.uint64),
        best_if=zeros((n_worlds, n_pois, 1 + most_copies, 2, n_lanes), np.float32),
        best_visit=zeros((n_worlds, n_pois if own_local else 0, n_lanes), np.float32),
        system=zeros((n_worlds,), np.float64),
        system_if=zeros((n_worlds, 1 + most_copies, n_lanes), np.float64),
        local=zeros((n_worlds, n_lanes), np.float64),
        n_observed=zeros((n_worlds,), np.int64),
    )


@jit
def objective(tally: Tally, mode: int, world: Any, rover: Any) -> Any:
    """One rover's objective. From Python, index arrays give many at once, except for D++."""
    system = tally.system[world]
    if mode == SYSTEM:
        return system
    if mode == LOCAL:
        return tally.local[world, rover]
    difference = system - tally.system_if[world, REMOVED, rover]
    if mode == DPP:
        for copies in range(1, tally.system_if.shape[1]):
            difference = max(difference, (tally.system_if[world, copies, rover] - system) / copies)
    return difference


@jit
def offer(tally: Tally, world: int, poi: int, score: Any, members: np.ndarray) -> None:
    """Keep a window wherever it is the best so far: for the team, and in each counterfactual
    about a rover that did not attend, since that leaves the window as it is.
    """
    quality, worth, best = np.float32(score[0]), np.float32(score[1]), tally.best[world, poi]
    if score[2] and not best[OBSERVED]:
        best[OBSERVED] = 1
        tally.n_observed[world] += 1
    if quality > best[QUALITY]:
        best[QUALITY] = quality
        _set_worth(tally, world, poi, worth, members)

    for counterfactual in range(tally.system_if.shape[1]):
        rows = tally.best_if[world, poi, counterfactual]
        totals = tally.system_if[world, counterfactual]
        for start in range(0, len(totals), lanes.WIDTH):
            absent = ~lanes.from_bits(members[start // WORD_BITS] >> np.uint64(start % WORD_BITS))
            old_quality = lanes.load(rows[QUALITY], start)
            better = absent & (old_quality < quality)
            if not lanes.to_bits(better):
                continue
            old_worth = lanes.load(rows[WORTH], start)
            new_worth = lanes.where(better, worth, old_worth)
            lanes.store(rows[QUALITY], start, lanes.where(better, quality, old_quality))
            lanes.store(rows[WORTH], start, new_worth)
            change = lanes.widen(new_worth) - lanes.widen(old_worth)
            lanes.store(totals, start, lanes.load(totals, start) + change)


@jit
def _set_worth(tally: Tally, world: int, poi: int, worth: Any, members: np.ndarray) -> None:
    """Also moves the POI's local credit to the new members, unless the rule has its own."""
    best, holders, local = (
        tally.best[world, poi],
        tally.best_members[world, poi],
        tally.local[world],
    )
    if not tally.best_visit.shape[1]:
        for word in range(len(holders)):
            for bits, change in ((holders[word], -best[WORTH]), (members[word], worth)):
                while bits:
                    rover, bits = pop(bits, word)
                    local[rover] += change
            holders[word] = members[word]
    tally.system[world] += np.float64(worth) - np.float64(best[WORTH])
    best[WORTH] = worth


@jit
def offer_if(
    tally: Tally, world: int, poi: int, counterfactual: int, rover: int, score: Any
) -> None:
    """Keep a window, as a counterfactual about one attendee leaves it, if it is the best so far."""
    qualities, quality = tally.best_if[world, poi, counterfactual, QUALITY], np.float32(score[0])
    if quality > qualities[rover]:
        qualities[rover] = quality
        overwrite_if(tally, world, poi, counterfactual, rover, score[1])


@jit
def overwrite_if(
    tally: Tally, world: int, poi: int, counterfactual: int, rover: int, worth: float
) -> None:
    worths = tally.best_if[world, poi, counterfactual, WORTH]
    change = np.float64(np.float32(worth)) - np.float64(worths[rover])
    tally.system_if[world, counterfactual, rover] += change
    worths[rover] = worth


@jit
def overwrite(
    tally: Tally, world: int, poi: int, worth: float, observed: bool, members: np.ndarray
) -> None:
    """Set a POI's worth, for the team and in every counterfactual, whatever it was before."""
    tally.n_observed[world] += int(observed) - int(tally.best[world, poi, OBSERVED])
    tally.best[world, poi, OBSERVED] = observed
    _set_worth(tally, world, poi, np.float32(worth), members)
    for counterfactual in range(tally.system_if.shape[1]):
        for rover in range(tally.system_if.shape[2]):
            overwrite_if(tally, world, poi, counterfactual, rover, worth)


@jit
def offer_visit(tally: Tally, world: int, poi: int, rover: int, credit: float) -> None:
    """Keep a visit's local credit if it is the rover's best at this POI."""
    old = tally.best_visit[world, poi, rover]
    new = max(old, np.float32(credit))
    tally.best_visit[world, poi, rover] = new
    tally.local[world, rover] += np.float64(new) - np.float64(old)
