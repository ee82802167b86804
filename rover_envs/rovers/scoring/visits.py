"""Who is at which POI, and who has been there during the current window."""

from typing import NamedTuple

import numpy as np

from rover_envs.core.bitset import EMPTY, ONE, lane_bits, word_of
from rover_envs.core.jit import Index, jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH, Lanes
from rover_envs.rovers.scoring.ledger import SPARE_SLOTS, Edits, Visits
from rover_envs.rovers.scoring.state import Params, Scoring
from rover_envs.rovers.state import ACTIVE, VALUE, X, Y, sq_length


class Ring(NamedTuple):
    """Where one step stands in the rings."""

    now: int
    expired: int  # the slot that has just left the window
    oldest: int  # of the window's slots; below 0 if they wrap round


@jit
def ring_at(state: Scoring, world: Index) -> Ring:
    earlier = state.worlds.step[world] - state.params.first_step
    n_slots = state.visits.visitors.shape[1]
    expired = (earlier + 1) % n_slots
    now = (expired or n_slots) - 1
    return Ring(now, expired, now - min(earlier, n_slots - SPARE_SLOTS))


@jit
def find_visitors(
    state: Scoring, world: Index, xs: np.ndarray, ys: np.ndarray, visitors: np.ndarray
) -> bool:
    """Mark the active rovers that, at (xs, ys), are strictly within each POI's radius.

    Says whether any is.
    """
    poi_x, poi_y = state.worlds.pois[X, world], state.worlds.pois[Y, world]
    actives = state.worlds.rovers[ACTIVE, world]
    sq_radius = state.params.sq_radius
    anyone = EMPTY
    for start in range(0, len(actives), WIDTH):
        count = min(len(actives) - start, WIDTH)
        x, y = lanes.load_first(xs, start, count), lanes.load_first(ys, start, count)
        x = lanes.where(lanes.load_first(actives, start, count) > 0.0, x, np.inf)
        word = visitors[word_of(start)]
        shift = np.uint64(start & 63)
        earlier = (ONE << shift) - ONE
        for poi in range(len(sq_radius)):
            bits = lanes.to_bits(sq_length(poi_x[poi] - x, poi_y[poi] - y) < sq_radius[poi])
            word[poi] = word[poi] & earlier | bits << shift
            anyone |= bits
    return anyone != EMPTY


@jit
def is_open(state: Scoring, world: Index, poi: Index) -> bool:
    step = state.worlds.step[world]
    return (state.params.first_open[poi] <= step) & (step <= state.params.last_open[poi])


@jit
def keep_observers(state: Scoring, world: Index, visitors: np.ndarray) -> None:
    """Drop the visits to closed POIs, and those of types that do not count."""
    for word in range(len(visitors)):
        for poi in range(np.uint64(visitors.shape[1])):
            counted = visitors[word, poi] & state.params.observers[word, poi]
            visitors[word, poi] = counted if is_open(state, world, poi) else EMPTY


@jit
def note_rover_positions(rovers: np.ndarray, world: Index, positions: np.ndarray) -> None:
    for axis in range(2):
        row = rovers[axis, world]
        for start in range(0, len(row), WIDTH):
            count = min(len(row) - start, WIDTH)
            lanes.store(positions[axis], start, lanes.load_first(row, start, count))


@jit
def note_poi_position(state: Scoring, world: Index, poi: Index, now: int) -> None:
    for axis in range(2 if state.visits.poi_positions.shape[2] else 0):
        state.visits.poi_positions[world, poi, now, axis] = state.worlds.pois[axis, world, poi]


@jit
def poi_position(
    state: Scoring, world: Index, poi: Index, slot: int
) -> tuple[np.float32, np.float32]:
    ring = state.visits.poi_positions
    pois = state.worlds.pois
    if ring.shape[2]:
        return ring[world, poi, slot, X], ring[world, poi, slot, Y]
    return pois[X, world, poi], pois[Y, world, poi]


