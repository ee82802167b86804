"""Beliefs for no more animals than there are lanes: all predators' about one animal at once."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.beliefs.common import (
    LAST_RANK,
    PER_MOVE,
    confidence,
    number_in,
    write_own_features,
)
from predator_prey_env.grid import Grid
from predator_prey_env.observation_fields import SLOT_LENGTH, ObservationLayout
from predator_prey_env.state import News, Params, first_animals
from rover_envs.core.bitset import EMPTY, bit_of, pop
from rover_envs.core.jit import jit
from rover_envs.core.simd import lanes
from rover_envs.core.state import CALL, EPISODE, declare

_WIDTH = lanes.WIDTH
_X, _Y, _STEPS_LEFT, _STRENGTH, _BELIEF_LENGTH = range(0, 5 * _WIDTH, _WIDTH)
_FEATURES = SLOT_LENGTH * _WIDTH


class Store(NamedTuple):
    # By animal: a row of lanes for each field, and the set of predators who know of its capture.
    beliefs: np.ndarray = declare(EPISODE, f"worlds animals*{_BELIEF_LENGTH}", np.float32)
    know_captured: np.ndarray = declare(EPISODE, "worlds animals", np.uint64)


class Workspace(NamedTuple):
    # By origin, what its word leaves of each one's doubt; then a row of ones.
    doubts: np.ndarray = declare(CALL, f"predators*{_WIDTH}+{_WIDTH}", np.float32)
    # By animal, a row of lanes for each field of a slot; then zeros.
    features: np.ndarray = declare(CALL, f"animals*{_FEATURES}+{_FEATURES}", np.float32)


@jit
def believed(
    store: Store, world: int, predator: int, number: int, step: int, lifetime: int
) -> tuple[int, int, float]:
    """The x, y and confidence of one belief. It means nothing if its holder `knows_capture`."""
    beliefs = store.beliefs[world]
    at = number * _BELIEF_LENGTH + predator
    strength, left = beliefs[np.uint64(at + _STRENGTH)], beliefs[np.uint64(at + _STEPS_LEFT)]
    x, y = int(beliefs[np.uint64(at + _X)]), int(beliefs[np.uint64(at + _Y)])
    return x, y, confidence(strength, left, lifetime)


@jit
def knows_capture(store: Store, world: int, predator: int, number: int, captured_at: int) -> bool:
    return store.know_captured[world, number] & bit_of(predator) != EMPTY


@jit
def forget(store: Store, world: int, predator: int, number: int) -> None:
    """For a capture that the predator knows of."""
    store.know_captured[world, number] &= ~bit_of(predator)


@jit
def _told_strength(informants: np.uint64, n_predators: int, doubts: np.ndarray) -> lanes.Lanes:
    """Each distinct witness halves the doubt. A branch on the first two would be mispredicted."""
    nobody = bit_of(n_predators)
    first, informants = pop(informants | nobody, 0)
    second, informants = pop(informants | nobody, 0)
    doubt = lanes.load(doubts, first * _WIDTH) * lanes.load(doubts, second * _WIDTH)
    informants &= ~nobody
    while informants:
        further, informants = pop(informants, 0)
        doubt = doubt * lanes.load(doubts, further * _WIDTH)
    return 1 - doubt


@jit
def learn(
    grid: Grid, params: Params, news: News, store: Store, world: int, room: Workspace
) -> None:
    """Age every belief by a step, and replace those of which a predator has newer news."""
    n_predators = grid.n_predators
    beliefs = store.beliefs[world]
    cells, told_cells = news.cells, news.told_cells
    predators = first_animals(n_predators, 0)
    lifetime, told_left = params.belief_lifetime, params.belief_lifetime - params.message_delay
    for origin in range(n_predators):
        hears = lanes.from_bits(news.heard[origin] * np.uint64(params.share_sightings))
        lanes.store(room.doubts, origin * _WIDTH, lanes.where(hears, 0.5, lanes.splat(1)))
    lanes.store(room.doubts, n_predators * _WIDTH, lanes.splat(1))
    for number in range(len(grid.animals)):
        at = number * _BELIEF_LENGTH
        seen = news.sensed[number] & predators
        told = _told_strength(news.told_sensed[number] & predators, n_predators, room.doubts)
        left = lanes.maximum(lanes.load(beliefs, at + _STEPS_LEFT) - 1, 0)
        newer = (told > 0) & (left < told_left)
        sees = lanes.from_bits(seen)
        x = lanes.where(newer, told_cells[0, number], lanes.load(beliefs, at + _X))
        y = lanes.where(newer, told_cells[1, number], lanes.load(beliefs, at + _Y))
        strength = lanes.where(newer, told, lanes.load(beliefs, at + _STRENGTH))
        left = lanes.where(sees, lifetime, lanes.where(newer, told_left, left))
        captured_at = grid.animals[number]["captured_at"]
        if captured_at:
            known = store.know_captured[world, number]
            if captured_at == news.step - params.message_delay:
                seen |= lanes.to_bits(told > 0)
            store.know_captured[world, number] = known | seen
            learners = seen & ~known
            left = lanes.where(lanes.from_bits(known | seen), 0, left)
            while learners:
                predator, learners = pop(learners, 0)
                grid.animals[predator]["known_captures"] += 1
        lanes.store(beliefs, at + _X, lanes.where(sees, cells[0, number], x))
        lanes.store(beliefs, at + _Y, lanes.where(sees, cells[1, number], y))
        lanes.store(beliefs, at + _STEPS_LEFT, left)
        lanes.store(beliefs, at + _STRENGTH, lanes.where(sees, 1, strength))


@jit
def _offsets(starts: lanes.Lanes, ends: lanes.Lanes, size: int) -> lanes.Lanes:
    """`grid.offset` in lanes."""
    direct, half = ends - starts, size >> 1
    direct = lanes.where(direct < -half, direct + size, direct)
    return lanes.where(direct < size - half, direct, direct - size)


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
    n_predators, n_animals = grid.n_predators, len(grid.animals)
    beliefs = store.beliefs[world]
    own_x, own_y = lanes.load(news.cells, 0), lanes.load(news.cells, _WIDTH)
    unknown = lanes.splat(LAST_RANK + n_animals)
    scale = 2 / grid.size
    n_slots = min(layout.n_slots, layout.prey_slots + n_predators)
    for slot in range(n_slots):
        lanes.store(slots, slot * _WIDTH, unknown)
    for number in range(n_animals):
        at, row = number * _BELIEF_LENGTH, number * _FEATURES
        dx = _offsets(own_x, lanes.load(beliefs, at + _X), grid.size)
        dy = _offsets(own_y, lanes.load(beliefs, at + _Y), grid.size)
        strength, left = lanes.load(beliefs, at + _STRENGTH), lanes.load(beliefs, at + _STEPS_LEFT)
        known = (left > 0) & lanes.from_bits(~bit_of(number))
        ranks = lanes.where(known, (abs(dx) + abs(dy)) * PER_MOVE + number, unknown)
        lanes.store(room.features, row, dx * scale)
        lanes.store(room.features, row + _WIDTH, dy * scale)
        sure = confidence(strength, left, params.belief_lifetime)
        lanes.store(room.features, row + 2 * _WIDTH, sure)
        first = layout.prey_slots if number < n_predators else 0
        stop = n_slots if number < n_predators else layout.prey_slots
        for slot in range(first, stop):  # an insertion sort
            held = lanes.load(slots, slot * _WIDTH)
            further = lanes.maximum(held, ranks)
            # This is their minimum, which would compile to a slow masked store.
            lanes.store(slots, slot * _WIDTH, held - further + ranks)
            ranks = further
    for place in range(observations.size):
        observations.flat[place] = 0
    for predator in range(0 if layout.binary else n_predators):
        write_own_features(grid, predator, observations[predator])
        for slot in range(n_slots):
            row = number_in(slots[slot, predator]) * _FEATURES + predator
            for field in range(SLOT_LENGTH):
                value = room.features[np.uint64(row + field * _WIDTH)]
                observations[predator, np.uint64(SLOT_LENGTH * (1 + slot) + field)] = value
