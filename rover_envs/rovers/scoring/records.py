"""Each POI's paying window, for the team and in every counterfactual, and the sums over POIs.

A row of counterfactuals has one for each rover: with it removed, with copies of it added, or as a
`Difference` edits it. A worth is rounded to float32 and summed in float64, so that taking it out
again leaves no residue.
"""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.bitset import pop, words_for
from rover_envs.core.jit import Index, jit
from rover_envs.core.memory import Zeros
from rover_envs.core.simd import lanes

REMOVED = 0  # the row that gives D
_PREFETCHED = 8 * lanes.WIDTH  # the processor fetches the rest of a longer row by itself


class Verdict(NamedTuple):
    """A window's score as it is recorded: rounded, weighted, and never full unless it counts."""

    quality: np.float32
    worth: np.float32
    full: bool


class Records(NamedTuple):
    """Each array has leading axes of worlds and POIs."""

    quality: np.ndarray
    worth: np.ndarray
    members: np.ndarray  # (words)
    quality_if: np.ndarray  # (rows, rovers)
    worth_if: np.ndarray
    best_visit: np.ndarray  # (rovers): for a rule with its own local objective


class Totals(NamedTuple):
    """Each array has a leading axis of worlds."""

    system: np.ndarray  # (POI types)
    system_if: np.ndarray  # (POI types, rows, rovers)
    local: np.ndarray  # (POI types, rovers)
    poi_paid: np.ndarray
    poi_observed: np.ndarray
    n_observed: np.ndarray


def new_records(
    zeros: Zeros, n_worlds: int, n_pois: int, n_rovers: int, n_rows: int, by_visit: bool
) -> Records:
    each, n_lanes = (n_worlds, n_pois), lanes.padded(n_rovers)
    return Records(
        quality=zeros(each, np.float32),
        worth=zeros(each, np.float32),
        members=zeros((*each, words_for(n_rovers)), np.uint64),
        quality_if=zeros((*each, n_rows, n_lanes), np.float32),
        worth_if=zeros((*each, n_rows, n_lanes), np.float32),
        best_visit=zeros((*each, n_lanes if by_visit else 0), np.float32),
    )


def new_totals(
    zeros: Zeros, n_worlds: int, n_pois: int, n_rovers: int, n_rows: int, n_types: int
) -> Totals:
    n_lanes = lanes.padded(n_rovers)
    return Totals(
        system=zeros((n_worlds, n_types), np.float64),
        system_if=zeros((n_worlds, n_types, n_rows, n_lanes), np.float64),
        local=zeros((n_worlds, n_types, n_lanes), np.float64),
        poi_paid=zeros((n_worlds, n_pois), np.float64),
        poi_observed=zeros((n_worlds, n_pois), np.bool_),
        n_observed=zeros((n_worlds,), np.int64),
    )


@jit
def prefetch(records: Records, world: Index, poi: Index) -> None:
    """A large batch's records are not in the cache, and waiting for each in turn is slow."""
    qualities, worths = records.quality_if[world, poi], records.worth_if[world, poi]
    for start in range(0, min(worths.size, _PREFETCHED), lanes.WIDTH):
        lanes.prefetch(qualities, start)
        lanes.prefetch(worths, start)


@jit
def set_observed(state: Any, world: Index, poi: Index, observed: bool) -> None:
    totals = state.totals
    totals.n_observed[world] += np.int64(observed) - np.int64(totals.poi_observed[world, poi])
    totals.poi_observed[world, poi] = observed


@jit
def set_worth(state: Any, world: Index, poi: Index, worth: np.float32, members: Any) -> None:
    """Also moves the POI's local credit to the new members, unless its rule has its own."""
    records, totals, kind = state.records, state.totals, state.params.poi_type[poi]
    old = records.worth[world, poi]
    if not state.params.credits_visits[poi]:
        for word in range(len(members)):
            for bits, change in ((records.members[world, poi, word], -old), (members[word], worth)):
                while bits:
                    rover, bits = pop(bits, word)
                    totals.local[world, kind, np.uint64(rover)] += change
            records.members[world, poi, word] = members[word]
    records.worth[world, poi] = worth
    totals.system[world, kind] += np.float64(worth) - np.float64(old)
    totals.poi_paid[world, poi] = totals.poi_paid[world, poi] - old + worth


