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
from rover_envs.rovers.scoring import visits
from rover_envs.rovers.scoring.attendance import clear_counts, compile_listing
from rover_envs.rovers.scoring.changes import compile_change_finder
from rover_envs.rovers.scoring.closest import compile_pass_judge, rank_passes
from rover_envs.rovers.scoring.features import Features
from rover_envs.rovers.scoring.judging import compile_judge
from rover_envs.rovers.scoring.kernels import compile_visiting
from rover_envs.rovers.scoring.replay import Replay, Steps, replay_for, set_step
from rover_envs.rovers.scoring.state import BEST, FIRST, LAST, STEP, SUM
from rover_envs.rovers.state import VALUE
from rover_envs.rovers.trajectories import Episode

WINDOW = np.dtype(
    [
        *((name, np.int64) for name in ("poi", "step", "first", "size")),
        *((name, np.float64) for name in ("value", "quality")),
    ]
)
ATTENDEE = np.dtype([("rover", np.uint32), ("distance", np.float32)])
_NEVER = 2**62
_FIRST_ROOM = 1024


class Windows(NamedTuple):
    windows: np.ndarray  # of WINDOW, by POI
    starts: np.ndarray  # (POIs + 1): where each one's begin
    attendees: np.ndarray  # of ATTENDEE, from each window's `first`
    may_skip: np.ndarray  # by POI: its windows are in falling order of quality, and else of time
    after: np.ndarray  # (POI types, POI types)
    observed_at: np.ndarray  # working space, by POI type


class Coalitions:
    """Prepared once for an episode. It holds this thread's `Replay`, so use one at a time."""

    def __init__(self, episode: Episode) -> None:
        tables, paths = episode.tables, (episode.rover_positions, episode.rover_active)
        self._replay = replay = replay_for(episode, episode.rover_types)
        self._types = tables.poi_types
        self._windows: Any = 0
        self.visitors = np.zeros((len(self._types), len(episode.rover_types)), bool)
        """(POIs, rovers): who is in any window that can count."""
        if replay.features.closest:
            self._kernel = replay.kernel(_compile_pass_payer)
            replay.score(episode, *paths)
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
    params, tables, (n_pois, n_rovers) = replay.state.params, episode.tables, visitors.shape
    lister = replay.kernel(_compile_window_lister)
    steps = replay.start(episode, episode.rover_positions, episode.rover_active)
    step, counts = params.first_step, np.zeros(2, np.int64)
    windows, attendees = np.empty(_FIRST_ROOM, WINDOW), np.empty(_FIRST_ROOM, ATTENDEE)
    while step < len(steps.rovers):
        n_windows, n_attendees = counts.tolist()
        windows = _with_room(windows, n_windows + n_pois)
        attendees = _with_room(attendees, n_attendees + n_pois * n_rovers)
        step = lister.run(replay.packed, steps, step, windows, attendees, counts, visitors)

    windows, scoring = windows[: counts[0]], params.scoring
    if np.count_nonzero(only_latest := (scoring == LAST) & ~replay.is_key):
        latest, poi = np.minimum(params.last_open, len(steps.rovers) - 1), windows["poi"]
        windows = windows[~only_latest[poi] | (windows["step"] == latest[poi])]
    takes_one = (scoring == BEST) | (scoring == FIRST)
    may_skip, poi = replay.features.monotone & takes_one & ~replay.is_key, windows["poi"]
    windows = windows.take(np.lexsort((windows["step"], -windows["quality"] * may_skip[poi], poi)))
    starts = np.searchsorted(windows["poi"], np.arange(n_pois + 1))
    replay.state.worlds.step[0] = len(episode.rover_active) - 1
    spare = np.empty(len(tables.pois), np.int64)
    return Windows(windows, starts, attendees, may_skip, tables.prerequisites, spare)


def _with_room(array: np.ndarray, needed: int) -> np.ndarray:
    if needed <= len(array):
        return array
    larger = allocate("the episode's windows", lambda zeros: zeros((2 * needed,), array.dtype))
    larger[: len(array)] = array
    return larger


