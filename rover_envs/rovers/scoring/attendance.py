"""Lists the attendance of a window: as it was, with a rover removed, and with rovers added."""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.bitset import list_members
from rover_envs.core.jit import Index, jit
from rover_envs.core.simd.ranking import rank_of
from rover_envs.rovers.scoring.features import Features
from rover_envs.rovers.scoring.rules import Attendance
from rover_envs.rovers.scoring.state import Attendees, Params, Scoring
from rover_envs.rovers.scoring.visits import delta


class Listing(NamedTuple):
    """Compiled functions. They fill in only what the rules read."""

    view: Any
    actual: Any
    without: Any
    with_copies: Any


@jit
def clear_counts(counts: np.ndarray) -> None:
    counts[0] = counts[1] = 0
    for kind in range(2, len(counts)):
        counts[kind] = 0


@jit
def note_type(params: Params, lists: Attendees, rank: Index, rover: Index, counted: bool) -> None:
    lists.types[rank] = kind = params.rover_type[rover]
    lists.counts[np.uint32(kind)] += counted


@jit
def insert_ranked(
    rovers: np.ndarray, keys: np.ndarray, count: int, rover: Index, key: np.float32
) -> None:
    """Add a rover to `count` others that are in order of their keys, and then of their numbers."""
    rank = np.uint64(count)
    while rank:
        before = rank - np.uint64(1)
        if keys[before] < key or (keys[before] == key and rovers[before] < rover):
            break
        rovers[rank], keys[rank] = rovers[before], keys[before]
        rank = before
    rovers[rank], keys[rank] = rover, key


@jit
def n_added(params: Params, poi: Index, own_type: np.int32, kind: int, wanted: int) -> int:
    """How many rovers of type `kind` D++ adds beside one of `own_type`, while `wanted` remain."""
    poi_type = params.poi_type[poi]
    if not params.by_type[poi_type]:
        return wanted if kind == own_type else 0
    return min(max(params.team[poi_type, kind] - (kind == own_type), 0), wanted)


def compile_listing(features: Features) -> Listing:
    """Unless the rules need them, distances stay empty and all rovers count as the first type."""
    needs_distances = features.needs_distances
    needs_types = features.needs_types
    counts_steps = features.counts_steps

    @jit
    def view(state: Scoring, lists: Attendees, first: int, size: int) -> Attendance:
        distances = lists.distances[first : first + size if needs_distances else first]
        counts = lists.counts[: state.params.team.shape[1]]
        types = lists.types[first : first + size]
        steps = lists.steps[first : first + size]
        if needs_types:
            blue, green = lists.counts[0], lists.counts[1]
            return Attendance(size, blue, green, distances, counts, types, steps)
        lists.counts[0] = size
        return Attendance(size, size, 0, distances, counts, types, steps)

    @jit
    def actual(state: Scoring, world: Index, poi: Index) -> int:
        """List the window's members in `space.actual`, nearest first if need be; count them."""
        space = state.space
        lists = state.space.actual
        size = list_members(space.members[poi], space.by_number)
        if needs_types:
            clear_counts(lists.counts)
        for index in range(size):
            rover = space.by_number[index]
            rank = np.uint64(rank_of(space.closest, np.int64(rover)) if needs_distances else index)
            lists.rovers[rank] = rover
            if needs_distances:
                lists.distances[rank] = delta(state.params, space.closest[rover])
            if counts_steps:
                lists.steps[rank] = state.visits.steps[world, poi, rover]
            if needs_types:
                note_type(state.params, lists, rank, rover, True)
        return size

    @jit
    def without(state: Scoring, size: int, rank: int) -> Attendance:
        """Less one rover, which is swapped to the front so that the rest stay in order.

        It reorders `space.actual`, so call it after all else, and for each rank in turn.
        """
        lists = state.space.actual
        if needs_distances:
            lists.distances[0], lists.distances[rank] = lists.distances[rank], lists.distances[0]
        if counts_steps:
            lists.steps[0], lists.steps[rank] = lists.steps[rank], lists.steps[0]
        if needs_types:
            lists.counts[np.uint32(lists.types[0])] += rank > 0  # the one removed before is back
            lists.types[0], lists.types[rank] = lists.types[rank], lists.types[0]
            lists.counts[np.uint32(lists.types[0])] -= 1
        return view(state, lists, 1, size - 1)

    @jit
    def with_copies(state: Scoring, poi: Index, size: int, rank: int, copies: int) -> Attendance:
        """With more rovers, all on the path of the attendee at `rank`."""
        source = state.space.actual
        lists = state.space.changed
        params = state.params
        added = copies
        if needs_types:
            added = 0
            for kind in range(params.team.shape[1]):
                more = n_added(params, poi, source.types[rank], kind, copies - added)
                lists.counts[kind] = source.counts[kind] + more
                for place in range(added, added + more):
                    lists.types[np.uint64(rank + 1 + place)] = kind
                added += more
            for place in range(size):
                lists.types[np.uint64(place + added * (place > rank))] = source.types[place]
        for place in range(size + added):
            origin = np.uint64(place if place < rank else max(rank, place - added))
            if needs_distances:
                lists.distances[place] = source.distances[origin]
            if counts_steps:
                lists.steps[place] = source.steps[origin]
        return view(state, lists, 0, size + added)

    return Listing(view, actual, without, with_copies)
