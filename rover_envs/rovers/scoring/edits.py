"""The counterfactuals of a `Difference`: what it said of each step, and the windows that follow."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rover_envs.core.bitset import EMPTY, bit_of, is_member, lane_bits, word_of, words_for
from rover_envs.core.jit import Index, Kernel, jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH
from rover_envs.core.user_code import name_of
from rover_envs.core.validation import as_array, bounded_array, known_keys
from rover_envs.rovers.scoring import visits
from rover_envs.rovers.scoring.attendance import clear_counts, insert_ranked, note_type
from rover_envs.rovers.scoring.state import Scoring
from rover_envs.rovers.scoring.visits import Ring, visits_at
from rover_envs.rovers.state import X, Y, sq_length

_FURTHEST = 1e12


def checked_edit(
    function: Callable[..., Any], edit: Any, n_worlds: int, n_rovers: int, n_pois: int
) -> tuple[np.ndarray, ...]:
    """What a `Difference` returned, as arrays whose leading axis has all worlds, one, or none."""
    source = f"the result of {name_of(function)}"
    if not isinstance(edit, Mapping):
        raise TypeError(f"{source} must be a dict, not {type(edit).__name__}")
    widths = {"positions": 2, "absent": n_rovers, "pois": n_pois}
    arrays: list[np.ndarray] = []
    known_keys(f"key in {source}:", edit, widths)
    for key, width in widths.items():
        name = f"{key!r} in {source}"
        shape = n_worlds, n_rovers, width
        dtype = np.float32 if key == "positions" else np.bool_
        if key not in edit:
            arrays.append(np.empty((0, *shape[1:]), dtype))
            continue
        array = as_array(name, edit[key])
        if array.shape != shape[-array.ndim :]:
            raise ValueError(f"{name} must have shape {shape}, or its last axes, not {array.shape}")
        if key == "positions":
            bounded_array(name, array, array.shape, -_FURTHEST, _FURTHEST)
        elif array.dtype != np.bool_:
            raise TypeError(f"{name} must hold booleans, not {array.dtype}")
        if array.ndim < 3:
            array = np.broadcast_to(array, (1, *shape[1:]))
        arrays.append(np.require(array, dtype, ("C", "A", "W", "E")))
    return tuple(arrays)


@jit
def _as_sets(marks: np.ndarray, sets: np.ndarray) -> None:
    """From (rovers, things) booleans to (words, things), with a bit per rover."""
    for word in range(len(sets)):
        for thing in range(sets.shape[1]):
            sets[word, thing] = EMPTY
    for rover in range(len(marks)):
        row = marks[rover]
        out = sets[word_of(rover)]
        for thing in range(len(row)):
            out[thing] |= bit_of(rover) if row[thing] else EMPTY


@jit
def _fill_ring(marks: np.ndarray, world: Index, shared: np.ndarray, sets: np.ndarray) -> None:
    """Marks that serve all worlds are turned into sets once, in `shared`."""
    if len(marks) > 1:
        _as_sets(marks[world], sets)
    else:
        for word in range(len(sets)):
            for thing in range(sets.shape[1]):
                sets[word, thing] = shared[word, thing]


def _record(
    first: int,
    stop: int,
    state: Scoring,
    edit: tuple[np.ndarray, np.ndarray, np.ndarray],
    shared: tuple[np.ndarray, np.ndarray],
) -> None:
    positions, absent, pois = edit
    edits = state.edits
    if len(absent) == 1:
        _as_sets(absent[0], shared[0])
    if len(pois) == 1:
        _as_sets(pois[0], shared[1])
    for world in range(np.uint64(first), np.uint64(stop)):
        if not state.worlds.advanced[world]:
            continue
        now = visits.ring_at(state, world).now
        moved = edits.positions[world, now]
        visitors = edits.visitors[world, now]
        if len(positions):
            given = positions[world if len(positions) > 1 else np.uint64(0)]
            for rover in range(len(given)):
                moved[X, rover], moved[Y, rover] = given[rover, X], given[rover, Y]
        else:
            visits.note_rover_positions(state.worlds.rovers, world, moved)
        visits.find_visitors(state, world, moved[X], moved[Y], visitors)
        visits.keep_observers(state, world, visitors)
        _fill_ring(pois, world, shared[1], edits.applies[world, now])

        removers = edits.removers[world, now]
        any_other = EMPTY
        if len(absent):
            _fill_ring(absent, world, shared[0], removers)
            for word in range(len(removers)):
                themselves = EMPTY
                for rover in range(removers.shape[1]):
                    own = bit_of(rover) if word_of(rover) == word else EMPTY
                    themselves |= removers[word, rover] & own
                    removers[word, rover] &= ~own
                    any_other |= removers[word, rover]
                for poi in range(visitors.shape[1]):
                    visitors[word, poi] &= ~themselves
        edits.removes[world, now] = any_other != EMPTY


_RECORD = Kernel(_record)


def record_edit(first: int, stop: int, state: Scoring, edit: tuple[np.ndarray, ...]) -> None:
    """Note a checked edit in the rings of the worlds that advanced."""
    _, absent, pois = edit
    n_words = words_for(absent.shape[1])
    everywhere = np.full((n_words, pois.shape[2]), ~EMPTY)
    shared = np.empty((n_words, absent.shape[2]), np.uint64), everywhere
    _RECORD.run(first, stop, state, edit, shared)


@jit
def add_moved_visitors(state: Scoring, world: Index, now: int) -> None:
    """A POI that a rover visits only in its counterfactual has a window to score as well."""
    attending = state.visits.attending[world]
    moved = state.edits.visitors[world, now]
    for word in range(len(attending)):
        for poi in range(attending.shape[1]):
            attending[word, poi] |= moved[word, poi]


@jit
def moved_members(state: Scoring, world: Index, ring: Ring, poi: Index, word: int) -> np.uint64:
    members = EMPTY
    for slot in range(ring.oldest, ring.now + 1):
        members |= state.edits.visitors[world, slot, word, poi]
    return members


@jit
def removes_others(state: Scoring, world: Index, ring: Ring) -> bool:
    removes = False
    for slot in range(ring.oldest, ring.now + 1):
        removes |= state.edits.removes[world, slot]
    return removes


@jit
def _measure_member(
    state: Scoring, world: Index, ring: Ring, poi: Index, rover: Index, start: int
) -> tuple[lanes.Lanes, lanes.Lanes]:
    """One member's closest visit and its steps, in the others' counterfactuals from `start`."""
    edits = state.edits
    word = word_of(start)
    least = lanes.splat(np.inf)
    steps = lanes.splat(0.0)
    for slot in range(ring.oldest, ring.now + 1):
        place = visits.poi_position(state, world, poi, slot)
        there = state.visits.positions[world, slot]
        squared = lanes.splat(sq_length(place[X] - there[X, rover], place[Y] - there[Y, rover]))
        missing = edits.removers[world, slot, word, rover] & edits.applies[world, slot, word, poi]
        missing = missing if edits.removes[world, slot] else EMPTY
        visited = is_member(state.visits.visitors[world, slot, :, poi], rover)
        counted = lanes.from_bits(lane_bits(~missing, start) if visited else EMPTY)
        least = lanes.where(counted, lanes.minimum(squared, least), least)
        steps = visits.add_step(steps, counted)
    return least, steps


@jit
def measure_edited(
    state: Scoring,
    world: Index,
    ring: Ring,
    poi: Index,
    size: int,
    start: int,
    removes: bool,
    counts_steps: bool,
) -> np.uint64:
    """Fill `space.edited` for the counterfactuals from `start`; give those whose window differs.

    Its first row has each rover's own closest visit. With `removes`, member i has row 1 + i.
    With `counts_steps`, `space.edited_steps` is filled in the same way.
    """
    edits = state.edits
    space = state.space
    word = word_of(start)
    differs = EMPTY
    own = lanes.splat(np.inf)
    own_steps = lanes.splat(0.0)
    if lane_bits(space.members[poi, word] | moved_members(state, world, ring, poi, word), start):
        for slot in range(ring.oldest, ring.now + 1):
            applies = lanes.from_bits(lane_bits(edits.applies[world, slot, word, poi], start))
            moved = visits_at(state, edits, world, slot, poi, start)
            actual = visits_at(state, state.visits, world, slot, poi, start)
            visit = lanes.where(applies, moved, actual)
            own = lanes.minimum(visit, own)
            own_steps = visits.add_step(own_steps, visit < np.inf)
        differs = lanes.to_bits(~(own == lanes.load(space.closest, start)))
    lanes.store(space.edited, 0, own)
    if counts_steps:
        lanes.store(space.edited_steps, 0, own_steps)
        differs |= lanes.to_bits(~(own_steps == lanes.load(state.visits.steps[world, poi], start)))
    if not removes:
        return differs
    for rank in range(size):
        rover = space.actual.rovers[rank]
        least, steps = _measure_member(state, world, ring, poi, rover, start)
        row_start = (1 + int(rover)) * WIDTH
        lanes.store(space.edited, row_start, least)
        differs |= lanes.to_bits(least > space.closest[rover])
        if counts_steps:
            lanes.store(space.edited_steps, row_start, steps)
            differs |= lanes.to_bits(steps < state.visits.steps[world, poi, rover])
    return differs


@jit
def list_edited(
    state: Scoring,
    world: Index,
    poi: Index,
    size: int,
    own: Index,
    removes: bool,
    needs_types: bool,
    counts_steps: bool,
) -> int:
    """After `measure_edited`, list one counterfactual's attendance in `space.changed`; count it."""
    space = state.space
    lists = state.space.changed
    lane = own % np.uint32(WIDTH)
    count = 0
    for rank in range(size):
        rover = space.actual.rovers[rank]
        squared = space.edited[1 + rover, lane] if removes else space.closest[rover]
        if (squared < np.inf) & (rover != own):
            insert_ranked(lists.rovers, lists.distances, count, rover, squared)
            count += 1
    if space.edited[0, lane] < np.inf:
        insert_ranked(lists.rovers, lists.distances, count, own, space.edited[0, lane])
        count += 1
    for rank in range(count):
        lists.distances[rank] = visits.delta(state.params, lists.distances[rank])
    for rank in range(count if counts_steps else 0):
        rover = lists.rovers[rank]
        if rover == own:
            lists.steps[rank] = space.edited_steps[0, lane]
        elif removes:
            lists.steps[rank] = space.edited_steps[1 + rover, lane]
        else:
            lists.steps[rank] = state.visits.steps[world, poi, rover]
    if needs_types:
        clear_counts(lists.counts)
        for rank in range(count):
            note_type(state.params, lists, rank, lists.rovers[rank], True)
    return count