def _compile_window_lister(features: Features) -> Any:
    visit, ranked = compile_visiting(features), features.ranked
    # A coalition can unlock a POI at any step, so with locks a window counts even if unchanged.
    restless = features._replace(restless=features.restless or features.locks)
    list_candidates, has_changed = compile_change_finder(restless)
    view, list_actual, _, _ = compile_listing(ranked, features.typed)
    judge = compile_judge(features.rules, features.by_type, features.takes_first)

    @jit
    def list_step(
        state: Any,
        windows: np.ndarray,
        attendees: np.ndarray,
        counts: np.ndarray,
        visitors: np.ndarray,
    ) -> None:
        world, lists = np.uint64(0), state.space.actual
        ring = visits.ring_at(state, world)
        visit(state, world, ring.now)
        for index in range(list_candidates(state, world, ring)):
            poi = np.uint64(state.space.listed[index])
            if has_changed(state, world, ring, poi):
                window, size = windows[counts[0]], list_actual(state, poi)
                window["poi"], window["step"] = poi, state.worlds.step[world]
                window["first"], window["size"] = counts[1], size
                window["value"] = value = np.float64(state.worlds.pois[VALUE, world, poi])
                window["quality"] = judge(state, poi, view(state, lists, 0, size), value).quality
                for rank in range(size):
                    attendee = attendees[counts[1] + rank]
                    attendee["rover"], attendee["distance"] = (
                        lists.rovers[rank],
                        lists.distances[rank],
                    )
                    visitors[poi, lists.rovers[rank]] = True
                counts[0] += 1
                counts[1] += size

    def list_windows(
        state: Any,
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
    typed, view = features.typed, compile_listing(features.ranked, features.typed).view
    judge = compile_judge(features.rules, features.by_type, features.takes_first)

    @jit
    def list_present(state: Any, listed: Windows, window: Any, members: np.ndarray) -> Index:
        lists, size = state.space.changed, np.uint64(0)
        if typed:
            clear_counts(lists.counts)
        for entry in range(np.uint64(window["first"]), np.uint64(window["first"] + window["size"])):
            rover = listed.attendees[entry]["rover"]
            present = is_member(members, rover)
            lists.distances[size] = listed.attendees[entry]["distance"]
            if typed:
                lists.types[size] = kind = state.params.rover_type[rover]
                lists.counts[np.uint32(kind)] += present
            size += np.uint64(present)
        return np.int64(size)

    @jit
    def pay_poi(state: Any, listed: Windows, poi: Index, members: np.ndarray) -> float:
        params, kind, locked_until = state.params, state.params.poi_type[poi], -1
        for other in range(len(listed.after)):
            if listed.after[kind, other]:
                locked_until = max(locked_until, listed.observed_at[other])
        scoring, latest = params.scoring[poi], min(params.last_open[poi], state.worlds.step[0])
        quality, step, paid = 0.0, 0, 0.0
        for index in range(listed.starts[poi], listed.starts[poi + np.uint64(1)]):
            window = listed.windows[np.uint64(index)]
            if listed.may_skip[poi] and (window["quality"], step) <= (quality, window["step"]):
                break
            size = list_present(state, listed, window, members)
            if size < params.fewest[poi] or window["step"] <= locked_until:
                continue
            verdict = judge(state, poi, view(state, state.space.changed, 0, size), window["value"])
            if verdict.full:
                listed.observed_at[kind] = min(listed.observed_at[kind], window["step"])
            if scoring == SUM or (scoring == LAST and window["step"] == latest):
                paid += verdict.worth if verdict.quality > 0 else 0.0
            elif scoring != LAST and (verdict.quality, step) > (quality, window["step"]):
                quality, step, paid = verdict.quality, window["step"], np.float64(verdict.worth)
        return paid

    def pay_coalitions(
        state: Any, listed: Windows, sets: np.ndarray, pois: np.ndarray, paid: np.ndarray
    ) -> None:
        for coalition in range(len(sets)):
            for kind in range(len(listed.after)):
                listed.observed_at[kind] = _NEVER
            for poi in pois:
                paid[coalition, poi] = pay_poi(state, listed, np.uint64(poi), sets[coalition])

    return pay_coalitions


def _compile_pass_payer(features: Features) -> Any:
    judge_passes = compile_pass_judge(features)

    def pay_coalitions(
        state: Any, unused: int, sets: np.ndarray, pois: np.ndarray, paid: np.ndarray
    ) -> None:
        world = np.uint64(0)
        for coalition in range(len(sets)):
            for poi in pois:
                size = rank_passes(state, world, np.uint64(poi), sets[coalition])
                paid[coalition, poi] = judge_passes(state, world, np.uint64(poi), size, -1, 0)[0]

    return pay_coalitions
