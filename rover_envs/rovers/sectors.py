"""The sector sensors (Eq. 1, 2): what one channel reads, for a block of rovers."""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.jit import jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.elementary import exp
from rover_envs.core.simd.lanes import WIDTH, Lanes, multiply_add
from rover_envs.rovers.bearings import Pose, compile_bearings
from rover_envs.rovers.blocks import Block, gather
from rover_envs.rovers.noise import Noise
from rover_envs.rovers.state import Worlds, X, Y, sq_length

HIDDEN = -1.0  # a POI's value where it is not sensed, if things are counted; else that is 0


class SectorKind(NamedTuple):
    """What is fixed when a sensor is compiled, so that the paper's pays for no option."""

    quadrants: bool
    edged: bool
    weighted: bool
    limited: bool
    falloff: str
    takes_largest: bool
    counts_things: bool


class Sensors(NamedTuple):
    worlds: Worlds
    poi_values: np.ndarray  # (SHOWN FLAGGED, worlds, POIs); the true values, if none ever hides
    world_frame: bool
    floor: np.float32
    decay: np.float32
    empty_reading: np.float32
    # By channel.
    of_rovers: np.ndarray
    flagged: np.ndarray
    first: np.ndarray
    stop: np.ndarray
    gain: np.ndarray  # 1 / what its most valuable thing reads from across the world
    # By rover, cyclic.
    numbers: np.ndarray
    sq_range: np.ndarray
    senses: np.ndarray  # (channels, rovers)
    # One thread's working space.
    noise: Noise
    readings: np.ndarray  # (channels, sectors, lanes)
    counts: np.ndarray  # (sectors, lanes)


@jit
def _inverse_square(value: Lanes, sq_distance: Lanes, sensors: Sensors) -> Lanes:
    return value / lanes.maximum(sq_distance, sensors.floor)


@jit
def _inverse(value: Lanes, sq_distance: Lanes, sensors: Sensors) -> Lanes:
    return value / lanes.sqrt(lanes.maximum(sq_distance, sensors.floor))


@jit
def _exponential(value: Lanes, sq_distance: Lanes, sensors: Sensors) -> Lanes:
    return value * exp(lanes.sqrt(sq_distance) * -sensors.decay)


@jit
def _no_falloff(value: Lanes, sq_distance: Lanes, sensors: Sensors) -> Lanes:
    return value


FALLOFFS = {
    "inverse_square": _inverse_square,
    "inverse": _inverse,
    "exponential": _exponential,
    "none": _no_falloff,
}


@jit
def _add(inside: Lanes, total: Lanes, strength: Lanes, weight: Lanes) -> Lanes:
    return lanes.where(inside, multiply_add(strength, weight, total), total)


@jit
def _keep_largest(inside: Lanes, largest: Lanes, strength: Lanes, weight: Lanes) -> Lanes:
    return lanes.maximum(lanes.where(inside, strength * weight, 0.0), largest)


@jit
def _count(inside: Lanes, count: Lanes, present: Lanes, weight: Lanes) -> Lanes:
    return count + lanes.where(inside, present, 0.0)


def _compile_reducers(reduce: Any) -> tuple[Any, Any]:
    @jit
    def into_quadrants(
        totals: tuple[Lanes, ...], back: Lanes, left: Lanes, strength: Lanes, weight: Lanes
    ) -> Any:
        """`back` and `left` are the half planes of quadrants 2 and 3, and of 1 and 2."""
        return (
            reduce(~back & ~left, totals[0], strength, weight),
            reduce(~back & left, totals[1], strength, weight),
            reduce(back & left, totals[2], strength, weight),
            reduce(back & ~left, totals[3], strength, weight),
        )

    @jit
    def into_sectors(totals: np.ndarray, number: Lanes, reading: Lanes) -> None:
        one = lanes.splat(1.0)
        for sector in range(len(totals)):
            # Choosing between totals would become a masked store, which is slow with AVX2.
            part = lanes.where(number == 0.0, reading, 0.0)
            total = reduce(one > 0.0, lanes.load(totals, sector * WIDTH), part, one)
            lanes.store(totals, sector * WIDTH, total)
            number = number - 1.0

    return into_quadrants, into_sectors


_count_quadrants, add_to_sectors = _compile_reducers(_count)


@jit
def _store_quadrants(out: np.ndarray, totals: tuple[Lanes, ...]) -> None:
    for sector in range(4):
        lanes.store(out, sector * WIDTH, totals[sector])


def compile_channel_reader(kind: SectorKind) -> tuple[Any, Any]:
    """Two functions: for a block's pose, and to fill `totals` and `sensors.counts` from it."""
    quadrants, edged, weighted, limited, _, _, counts_things = kind
    falloff = FALLOFFS[kind.falloff]
    into_quadrants, into_sectors = _compile_reducers(_keep_largest if kind.takes_largest else _add)
    pose_of, quadrant_of, sector_of = compile_bearings(quadrants, edged)

    @jit
    def read_channel(
        sensors: Sensors,
        block: Block,
        pose: Pose,
        channel: int,
        things: np.ndarray,
        values: np.ndarray,
        totals: np.ndarray,
    ) -> None:
        x, y, _, _ = pose
        of_rovers = sensors.of_rovers[channel]
        own_number = lanes.load(sensors.numbers, block.rover)
        zero, one = lanes.splat(0.0), lanes.splat(1.0)
        sums = counts = zero, zero, zero, zero
        if not quadrants:
            for at in range(0, totals.size, WIDTH):
                lanes.store(totals, at, zero)
                lanes.store(sensors.counts, at, zero)

        for thing in range(sensors.first[channel], sensors.stop[channel]):
            columns = things[X, :, thing], things[Y, :, thing], values[:, thing]
            there_x, there_y, value = gather(columns, block)
            dx, dy = there_x - x, there_y - y
            sq_distance = sq_length(dx, dy)
            if of_rovers:
                value = lanes.where(own_number == np.int32(thing), 0.0, value)
            present = one
            if counts_things:
                present = value if of_rovers else lanes.where(value == HIDDEN, 0.0, one)
                value = value * present
            if limited:
                in_range = sq_distance < lanes.load(sensors.sq_range, block.rover)
                value = lanes.where(in_range, value, 0.0)
                present = lanes.where(in_range, present, 0.0)
            strength = falloff(value, sq_distance, sensors)

            if quadrants:
                back, left, weight = quadrant_of(pose, dx, dy)
                sums = into_quadrants(sums, back, left, strength, weight if weighted else one)
                if counts_things:
                    counts = _count_quadrants(counts, back, left, present, one)
            else:
                number, weight = sector_of(pose, dx, dy, len(totals))
                into_sectors(totals, number, strength * weight if weighted else strength)
                if counts_things:
                    add_to_sectors(sensors.counts, number, present)

        if quadrants:
            _store_quadrants(totals, sums)
            if counts_things:
                _store_quadrants(sensors.counts, counts)

    return pose_of, read_channel
