"""Who is at which POI, and who has been there during the current window."""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.bitset import EMPTY, WORD_BITS, words_for
from rover_envs.core.jit import jit
from rover_envs.core.memory import Zeros
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import Lanes
from rover_envs.rovers.state import ACTIVE, Physics, Worlds, X, Y, sq_length

SPARE_SLOTS = 2  # a ring holds `time_window` steps, the current one and the one that expired


class Visits(NamedTuple):
    """Rings of the last steps: a window's, and one more to tell how the window has changed."""

    visitors: np.ndarray  # (worlds, slots, words, POIs): a bit per rover
    positions: np.ndarray  # (worlds, slots, X Y, rovers): only those of visitors are kept up


class Ring(NamedTuple):
    """Where one step stands in the rings."""

    now: int
    expired: int  # the slot that has just left the window
    oldest: int  # of the window's slots; below 0 if they wrap round


def new_visits(zeros: Zeros, n_worlds: int, physics: Physics, time_window: int) -> Visits:
    slots = time_window + SPARE_SLOTS
    return Visits(
        zeros((n_worlds, slots, words_for(physics.n_rovers), physics.n_pois), np.uint64),
        zeros((n_worlds, slots, 2, lanes.padded(physics.n_rovers)), np.float32),
    )


@jit
def ring_at(step: int, n_slots: int) -> Ring:
    expired = step % n_slots
    now = (expired or n_slots) - 1
    return Ring(now, expired, now - min(step - 1, n_slots - SPARE_SLOTS))


@jit
def _read(rovers: np.ndarray, row: int, world: int, start: int) -> Lanes:
    count = min(rovers.shape[2] - start, lanes.WIDTH)
    return lanes.load_first(rovers[row, world], start, count)


@jit
def find_visitors(worlds: Worlds, world: int, sq_radii: np.ndarray, rings: Visits) -> bool:
    """Note who is strictly within each POI's radius in this step; say whether anyone is."""
    rovers, poi_x, poi_y = worlds.rovers, worlds.pois[X, world], worlds.pois[Y, world]
    now = ring_at(worlds.step[world], rings.visitors.shape[1]).now
    visitors, anyone = rings.visitors[world, now], EMPTY
    for start in range(0, rovers.shape[2], lanes.WIDTH):
        x, y = _read(rovers, X, world, start), _read(rovers, Y, world, start)
        active = _read(rovers, ACTIVE, world, start) > 0.0
        word, shift = visitors[start // WORD_BITS], np.uint64(start % WORD_BITS)
        for poi in range(len(sq_radii)):
            inside = sq_length(poi_x[poi] - x, poi_y[poi] - y) < sq_radii[poi]
            bits = lanes.to_bits(inside & active)
            word[poi] = (word[poi] if shift else EMPTY) | bits << shift
            anyone |= bits
    return anyone != EMPTY


@jit
def note_positions(rovers: np.ndarray, world: int, positions: np.ndarray) -> None:
    for start in range(0, rovers.shape[2], lanes.WIDTH):
        for axis in (X, Y):
            lanes.store(positions[axis], start, _read(rovers, axis, world, start))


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
        for slot in range(ring.oldest, ring.now):
            between |= visitors[slot, word, poi]
        before = between | visitors[ring.expired, word, poi]
        members[word] = between | visitors[ring.now, word, poi]
        joined |= members[word] & ~before
        left |= before & ~members[word]
    return joined != EMPTY, left != EMPTY


@jit
def _visit_at(rings: Visits, world: int, slot: int, place: Any, start: int) -> Lanes:
    """The squared distances to (POI, x, y) of the rovers from `start`; infinite if not visiting."""
    (poi, x, y), positions = place, rings.positions[world, slot]
    bits = rings.visitors[world, slot, start // WORD_BITS, poi] >> np.uint64(start % WORD_BITS)
    dx, dy = x - lanes.load(positions[X], start), y - lanes.load(positions[Y], start)
    return lanes.where(lanes.from_bits(bits), sq_length(dx, dy), np.inf)


@jit
def closest_visits(rings: Visits, world: int, ring: Ring, place: Any, start: int) -> Any:
    """Each rover's least squared distance in the window that ends now, and in the one before."""
    between = lanes.splat(np.inf)
    for slot in range(ring.oldest, ring.now):
        between = lanes.minimum(_visit_at(rings, world, slot, place, start), between)
    return (
        lanes.minimum(_visit_at(rings, world, ring.now, place, start), between),
        lanes.minimum(_visit_at(rings, world, ring.expired, place, start), between),
    )
