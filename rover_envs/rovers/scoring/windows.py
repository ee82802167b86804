"""From a changed window to the records: the one body of code that serves every team rule.

The window is scored as it was, and offered to all counterfactuals that leave it so. Each of the
others gets an attendance of its own. That serves D, D++ and every `Difference` alike.
"""

from typing import Any

import numpy as np

from rover_envs.core.bitset import EMPTY, bit_of, lane_bits, pop, word_of
from rover_envs.core.jit import Index, jit
from rover_envs.core.simd import lanes
from rover_envs.rovers.scoring import edits, locks, records, visits
from rover_envs.rovers.scoring.attendance import compile_listing
from rover_envs.rovers.scoring.changes import compile_change_finder
from rover_envs.rovers.scoring.features import Features
from rover_envs.rovers.scoring.judging import compile_judge
from rover_envs.rovers.scoring.ledger import REMOVED
from rover_envs.rovers.scoring.records import Verdict
from rover_envs.rovers.scoring.state import Scoring
from rover_envs.rovers.scoring.visits import Ring

_CACHED_RECORDS = 2**16  # more than these do not fit the processor's cache


@jit
def _offer_if_unlocked(
    state: Scoring, world: Index, poi: Index, row: int, rover: Index, verdict: Verdict
) -> None:
    number = np.int64(rover)
    if locks.admit(state, world, poi, row, word_of(number), bit_of(number), verdict.full):
        records.offer_if(state, world, poi, row, rover, verdict)


@jit
def _offer_to_unlocked(
    state: Scoring,
    world: Index,
    poi: Index,
    row: int,
    start: int,
    bits: np.uint64,
    verdict: Verdict,
) -> None:
    bits = (bits & lanes.ALL) << np.uint64(start & 63)
    bits = locks.admit(state, world, poi, row, word_of(start), bits, verdict.full)
    records.offer_to_many(state, world, poi, row, start, lane_bits(bits, start), verdict)


def compile_window_scorer(features: Features) -> Any:
    """`score_step(state, world, ring)`, which follows `visits.find_visitors`."""
    monotone = features.monotone
    needs_types = features.needs_types
    has_locks = features.has_locks
    has_copies = features.has_copies
    has_edits = features.has_edits
    counts_steps = features.counts_steps
    judge = compile_judge(features)
    view, list_actual, without, with_copies = compile_listing(features)
    list_candidates, has_changed = compile_change_finder(features)
    offer_if = _offer_if_unlocked if has_locks else records.offer_if
    offer_to_many = _offer_to_unlocked if has_locks else records.offer_to_many

    @jit
    def score_copies(state: Scoring, world: Index, poi: Index, size: int, value: float) -> None:
        params = state.params
        for index in range(len(params.copies)):
            copies = params.copies[index]
            if params.scores_nearest[params.poi_type[poi]]:  # no team has room for more
                copies = min(copies, params.team_size[poi])
            for rank in range(size if size + copies >= params.fewest[poi] else 0):
                verdict = judge(state, poi, with_copies(state, poi, size, rank, copies), value)
                offer_if(state, world, poi, 1 + index, state.space.actual.rovers[rank], verdict)

    @jit
    def score_edited(
        state: Scoring,
        world: Index,
        ring: Ring,
        poi: Index,
        size: int,
        value: float,
        actual: Verdict,
    ) -> None:
        row = 1 + len(state.params.copies)
        removes = edits.removes_others(state, world, ring)
        for start in range(0, len(state.space.closest), lanes.WIDTH):
            differs = edits.measure_edited(
                state, world, ring, poi, size, start, removes, counts_steps
            )
            offer_to_many(state, world, poi, row, start, ~differs, actual)
            while differs != EMPTY:
                lane, differs = pop(differs, 0)
                rover = np.uint32(start + lane)
                count = edits.list_edited(
                    state, world, poi, size, rover, removes, needs_types, counts_steps
                )
                if count >= state.params.fewest[poi]:
                    verdict = judge(state, poi, view(state, state.space.changed, 0, count), value)
                    offer_if(state, world, poi, row, rover, verdict)

    @jit
    def score_window(state: Scoring, world: Index, ring: Ring, poi: Index) -> None:
        size = list_actual(state, world, poi)
        value = visits.poi_value(state, world, poi)
        members = state.space.members[poi]
        lists = state.space.actual
        if has_edits:
            verdict = Verdict(np.float32(0), np.float32(0), False)
            if size:
                verdict = judge(state, poi, view(state, lists, 0, size), value)
            score_edited(state, world, ring, poi, size, value, verdict)
        else:
            verdict = judge(state, poi, view(state, lists, 0, size), value)
        if has_copies:
            score_copies(state, world, poi, size, value)

        if verdict.quality > 0:
            unlocked = True
            if has_locks:
                unlocked = locks.admits_team(state, world, poi, verdict.full)
            if unlocked:
                records.offer(state, world, poi, verdict, members)
            for row in range(1 + len(state.params.copies) if has_copies else 1):
                for start in range(0, len(state.space.closest), lanes.WIDTH):
                    others = lane_bits(~members[word_of(start)], start)
                    offer_to_many(state, world, poi, row, start, others, verdict)
        if size > 1 and (verdict.quality > 0 or not monotone):
            for rank in range(size):
                fewer = judge(state, poi, without(state, size, rank), value)
                offer_if(state, world, poi, REMOVED, lists.rovers[rank], fewer)

    @jit
    def score_step(state: Scoring, world: Index, ring: Ring) -> None:
        if has_locks:
            locks.unlock(state.locks, state.params.after, world)
        n_candidates = list_candidates(state, world, ring)
        if state.records.worth_if.size > _CACHED_RECORDS:
            for index in range(n_candidates):
                records.prefetch(state.records, world, np.uint64(state.space.listed[index]))
        for index in range(n_candidates):
            poi = np.uint64(state.space.listed[index])
            if has_changed(state, world, ring, poi):
                score_window(state, world, ring, poi)

    return score_step
