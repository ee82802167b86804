"""The sector sensors (Eq. 1, 2), for sixteen rovers at a time."""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.jit import jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import Lanes, multiply_add
from rover_envs.rovers.blocks import Stretch, read, spread
from rover_envs.rovers.config import RoverConfig
from rover_envs.rovers.motion import frame_of
from rover_envs.rovers.state import NUMBER, VALUE, Physics, Worlds, X, Y, sq_length


class SensorKind(NamedTuple):
    """What is fixed when a sensor is compiled, so that the paper's pays for no option."""

    quadrants: bool
    weighted: bool
    limited: bool


class Sensors(NamedTuple):
    n_groups: int  # POIs, then each type of rover
    n_sectors: int
    sq_range: float


def sensors_of(config: RoverConfig) -> tuple[SensorKind, Sensors]:
    reach = config.sensor_range
    return (
        SensorKind(config.n_sectors == 4, config.angular_weighting, reach is not None),
        Sensors(1 + len(config.rover_counts), config.n_sectors, (reach or 0.0) ** 2),
    )


@jit
def _eighths(a: Lanes, b: Lanes) -> Lanes:
    """The angle from (a, b), both ≥ 0, to the nearer axis, in eighths of a turn; 1 for (0, 0).

    A minimax polynomial for atan × 4/π on [0, 1]: within 1.7e-5, and exact at both ends.
    """
    tangent = lanes.minimum(lanes.minimum(a, b) / lanes.maximum(a, b), 1.0)
    square = tangent * tangent
    series = multiply_add(square, 0.0257788685, -0.106912133)
    series = multiply_add(square, series, 0.228406867)
    series = multiply_add(square, series, -0.42032924)
    return tangent * multiply_add(square, series, 1.27305564)


@jit
def _add(in_sector: Lanes, total: Lanes, strength: Lanes, weight: Lanes) -> Lanes:
    return lanes.where(in_sector, multiply_add(strength, weight, total), total)


@jit
def _add_to_sectors(sectors: np.ndarray, turns: Lanes, strength: Lanes, weighted: bool) -> None:
    """For any number of sectors. `turns` is the bearing, from 0 to 1."""
    count = len(sectors)
    place = multiply_add(turns, count, 0.5)
    whole = lanes.floor(place)
    weight = 1.0 - abs(place - whole - 0.5) * 2.0 if weighted else lanes.splat(1.0)
    reading, number = strength * weight, lanes.where(whole < count, whole, 0.0)
    for sector in range(count):
        total = lanes.load(sectors[sector], 0)
        lanes.store(sectors[sector], 0, lanes.where(number == 0.0, total + reading, total))
        number = number - 1.0


def compile_sensor(kind: SensorKind) -> Any:
    """A function that fills `readings` (groups, sectors, lanes) for one stretch of rovers."""
    quadrants, weighted, limited = kind

    @jit
    def sense(
        worlds: Worlds, stretch: Stretch, physics: Physics, sensors: Sensors, readings: np.ndarray
    ) -> None:
        rovers, pois = worlds.rovers, worlds.pois
        x, y = read(rovers[X], stretch), read(rovers[Y], stretch)
        cos, sin = frame_of(rovers, stretch, physics)
        # Bearings are measured from (u, v), the edge between the front and left quadrants.
        u, v = cos - sin, cos + sin
        own_number = read(rovers[NUMBER], stretch)

        for group in range(sensors.n_groups):
            things, sectors = pois if group == 0 else rovers, readings[group]
            first = physics.n_blue if group == 2 else 0
            stop = (physics.n_pois, physics.n_blue, physics.n_rovers)[group]
            front = left = back = right = lanes.splat(0.0)
            if not quadrants:
                for sector in range(len(sectors)):
                    lanes.store(sectors[sector], 0, lanes.splat(0.0))

            for thing in range(np.uint64(first), np.uint64(stop)):
                columns = things[X, :, thing], things[Y, :, thing], things[VALUE, :, thing]
                there_x, there_y, value = spread(columns, stretch)
                dx, dy = there_x - x, there_y - y
                sq_distance = sq_length(dx, dy)
                if group > 0:
                    value = lanes.where(own_number == thing, 0.0, value)
                if limited:
                    value = lanes.where(sq_distance < sensors.sq_range, value, 0.0)
                strength = value / lanes.maximum(sq_distance, physics.min_sq_distance)

                to_front_left = multiply_add(dx, u, dy * v)
                to_front_right = multiply_add(dx, v, dy * -u)
                back_right, back_left = to_front_left < 0.0, to_front_right < 0.0
                a, b = abs(to_front_left), abs(to_front_right)
                # The angle to a quadrant's nearer edge is 1 − |θ| / (π/4).
                from_edge = _eighths(a, b)
                if quadrants:
                    weight = from_edge if weighted else lanes.splat(1.0)
                    front = _add(~back_right & ~back_left, front, strength, weight)
                    left = _add(~back_right & back_left, left, strength, weight)
                    back = _add(back_right & back_left, back, strength, weight)
                    right = _add(back_right & ~back_left, right, strength, weight)
                else:
                    angle = lanes.where(a < b, 2.0 - from_edge, from_edge)
                    angle = lanes.where(back_right, 4.0 - angle, angle)
                    angle = lanes.where(back_left, 1.0 + angle, 9.0 - angle)
                    angle = lanes.where(angle < 8.0, angle, angle - 8.0)
                    _add_to_sectors(sectors, angle * 0.125, strength, weighted)

            if quadrants:
                for sector, total in enumerate((front, left, back, right)):
                    lanes.store(sectors[sector], 0, total)

    return sense