@jit
def poi_value(state: Scoring, world: Index, poi: Index) -> float:
    return np.float64(state.worlds.pois[VALUE, world, poi])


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
    visitors: np.ndarray, ring: Ring, poi: Index, members: np.ndarray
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
def steps_changed(visitors: np.ndarray, ring: Ring, poi: Index) -> bool:
    """Whether any rover's steps in the window are more or fewer than a step ago."""
    differ = EMPTY
    for word in range(visitors.shape[1]):
        differ |= visitors[ring.now, word, poi] ^ visitors[ring.expired, word, poi]
    return differ != EMPTY


@jit
def add_step(steps: Lanes, visited: Lanes) -> Lanes:
    return lanes.where(visited, steps + np.float32(1), steps)


@jit
def count_steps(state: Scoring, world: Index, ring: Ring, poi: Index, members: np.ndarray) -> None:
    """Move a POI's counts on by this step, and fill in who attends. Call it once in a step."""
    visitors = state.visits.visitors[world]
    counts = state.visits.steps[world, poi]
    for word in range(len(members)):
        members[word] = EMPTY
    for start in range(0, len(counts), WIDTH):
        word = word_of(start)
        now = lanes.from_bits(lane_bits(visitors[ring.now, word, poi], start))
        expired = lanes.from_bits(lane_bits(visitors[ring.expired, word, poi], start))
        steps = add_step(lanes.load(counts, start), now)
        steps = lanes.where(expired, steps - np.float32(1), steps)
        lanes.store(counts, start, steps)
        members[word] |= lanes.to_bits(steps > 0.0) << np.uint64(start & 63)


@jit
def visits_at(
    state: Scoring, tracks: Visits | Edits, world: Index, slot: int, poi: Index, start: int
) -> Lanes:
    """The squared distances of the visits that the rovers from `start` made; infinite for none."""
    place = poi_position(state, world, poi, slot)
    positions = tracks.positions[world, slot]
    bits = tracks.visitors[world, slot, word_of(start), poi] >> np.uint64(start & 63)
    dx, dy = place[X] - lanes.load(positions[X], start), place[Y] - lanes.load(positions[Y], start)
    return lanes.where(lanes.from_bits(bits), sq_length(dx, dy), np.inf)


@jit
def measure(state: Scoring, world: Index, ring: Ring, poi: Index) -> tuple[bool, bool]:
    """Note each member's closest visit in the window; say whether any got nearer, and further."""
    visits = state.visits
    closest = state.space.closest
    nearer = further = EMPTY
    members = state.space.members[poi]
    expired = visits.visitors[world, ring.expired, :, poi]
    for start in range(0, len(closest), WIDTH):
        now = between = lanes.splat(np.inf)
        if lane_bits(members[word_of(start)] | expired[word_of(start)], start):
            for slot in range(ring.oldest, ring.now):
                between = lanes.minimum(visits_at(state, visits, world, slot, poi, start), between)
            now = lanes.minimum(visits_at(state, visits, world, ring.now, poi, start), between)
            gone = visits_at(state, visits, world, ring.expired, poi, start)
            before = lanes.minimum(gone, between)
            nearer |= lanes.to_bits(now < before)
            further |= lanes.to_bits(now > before)
        lanes.store(closest, start, now)
    return nearer != EMPTY, further != EMPTY


@jit
def sq_distance_now(state: Scoring, world: Index, poi: Index, rover: Index) -> np.float32:
    worlds = state.worlds
    dx = worlds.pois[X, world, poi] - worlds.rovers[X, world, rover]
    return sq_length(dx, worlds.pois[Y, world, poi] - worlds.rovers[Y, world, rover])


@jit
def delta(params: Params, sq_distance: np.float32) -> np.float32:
    """δ as the objectives use it."""
    floored = sq_distance if sq_distance > params.min_sq_distance else params.min_sq_distance
    return np.sqrt(floored) if params.plain_distance else floored
