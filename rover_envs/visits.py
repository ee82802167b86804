"""Who is at which POI, and who has been there during the current window."""

from typing import NamedTuple

import numpy as np

from rover_envs.core import lanes
from rover_envs.core.bits import EMPTY, ONE, WORD_BITS, count_bits, lowest_bit, words_for
from rover_envs.core.jit import jit
from rover_envs.core.memory import Zeros
from rover_envs.world import ACTIVE, Physics, X, Y, sq_length

SPARE_SLOTS = 2  # a ring holds `time_window` steps, the current one and the one that expired


class Visits(NamedTuple):
    """Rings of the last steps: a window's, and one more to tell how the window has changed."""

    visitors: np.ndarray  # (worlds, slots, words, POIs): a bit per rover
    positions: np.ndarray  # (worlds, slots, X Y, rovers)


class Ring(NamedTuple):
    """Where one step stands in the rings."""

    now: int
    expired: int  # the slot that has just left the window
    n_filled: int


def new_visits(zeros: Zeros, n_worlds: int, physics: Physics, time_window: int) -> Visits:
    slots = time_window + SPARE_SLOTS
    return Visits(
        zeros((n_worlds, slots, words_for(physics.n_rovers), physics.n_pois), np.uint64),
        zeros((n_worlds, slots, 2, lanes.padded(physics.n_rovers)), np.float32),
    )


@jit
def ring_at(step: int, n_slots: int) -> Ring:
    return Ring((step - 1) % n_slots, step % n_slots, min(step, n_slots))


@jit
def find_visitors(
    rovers: np.ndarray, pois: np.ndarray, sq_radii: np.ndarray, visitors: np.ndarray
) -> None:
    """Set a bit in `visitors` (words, POIs) for each rover strictly within a POI's radius."""
    for start in range(0, rovers.shape[1], lanes.WIDTH):
        x, y = lanes.load(rovers[X], start), lanes.load(rovers[Y], start)
        active = lanes.load(rovers[ACTIVE], start) > 0.0
        word, shift = visitors[start // WORD_BITS], np.uint64(start % WORD_BITS)
        for poi in range(len(sq_radii)):
            inside = sq_length(pois[X, poi] - x, pois[Y, poi] - y) < sq_radii[poi]
            word[poi] = (word[poi] if shift else EMPTY) | lanes.to_bits(inside & active) << shift


@jit
def note_positions(rovers: np.ndarray, positions: np.ndarray) -> None:
    """A failed rover is noted as infinitely far, so that it is never the nearer visit."""
    for start in range(0, rovers.shape[1], lanes.WIDTH):
        active = lanes.load(rovers[ACTIVE], start) > 0.0
        for axis in (X, Y):
            position = lanes.where(active, lanes.load(rovers[axis], start), np.inf)
            lanes.store(positions[axis], start, position)


@jit
def list_visited(some: np.ndarray, others: np.ndarray, pois: np.ndarray) -> int:
    """List the POIs with a visitor in either slot, with no branch to mispredict; count them."""
    count = 0
    for poi in range(some.shape[1]):
        anyone = some[0, poi] | others[0, poi]
        for word in range(1, some.shape[0]):
            anyone |= some[word, poi] | others[word, poi]
        pois[np.uint64(count)] = poi
        count += anyone != EMPTY
    return count


@jit
def find_members(
    visitors: np.ndarray, ring: Ring, poi: int, members: np.ndarray
) -> tuple[bool, bool]:
    """Fill in who attends the window that ends now; say whether anyone joined, and left."""
    joined = left = EMPTY
    for word in range(len(members)):
        between = EMPTY
        for slot in range(ring.n_filled):
            if slot != ring.now and slot != ring.expired:
                between |= visitors[slot, word, poi]
        before = between | visitors[ring.expired, word, poi]
        members[word] = between | visitors[ring.now, word, poi]
        joined |= members[word] & ~before
        left |= before & ~members[word]
    return joined != EMPTY, left != EMPTY


@jit
def count_members(members: np.ndarray) -> int:
    count = count_bits(members[0])
    for word in range(1, len(members)):
        count += count_bits(members[word])
    return count


@jit
def add_member(members: np.ndarray, rover: int) -> None:
    members[rover // WORD_BITS] |= ONE << np.uint64(rover % WORD_BITS)


@jit
def list_members(members: np.ndarray, rovers: np.ndarray) -> int:
    """Turn words of bits into rover numbers; count them."""
    count = 0
    for word in range(len(members)):
        bits = members[word]
        while bits:
            rovers[np.uint64(count)] = word * WORD_BITS + lowest_bit(bits)
            count += 1
            bits &= bits - ONE
    return count


@jit
def closest_pass(positions: np.ndarray, ring: Ring, rover: int, x: float, y: float) -> float:
    """A rover's smallest squared distance to (x, y) during the window."""
    closest = np.float32(np.inf)
    for slot in range(ring.n_filled):
        if slot != ring.expired:
            dx, dy = x - positions[slot, X, rover], y - positions[slot, Y, rover]
            closest = min(closest, sq_length(dx, dy))
    return closest  # type: ignore[return-value]


@jit
def insert_ranked(
    rovers: np.ndarray, distances: np.ndarray, count: int, rover: int, distance: float
) -> None:
    """Add a rover to `count` others that are in order of distance."""
    rank = count
    while rank > 0 and distances[rank - 1] > distance:
        rovers[rank], distances[rank] = rovers[rank - 1], distances[rank - 1]
        rank -= 1
    rovers[rank], distances[rank] = rover, distance
