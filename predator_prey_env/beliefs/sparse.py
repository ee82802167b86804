"""Beliefs for any number of animals. A step visits only those that are live or have news."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.beliefs.common import (
    LAST_RANK,
    PER_KIND,
    PER_MOVE,
    confidence,
    number_in,
    write_own_features,
)
from predator_prey_env.config import MAX_GRID_SIZE
from predator_prey_env.grid import Grid, distance, entry, offset
from predator_prey_env.observation_fields import SLOT_LENGTH, ObservationLayout
from predator_prey_env.state import News, Params, Record, all_but, first_animals
from rover_envs.core.bitset import EMPTY, bit_of, count_bits, pop
from rover_envs.core.jit import jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.ranking import rank_of
from rover_envs.core.state import CALL, EPISODE, declare

# Each distinct witness halves the doubt. From the last entry on, float32 holds no doubt at all.
_STRENGTH = (1 - 0.5 ** np.arange(26)).astype(np.float32)
_CERTAIN = len(_STRENGTH) - 1
# A sighting holds its witnesses, y and x. Cache misses on beliefs are a large world's chief cost.
_BELIEF = np.dtype([("sighting", np.int32), ("seen_at", np.int32)])
_BITS = MAX_GRID_SIZE.bit_length()
_COORDINATE = 2**_BITS - 1


class Store(NamedTuple):
    beliefs: np.ndarray = declare(EPISODE, "worlds predators animals", _BELIEF)
    # By predator, the set of others about whom it has a live belief.
    remembered: np.ndarray = declare(EPISODE, "worlds predators*words", np.uint64)


class Workspace(NamedTuple):
    # By predator, the set of animals that it senses or is told of.
    subjects: np.ndarray = declare(CALL, "predators*words", np.uint64)
    # The ranks of the animals that one predator knows, and the same in order.
    ranks: np.ndarray = declare(CALL, f"animals+{lanes.WIDTH}", np.float32)
    nearest: np.ndarray = declare(CALL, f"animals+{lanes.WIDTH}", np.float32)


@jit
def _cell(belief: Record) -> tuple[int, int]:
    return belief["sighting"] & _COORDINATE, belief["sighting"] >> _BITS & _COORDINATE


@jit
def _confidence(belief: Record, step: int, lifetime: int) -> float:
    left = np.float32(max(belief["seen_at"] + lifetime - step, 0))
    return confidence(_STRENGTH[np.uint64(belief["sighting"] >> 2 * _BITS)], left, lifetime)


@jit
def believed(
    store: Store, world: int, predator: int, number: int, step: int, lifetime: int
) -> tuple[int, int, float]:
    """The x, y and confidence of one belief. It means nothing if its holder `knows_capture`."""
    belief = store.beliefs[world, predator, number]
    x, y = _cell(belief)
    return x, y, _confidence(belief, step, lifetime)


@jit
def knows_capture(store: Store, world: int, predator: int, number: int, captured_at: int) -> bool:
    return (captured_at > 0) & (store.beliefs[world, predator, number]["seen_at"] == captured_at)


@jit
def forget(store: Store, world: int, predator: int, number: int) -> None:
    """For a capture that the predator knows of."""
    belief = store.beliefs[world, predator, number]
    belief["sighting"] = belief["seen_at"] = 0


@jit
def _gather_subjects(grid: Grid, news: News, share_sightings: bool, subjects: np.ndarray) -> None:
    for place in range(len(subjects)):
        subjects[place] = news.sensed[place]
    for predator in range(grid.n_predators if share_sightings else 0):
        for origin_word in range(grid.n_words):
            origins = news.heard[entry(grid, predator, origin_word)]
            while origins:
                origin, origins = pop(origins, origin_word)
                own, told = entry(grid, predator, 0), entry(grid, origin, 0)
                for word in range(np.uint64(grid.n_words)):
                    at = np.uint64(word)  # with the compiler off, numpy 1 would add to a float
                    subjects[own + at] |= news.told_sensed[told + at]


@jit
def learn(
    grid: Grid, params: Params, news: News, store: Store, world: int, room: Workspace
) -> None:
    """Replace the beliefs of which a predator has newer news."""
    delay = params.message_delay
    _gather_subjects(grid, news, params.share_sightings, room.subjects)
    for predator in range(grid.n_predators):
        beliefs = store.beliefs[world, predator]
        for word in range(grid.n_words):
            at = entry(grid, predator, word)
            subjects = room.subjects[at]
            if not subjects:
                continue
            seen, remembered = news.sensed[at], store.remembered[world, at]
            while subjects:
                number, subjects = pop(subjects, word)
                belief, animal = beliefs[np.uint64(number)], grid.animals[np.uint64(number)]
                first_hand = seen & bit_of(number) != EMPTY
                x, y, seen_at = animal["x"], animal["y"], news.step
                if delay and not first_hand:
                    x = np.int32(news.told_cells[0, number])
                    y = np.int32(news.told_cells[1, number])
                    seen_at -= delay
                    if belief["seen_at"] >= seen_at:
                        continue
                witnesses = _CERTAIN * first_hand
                for heard_word in range(grid.n_words):
                    witnesses += count_bits(
                        news.told_sensed[entry(grid, number, heard_word)]
                        & news.heard[entry(grid, predator, heard_word)]
                    )
                belief["sighting"] = (min(witnesses, _CERTAIN) << _BITS | y) << _BITS | x
                belief["seen_at"] = seen_at
                remembered |= bit_of(number)
                if animal["captured_at"] and animal["captured_at"] == seen_at:
                    remembered ^= bit_of(number)
                    grid.animals[predator]["known_captures"] += 1
            store.remembered[world, at] = remembered & all_but(predator, word)


@jit
def _recall(
    grid: Grid,
    beliefs: np.ndarray,
    remembered: np.ndarray,
    predator: int,
    oldest: int,
    room: Workspace,
) -> tuple[int, int]:
    """List in `room.nearest` the other predators that `predator` knows of, and then the prey.

    Returns how many there are of each. Beliefs from before step `oldest` are dropped on the way.
    """
    x, y = grid.animals[predator]["x"], grid.animals[predator]["y"]
    ranks = room.ranks
    count = n_predators = 0
    for word in range(grid.n_words):
        live = candidates = remembered[entry(grid, predator, word)]
        while candidates:
            number, candidates = pop(candidates, word)
            belief = beliefs[np.uint64(number)]
            expired = belief["seen_at"] < oldest
            live ^= bit_of(number) * np.uint64(expired)
            believed_x, believed_y = _cell(belief)
            moves = distance(x, y, believed_x, believed_y, grid.size)
            is_prey = number >= grid.n_predators
            ranks[np.uint64(count)] = is_prey * PER_KIND + moves * PER_MOVE + number
            count += not expired
        remembered[entry(grid, predator, word)] = live
        n_predators += count_bits(live & first_animals(grid.n_predators, word))
    lanes.store(ranks, count, lanes.splat(LAST_RANK))
    in_whole_lanes = ranks[: (count + lanes.WIDTH - 1) & -lanes.WIDTH]
    for index in range(count):
        rank = rank_of(in_whole_lanes, index)
        room.nearest[np.uint64(rank)] = ranks[np.uint64(index)]
    return n_predators, count - n_predators


@jit
def fill_slots(
    grid: Grid,
    params: Params,
    layout: ObservationLayout,
    news: News,
    store: Store,
    world: int,
    room: Workspace,
    slots: np.ndarray,
    observations: np.ndarray,
) -> None:
    """Put the nearest known animals in each predator's slots, and write their features."""
    lifetime = params.belief_lifetime
    oldest = news.step - lifetime + 1
    size, scale = grid.size, np.float32(2 / grid.size)
    remembered = store.remembered[world]
    for predator in range(grid.n_predators):
        own = grid.animals[predator]
        beliefs = store.beliefs[world, predator]
        out = observations[predator]
        n_mates, n_prey = _recall(grid, beliefs, remembered, predator, oldest, room)
        for place in range(len(out)):
            out[place] = 0
        write_own_features(grid, predator, out)
        shown_mates = min(n_mates, layout.n_slots - layout.prey_slots)
        shown_prey = min(n_prey, layout.prey_slots)
        for empty in (shown_prey, layout.prey_slots + shown_mates):
            slots[np.uint64(empty), predator] = LAST_RANK + len(grid.animals)
        for shown in range(shown_mates + shown_prey):
            is_mate = shown < shown_mates
            slot = shown + layout.prey_slots if is_mate else shown - shown_mates
            rank = room.nearest[np.uint64(shown if is_mate else n_mates + slot)]
            slots[np.uint64(slot), predator] = rank
            belief = beliefs[np.uint64(number_in(rank))]
            at = np.uint32(SLOT_LENGTH * (1 + slot))
            x, y = _cell(belief)
            out[at] = np.float32(offset(own["x"], x, size)) * scale
            out[at + 1] = np.float32(offset(own["y"], y, size)) * scale
            out[at + 2] = _confidence(belief, news.step, lifetime)