@jit
def set_worth_if(
    state: Any, world: Index, poi: Index, row: int, rover: Index, worth: np.float32
) -> None:
    at = world, poi, np.uint64(row), rover
    change = np.float64(worth) - np.float64(state.records.worth_if[at])
    state.totals.system_if[world, state.params.poi_type[poi], at[2], rover] += change
    state.records.worth_if[at] = worth


@jit
def set_worths_if(
    state: Any, world: Index, poi: Index, row: int, start: int, mask: Any, worth: np.float32
) -> None:
    """`set_worth_if` for the rovers from `start` that `mask` selects."""
    worths = state.records.worth_if[world, poi, np.uint64(row)]
    totals = state.totals.system_if[world, state.params.poi_type[poi], np.uint64(row)]
    old = lanes.load(worths, start)
    new = lanes.where(mask, worth, old)
    lanes.store(worths, start, new)
    lanes.store(totals, start, lanes.load(totals, start) + (lanes.widen(new) - lanes.widen(old)))


@jit
def offer(state: Any, world: Index, poi: Index, verdict: Verdict, members: Any) -> None:
    """Keep the team's window if it is the best so far."""
    if verdict.full:
        set_observed(state, world, poi, True)
    if verdict.quality > state.records.quality[world, poi]:
        state.records.quality[world, poi] = verdict.quality
        set_worth(state, world, poi, verdict.worth, members)


@jit
def offer_if(
    state: Any, world: Index, poi: Index, row: int, rover: Index, verdict: Verdict
) -> None:
    """Keep a window, as one rover's counterfactual leaves it, if it is the best so far."""
    at = world, poi, np.uint64(row), rover
    if verdict.quality > state.records.quality_if[at]:
        state.records.quality_if[at] = verdict.quality
        set_worth_if(state, world, poi, row, rover, verdict.worth)


@jit
def offer_to_many(
    state: Any, world: Index, poi: Index, row: int, start: int, bits: Any, verdict: Verdict
) -> None:
    """`offer_if` for the rovers from `start` that `bits` selects."""
    qualities = state.records.quality_if[world, poi, np.uint64(row)]
    old = lanes.load(qualities, start)
    better = lanes.from_bits(bits) & (old < verdict.quality)
    if lanes.to_bits(better):
        lanes.store(qualities, start, lanes.where(better, verdict.quality, old))
        set_worths_if(state, world, poi, row, start, better, verdict.worth)


@jit
def offer_visit(state: Any, world: Index, poi: Index, rover: Index, credit: float) -> None:
    """Keep a visit's local credit if it is the rover's best at this POI."""
    old = state.records.best_visit[world, poi, rover]
    new = state.records.best_visit[world, poi, rover] = max(old, np.float32(credit))
    change = (np.float64(new) - np.float64(old)) * state.params.weight[poi]
    state.totals.local[world, state.params.poi_type[poi], rover] += change


@jit
def reopen(state: Any, world: Index, poi: Index, keep_earnings: bool) -> None:
    """Empty a POI's records, so that this step's window is the best, in addition or instead."""
    records, zero = state.records, lanes.splat(0.0)
    local = state.totals.local[world, state.params.poi_type[poi]]
    if not keep_earnings:
        set_worth(state, world, poi, np.float32(0), records.members[world, poi])
    records.quality[world, poi] = records.worth[world, poi] = 0
    for row in range(records.worth_if.shape[2]):
        qualities, worths = records.quality_if[world, poi, row], records.worth_if[world, poi, row]
        for start in range(0, len(worths), lanes.WIDTH):
            if not keep_earnings:
                set_worths_if(
                    state, world, poi, row, start, lanes.from_bits(lanes.ALL), np.float32(0)
                )
            lanes.store(worths, start, zero)
            lanes.store(qualities, start, zero)
    credits = records.best_visit[world, poi]
    for start in range(0, len(credits), lanes.WIDTH):
        if not keep_earnings:
            earned = lanes.widen(lanes.load(credits, start)) * state.params.weight[poi]
            lanes.store(local, start, lanes.load(local, start) - earned)
        lanes.store(credits, start, zero)
