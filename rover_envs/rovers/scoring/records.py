"""Each POI's paying window, for the team and in every counterfactual, and the sums over POIs.

A worth is rounded to float32 and summed in float64, so that taking it out again leaves no residue.
"""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.bitset import pop
from rover_envs.core.jit import Index, jit
from rover_envs.core.simd import lanes
from rover_envs.rovers.scoring.ledger import Records
from rover_envs.rovers.scoring.state import LAST, SUM, Params, Scoring

_PREFETCHED = 8 * lanes.WIDTH  # the processor fetches the rest of a longer row by itself


class Verdict(NamedTuple):
    """A window's score as it is recorded: rounded, weighted, and never full unless it counts."""

    quality: np.float32
    worth: np.float32
    full: bool


# The next three functions say which window pays, here and for coalitions. "first" needs none of
# its own: its verdicts have a quality of 1 if full and 0 if not, so the best is the first full one.


@jit
def outranks(quality: Any, held: Any) -> Any:
    """The best window pays, and among equals the earliest. For numbers, lanes and tuples."""
    return quality > held


@jit
def reopens(params: Params, poi: Index) -> bool:
    """Whether each step's window competes with no earlier one: under "last" and "sum"."""
    return params.scoring[poi] >= LAST


@jit
def keeps_earnings(params: Params, poi: Index) -> bool:
    """Whether what a POI has paid stays paid when it reopens."""
    return params.scoring[poi] == SUM


@jit
def prefetch(records: Records, world: Index, poi: Index) -> None:
    """A large batch's records are not in the cache, and waiting for each in turn is slow."""
    qualities, worths = records.quality_if[world, poi], records.worth_if[world, poi]
    for start in range(0, min(worths.size, _PREFETCHED), lanes.WIDTH):
        lanes.prefetch(qualities, start)
        lanes.prefetch(worths, start)


@jit
def set_observed(state: Scoring, world: Index, poi: Index, observed: bool) -> None:
    totals = state.totals
    totals.n_observed[world] += np.int64(observed) - np.int64(totals.poi_observed[world, poi])
    totals.poi_observed[world, poi] = observed


@jit
def set_worth(
    state: Scoring, world: Index, poi: Index, worth: np.float32, members: np.ndarray
) -> None:
    """Also moves the POI's local credit to the new members, unless its rule has its own."""
    records = state.records
    totals = state.totals
    kind = state.params.poi_type[poi]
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
    state: Scoring, world: Index, poi: Index, row: int, rover: Index, worth: np.float32
) -> None:
    at = world, poi, np.uint64(row), rover
    change = np.float64(worth) - np.float64(state.records.worth_if[at])
    state.totals.system_if[world, state.params.poi_type[poi], at[2], rover] += change
    state.records.worth_if[at] = worth


@jit
def set_worths_if(
    state: Scoring,
    world: Index,
    poi: Index,
    row: int,
    start: int,
    mask: lanes.Lanes,
    worth: np.float32,
) -> None:
    """`set_worth_if` for the rovers from `start` that `mask` selects."""
    worths = state.records.worth_if[world, poi, np.uint64(row)]
    totals = state.totals.system_if[world, state.params.poi_type[poi], np.uint64(row)]
    old = lanes.load(worths, start)
    new = lanes.where(mask, worth, old)
    lanes.store(worths, start, new)
    lanes.store(totals, start, lanes.load(totals, start) + (lanes.widen(new) - lanes.widen(old)))


@jit
def offer(state: Scoring, world: Index, poi: Index, verdict: Verdict, members: np.ndarray) -> None:
    """Keep the team's window if it is the best so far."""
    if verdict.full:
        set_observed(state, world, poi, True)
    if outranks(verdict.quality, state.records.quality[world, poi]):
        state.records.quality[world, poi] = verdict.quality
        set_worth(state, world, poi, verdict.worth, members)


@jit
def offer_if(
    state: Scoring, world: Index, poi: Index, row: int, rover: Index, verdict: Verdict
) -> None:
    """Keep a window, as one rover's counterfactual leaves it, if it is the best so far."""
    at = world, poi, np.uint64(row), rover
    if outranks(verdict.quality, state.records.quality_if[at]):
        state.records.quality_if[at] = verdict.quality
        set_worth_if(state, world, poi, row, rover, verdict.worth)


@jit
def offer_to_many(
    state: Scoring,
    world: Index,
    poi: Index,
    row: int,
    start: int,
    bits: np.uint64,
    verdict: Verdict,
) -> None:
    """`offer_if` for the rovers from `start` that `bits` selects."""
    qualities = state.records.quality_if[world, poi, np.uint64(row)]
    old = lanes.load(qualities, start)
    better = lanes.from_bits(bits) & outranks(lanes.splat(verdict.quality), old)
    if lanes.to_bits(better):
        lanes.store(qualities, start, lanes.where(better, verdict.quality, old))
        set_worths_if(state, world, poi, row, start, better, verdict.worth)


@jit
def offer_visit(state: Scoring, world: Index, poi: Index, rover: Index, credit: float) -> None:
    """Keep a visit's local credit if it is the rover's best at this POI."""
    old = state.records.best_visit[world, poi, rover]
    new = np.float32(credit) if np.float32(credit) > old else old
    state.records.best_visit[world, poi, rover] = new
    change = (np.float64(new) - np.float64(old)) * state.params.weight[poi]
    state.totals.local[world, state.params.poi_type[poi], rover] += change


@jit
def reopen(state: Scoring, world: Index, poi: Index) -> None:
    """Empty a POI's records, so that this step's window pays, beside earlier ones or instead."""
    records = state.records
    takes_back = not keeps_earnings(state.params, poi)
    everyone = lanes.from_bits(lanes.ALL)
    local = state.totals.local[world, state.params.poi_type[poi]]
    if takes_back:
        set_worth(state, world, poi, np.float32(0), records.members[world, poi])
    records.quality[world, poi] = records.worth[world, poi] = 0
    for row in range(records.worth_if.shape[2]):
        qualities, worths = records.quality_if[world, poi, row], records.worth_if[world, poi, row]
        for start in range(0, len(worths), lanes.WIDTH):
            if takes_back:
                set_worths_if(state, world, poi, row, start, everyone, np.float32(0))
            lanes.store(worths, start, lanes.splat(0.0))
            lanes.store(qualities, start, lanes.splat(0.0))
    credits = records.best_visit[world, poi]
    for start in range(0, len(credits), lanes.WIDTH):
        if takes_back:
            earned = lanes.widen(lanes.load(credits, start)) * state.params.weight[poi]
            lanes.store(local, start, lanes.load(local, start) - earned)
        lanes.store(credits, start, lanes.splat(0.0))
