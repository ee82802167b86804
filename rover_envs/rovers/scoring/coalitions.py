"""What each POI would have paid with only some of the rovers, for many such sets at once.

The episode's windows are listed once. A coalition then only strikes rovers out of them, and under
a monotone rule it skips each window that was no better, even whole, than one that it has found.
"""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.bitset import as_bitsets, is_member
from rover_envs.core.jit import Index, jit
from rover_envs.core.memory import allocate
from rover_envs.core.packed import pack
from rover_envs.rovers.scoring import locks, records, visits
from rover_envs.rovers.scoring.attendance import clear_counts, compile_listing, note_type
from rover_envs.rovers.scoring.changes import compile_change_finder
from rover_envs.rovers.scoring.closest import compile_pass_judge, rank_passes
from rover_envs.rovers.scoring.features import Features
from rover_envs.rovers.scoring.judging import compile_judge
from rover_envs.rovers.scoring.kernels import compile_visiting
from rover_envs.rovers.scoring.replay import Replay, Steps, replay_for, set_step
from rover_envs.rovers.scoring.state import LAST, STEP, Scoring
from rover_envs.rovers.trajectories import Episode

WINDOW = np.dtype(
    [(name, np.int64) for name in ("poi", "step", "first", "size")]
    + [(name, np.float64) for name in ("value", "quality")]
)
ATTENDEE = np.dtype([("rover", np.uint32), ("distance", np.float32)])
ATTENDEE_WITH_STEPS = np.dtype([*ATTENDEE.descr, ("steps", np.uint32)])
_NO_WINDOW = 0.0, 0  # windows come out of order here, so each ranks by (quality, −step)
_FIRST_ROOM = 1024


class Windows(NamedTuple):
    windows: np.ndarray  # of WINDOW, by POI
    starts: np.ndarray  # (POIs + 1): where each one's begin
    attendees: np.ndarray  # of ATTENDEE, from each window's `first`
    may_skip: np.ndarray  # by POI: whether its windows are best first, and not in order of time
    observed_at: np.ndarray  # working space, by POI type


class Coalitions:
    """Prepared once for an episode. It holds this thread's `Replay`, so use one at a time."""

    def __init__(self, episode: Episode) -> None:
        self._replay = replay = replay_for(episode, episode.rover_types)
        self._types = episode.tables.poi_types
        self._windows: Any = 0
        self.visitors = np.zeros((len(self._types), len(episode.rover_types)), bool)
        """(POIs, rovers): who is in any window that can count."""
        if replay.features.closest_passes:
            self._kernel = replay.kernel(_compile_pass_payer)
            replay.score(episode, episode.rover_positions, episode.rover_active)
            self.visitors |= replay.state.passes[0, :, STEP] > 0
        else:
            self._kernel = replay.kernel(_compile_window_payer)
            self._windows = pack(_list_windows(episode, replay, self.visitors))

    def paid(self, members: np.ndarray, pois: np.ndarray | None = None) -> np.ndarray:
        """(coalitions, POIs), from (coalitions, rovers) booleans.

        `pois` lists those to score, which must hold any that they come after.
        """
        shape = len(members), len(self._types)
        paid = allocate(f"{shape[0]:,} coalitions", lambda zeros: zeros(shape, np.float64))
        order = self._replay.poi_order
        if pois is not None:
            order = order[np.bincount(pois, minlength=len(order))[order] > 0]
        self._kernel.run(self._replay.packed, self._windows, as_bitsets(members), order, paid)
        return paid


def _list_windows(episode: Episode, replay: Replay, visitors: np.ndarray) -> Windows:
    """Also marks the `visitors`."""
    params = replay.state.params
    n_pois, n_rovers = visitors.shape
    lister = replay.kernel(_compile_window_lister)
    steps = replay.start(episode, episode.rover_positions, episode.rover_active)
    step = params.first_step
    counts = np.zeros(2, np.int64)  # of windows and of attendees
    windows = np.empty(_FIRST_ROOM, WINDOW)
    attendees = np.empty(
        _FIRST_ROOM, ATTENDEE_WITH_STEPS if replay.features.counts_steps else ATTENDEE
    )
    while step < len(steps.rovers):
        n_windows, n_attendees = counts.tolist()
        windows = _with_room(windows, n_windows + n_pois)
        attendees = _with_room(attendees, n_attendees + n_pois * n_rovers)
        step = lister.run(replay.packed, steps, step, windows, attendees, counts, visitors)

    windows = windows[: counts[0]]
    # A POI that unlocks others needs all its windows in order of time, to tell when it does.
    only_latest = (params.scoring == LAST) & ~replay.unlocks_others
    if np.count_nonzero(only_latest):
        latest = np.minimum(params.last_open, len(steps.rovers) - 1)[windows["poi"]]
        windows = windows[~only_latest[windows["poi"]] | (windows["step"] == latest)]
    in_time_order = replay.unlocks_others | records.reopens(params, slice(None))
    may_skip = ~in_time_order & replay.features.monotone
    poi = windows["poi"]
    windows = windows.take(np.lexsort((windows["step"], -windows["quality"] * may_skip[poi], poi)))
    starts = np.searchsorted(windows["poi"], np.arange(n_pois + 1))
    replay.state.worlds.step[0] = len(episode.rover_active) - 1
    return Windows(windows, starts, attendees, may_skip, np.empty(len(params.after)))


def _with_room(array: np.ndarray, needed: int) -> np.ndarray:
    if needed <= len(array):
        return array
    larger = allocate("the episode's windows", lambda zeros: zeros((2 * needed,), array.dtype))
    larger[: len(array)] = array
    return larger


