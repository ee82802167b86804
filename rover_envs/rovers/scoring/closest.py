"""The other reading of the paper's §3: of all a rover's visits to a POI, only the closest counts.

A closer pass can break up a team, so a POI is scored afresh whenever one of its passes changes.
"""

from typing import Any

import numpy as np

from rover_envs.core.bitset import EMPTY, add_member, is_member, list_members
from rover_envs.core.jit import Index, jit
from rover_envs.core.simd import lanes
from rover_envs.rovers.scoring import records, visits
from rover_envs.rovers.scoring.attendance import insert_ranked
from rover_envs.rovers.scoring.changes import compile_visit_crediting
from rover_envs.rovers.scoring.features import Features
from rover_envs.rovers.scoring.judging import compile_judge
from rover_envs.rovers.scoring.ledger import REMOVED
from rover_envs.rovers.scoring.records import Verdict
from rover_envs.rovers.scoring.rules import Attendance
from rover_envs.rovers.scoring.state import MATTERS, SQ_DISTANCE, STEP, TYPE, Scoring


@jit
def rank_passes(state: Scoring, world: Index, poi: Index, included: np.ndarray) -> int:
    """List in `space.actual` those of the set `included` that have a pass; count them.

    They are in order of distance where the team is the nearest, and else of time.
    """
    passes = state.passes[world, poi]
    lists = state.space.actual
    size = 0
    order = SQ_DISTANCE if state.params.scores_nearest[state.params.poi_type[poi]] else STEP
    for number in range(passes.shape[1]):
        rover = np.uint32(number)
        if passes[STEP, rover] > 0 and is_member(included, rover):
            insert_ranked(lists.rovers, lists.distances, size, rover, passes[order, rover])
            size += 1
    return size


@jit
def _line_up(
    state: Scoring, world: Index, poi: Index, size: int, changed: int, copies: int
) -> Index:
    """List the ranked passes in `space.line`, and count them.

    The one at rank `changed` gets `copies` added; −1 copies drops it.
    """
    passes = state.passes[world, poi]
    line = state.space.line
    count = np.uint64(0)
    in_pairs = state.params.by_type[state.params.poi_type[poi]]
    for rank in range(size):
        rover = state.space.actual.rovers[rank]
        for copy in range(1 + (min(copies, 1) if in_pairs else copies) if rank == changed else 1):
            line[count, SQ_DISTANCE] = passes[SQ_DISTANCE, rover]
            line[count, STEP] = passes[STEP, rover]
            line[count, TYPE] = (state.params.rover_type[rover] > 0) != (in_pairs & (copy > 0))
            line[count, MATTERS] = False
            count += np.uint64(1)
    return np.int64(count)


@jit
def _partners_outward(
    line: np.ndarray, team_size: int, window: int, sq_distances: np.ndarray
) -> int:
    """§3's procedure: the closest rover takes partners, nearest first, that keep the team within
    the window. If it finds too few, the next closest tries. Returns the size of the team, or 0.

    A pass matters if it was ever taken as a partner, or leads the team.
    """
    for leader in range(len(line) - team_size + 1):
        size = 0
        earliest = latest = line[leader, STEP]
        for rank in range(leader, len(line)):
            step = line[rank, STEP]
            if max(latest, step) - min(earliest, step) <= window:
                earliest, latest = min(earliest, step), max(latest, step)
                sq_distances[size] = line[rank, SQ_DISTANCE]
                line[rank, MATTERS] += size > 0
                size += 1
                if size == team_size:
                    line[leader, MATTERS] = True
                    return size
    return 0