def _compile_window_lister(features: Features) -> Any:
    counts_steps = features.counts_steps
    visit = compile_visiting(features)
    # A coalition can unlock a POI at any step, so with locks a window counts even if unchanged.
    every_window = features._replace(always_due=features.always_due or features.has_locks)
    list_candidates, has_changed = compile_change_finder(every_window)
    view, list_actual, _, _ = compile_listing(features)
    judge = compile_judge(features)

    @jit
    def list_step(
        state: Scoring,
        windows: np.ndarray,
        attendees: np.ndarray,
        counts: np.ndarray,
        visitors: np.ndarray,
    ) -> None:
        world = np.uint64(0)
        lists = state.space.actual
        ring = visits.ring_at(state, world)
        visit(state, world, ring.now)
        for index in range(list_candidates(state, world, ring)):
            poi = np.uint64(state.space.listed[index])
            if has_changed(state, world, ring, poi):
                size = list_actual(state, world, poi)
                window = windows[counts[0]]
                window["poi"] = poi
                window["step"] = state.worlds.step[world]
                window["first"] = counts[1]
                window["size"] = size
                window["value"] = value = visits.poi_value(state, world, poi)
                window["quality"] = judge(state, poi, view(state, lists, 0, size), value).quality
                for rank in range(size):
                    attendee = attendees[counts[1] + rank]
                    attendee["rover"] = lists.rovers[rank]
                    attendee["distance"] = lists.distances[rank]
                    if counts_steps:
                        attendee["steps"] = lists.steps[rank]
                    visitors[poi, lists.rovers[rank]] = True
                counts[0] += 1
                counts[1] += size

    def list_windows(
        state: Scoring,
        steps: Steps,
        step: int,
        windows: np.ndarray,
        attendees: np.ndarray,
        counts: np.ndarray,
        visitors: np.ndarray,
    ) -> int:
        """From `step` on, while there is room for a step's most. Returns the step that is next."""
        while (
            step < len(steps.rovers)
            and counts[0] + len(visitors) <= len(windows)
            and counts[1] + visitors.size <= len(attendees)
        ):
            set_step(state, steps, step)
            list_step(state, windows, attendees, counts, visitors)
            step += 1
        return step

    return list_windows


def _compile_window_payer(features: Features) -> Any:
    needs_types = features.needs_types
    counts_steps = features.counts_steps
    view = compile_listing(features).view
    judge = compile_judge(features)

    @jit
    def list_present(
        state: Scoring, listed: Windows, window: np.void, members: np.ndarray
    ) -> Index:
        lists = state.space.changed
        size = np.uint64(0)
        if needs_types:
            clear_counts(lists.counts)
        for entry in range(np.uint64(window["first"]), np.uint64(window["first"] + window["size"])):
            rover = listed.attendees[entry]["rover"]
            present = is_member(members, rover)
            lists.distances[size] = listed.attendees[entry]["distance"]
            if counts_steps:
                lists.steps[size] = listed.attendees[entry]["steps"]
            if needs_types:
                note_type(state.params, lists, size, rover, present)
            size += np.uint64(present)
        return np.int64(size)

    @jit
    def pay_poi(state: Scoring, listed: Windows, poi: Index, members: np.ndarray) -> float:
        params = state.params
        kind = state.params.poi_type[poi]
        locked_until = locks.locked_until(params.after[kind], listed.observed_at)
        held = _NO_WINDOW
        kept = worth = 0.0
        for index in range(listed.starts[poi], listed.starts[poi + np.uint64(1)]):
            window = listed.windows[np.uint64(index)]
            step = window["step"]
            if listed.may_skip[poi] and not records.outranks((window["quality"], -step), held):
                break
            size = list_present(state, listed, window, members)
            if size < params.fewest[poi] or step <= locked_until:
                continue
            verdict = judge(state, poi, view(state, state.space.changed, 0, size), window["value"])
            if verdict.full:
                listed.observed_at[kind] = min(listed.observed_at[kind], step)
            if records.reopens(params, poi):
                kept = kept + worth if records.keeps_earnings(params, poi) else 0.0
                held, worth = _NO_WINDOW, 0.0
            rank = np.float64(verdict.quality), -step
            if records.outranks(rank, held):
                held, worth = rank, np.float64(verdict.worth)
        held_step = -held[1]
        reopened = held_step < min(params.last_open[poi], state.worlds.step[0])
        if records.reopens(params, poi) and reopened and not records.keeps_earnings(params, poi):
            return 0.0
        return kept + worth

    def pay_coalitions(
        state: Scoring, listed: Windows, sets: np.ndarray, pois: np.ndarray, paid: np.ndarray
    ) -> None:
        for coalition in range(len(sets)):
            for kind in range(len(listed.observed_at)):
                listed.observed_at[kind] = np.inf
            for poi in pois:
                paid[coalition, poi] = pay_poi(state, listed, np.uint64(poi), sets[coalition])

    return pay_coalitions


def _compile_pass_payer(features: Features) -> Any:
    judge_passes = compile_pass_judge(features)

    def pay_coalitions(
        state: Scoring, unused: int, sets: np.ndarray, pois: np.ndarray, paid: np.ndarray
    ) -> None:
        world = np.uint64(0)
        for coalition in range(len(sets)):
            for poi in pois:
                size = rank_passes(state, world, np.uint64(poi), sets[coalition])
                paid[coalition, poi] = judge_passes(state, world, np.uint64(poi), size, -1, 0)[0]

    return pay_coalitions