def compile_pass_judge(features: Features) -> Any:
    """`judge_passes(state, world, poi, size, changed, copies)`, which follows `rank_passes`.

    It gives the worth and whether the POI is fully observed, and marks the passes that matter.
    """
    judge = compile_judge(features)

    @jit
    def verdict_on(state: Scoring, world: Index, poi: Index, size: int, green: int) -> Verdict:
        lists = state.space.changed
        value = visits.poi_value(state, world, poi)
        attendance = Attendance(
            size, size - green, green, lists.distances, lists.counts, lists.types, lists.steps
        )
        return judge(state, poi, attendance, value)

    @jit
    def judge_passes(
        state: Scoring, world: Index, poi: Index, size: int, changed: int, copies: int
    ) -> tuple[np.float32, bool]:
        params = state.params
        distances = state.space.changed.distances
        line = state.space.line[: _line_up(state, world, poi, size, changed, copies)]
        window = params.time_window
        quality, worth, full = np.float32(0), np.float32(0), False
        if params.scores_nearest[params.poi_type[poi]]:
            size = _partners_outward(line, params.team_size[poi], window, distances)
            for rank in range(size):
                distances[rank] = visits.delta(params, distances[rank])
            return verdict_on(state, world, poi, size, 0)[1:] if size else (worth, full)
        best_first = best_stop = first = green = 0
        for last in range(len(line)):
            green += int(line[last, TYPE])
            while line[last, STEP] - line[first, STEP] > window:
                green -= int(line[first, TYPE])
                first += 1
            if last + 1 < len(line) and line[last + 1, STEP] - line[first, STEP] <= window:
                continue  # the next window has all of these and one more
            verdict = verdict_on(state, world, poi, last + 1 - first, green)
            if records.outranks(verdict.quality, quality):
                quality, worth, full = verdict
                best_first, best_stop = first, last + 1
        for rank in range(best_first, best_stop):
            line[rank, MATTERS] = True
        return worth, full

    return judge_passes


@jit
def _note_passes(state: Scoring, world: Index, poi: Index, now: int) -> bool:
    """Keep each visit that is its rover's closest so far; say whether any is."""
    passes = state.passes[world, poi]
    team = state.space.by_number
    closer = False
    for index in range(list_members(state.visits.visitors[world, now, :, poi], team)):
        rover = team[index]
        squared = visits.sq_distance_now(state, world, poi, rover)
        if passes[STEP, rover] == 0 or squared < passes[SQ_DISTANCE, rover]:
            passes[SQ_DISTANCE, rover] = squared
            passes[STEP, rover] = state.worlds.step[world] + 1
            closer = True
    return closer


def compile_closest_scorer(features: Features) -> Any:
    """Like `compile_window_scorer`, for the named rules."""
    judge_passes = compile_pass_judge(features)
    credit_visitors = compile_visit_crediting(features)
    credits_visits = credit_visitors is not None

    @jit
    def rescore(state: Scoring, world: Index, poi: Index) -> None:
        members = state.space.members[poi]
        ranked = state.space.actual.rovers
        size = rank_passes(state, world, poi, state.params.observers[:, poi])
        worth, full = judge_passes(state, world, poi, size, -1, 0)
        for word in range(len(members)):
            members[word] = EMPTY
        for rank in range(size):
            if state.space.line[rank, MATTERS]:
                add_member(members, ranked[rank])
        records.set_observed(state, world, poi, full)
        records.set_worth(state, world, poi, worth, members)

        everyone = lanes.from_bits(lanes.ALL)
        for row in range(1 + len(state.params.copies)):
            for start in range(0, len(state.space.closest), lanes.WIDTH):
                records.set_worths_if(state, world, poi, row, start, everyone, worth)
            copies = -1 if row == REMOVED else state.params.copies[row - 1]
            for rank in range(size):
                if copies > 0 or is_member(members, ranked[rank]):
                    worth_if = judge_passes(state, world, poi, size, rank, copies)[0]
                    records.set_worth_if(state, world, poi, row, ranked[rank], worth_if)

    @jit
    def score_step(state: Scoring, world: Index, ring: visits.Ring) -> None:
        now = ring.now
        visitors = state.visits.visitors[world, now]
        listed = state.space.listed
        for index in range(visits.list_visited(visitors, visitors, listed)):
            poi = np.uint64(listed[index])
            if _note_passes(state, world, poi, now):
                if credits_visits:
                    credit_visitors(state, world, poi, now)
                rescore(state, world, poi)

    return score_step
