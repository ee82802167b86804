"""From sensor readings to the observation that an agent gets."""

import math
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from rover_envs.config import RoverConfig
from rover_envs.core import lanes
from rover_envs.core.jit import jit
from rover_envs.world import ACTIVE, Physics

_LOG10_2, _TWICE_LOG10_E = math.log10(2), 2 * math.log10(math.e)


class Extras(NamedTuple):
    """The opt-in changes to the paper's observation."""

    log_readings: bool
    poi_gain: float  # 1 / what the most valuable POI reads from across the world
    rover_gain: float
    time_left: bool
    own_type: bool


def extras_of(config: RoverConfig) -> Extras:
    gain = config.world_size**2
    own_type = getattr(config, "observe_type", False)
    poi_gain = gain / config.poi_value_range[1]
    return Extras(config.log_readings, poi_gain, gain, config.observe_time, own_type)


def observation_space(n_readings: int, extras: Extras) -> spaces.Box:
    high = np.array([np.inf] * n_readings + [1] * (extras.time_left + extras.own_type), np.float32)
    return spaces.Box(np.zeros_like(high), high)


@jit
def log10(x: lanes.Lanes) -> lanes.Lanes:
    """For x ≥ 1, within 1e-6, by the series of atanh. The C library's does not vectorise."""
    mantissa = lanes.mantissa(x)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    series = lanes.splat(1 / 11)
    for odd in (9, 7, 5, 3, 1):
        series = lanes.multiply_add(series, z * z, 1 / odd)
    return lanes.exponent(x) * _LOG10_2 + z * series * _TWICE_LOG10_E


@jit
def write_observations(
    readings: np.ndarray,
    rovers: np.ndarray,
    physics: Physics,
    extras: Extras,
    time_left: float,
    out: np.ndarray,
) -> None:
    """Fill `out` (rovers, features) from `readings` (groups, sectors, lanes), which it reuses."""
    feature = 0
    for group in range(readings.shape[0]):
        gain = extras.rover_gain if group else extras.poi_gain
        for sector in range(readings.shape[1]):
            row = readings[group, sector]
            for start in range(0, physics.n_rovers, lanes.WIDTH):
                reading = lanes.load(row, start) * lanes.load(rovers[ACTIVE], start)
                if extras.log_readings:
                    reading = log10(reading * gain + 1.0)
                lanes.store(row, start, reading)
            for rover in range(physics.n_rovers):
                out[rover, np.uint64(feature)] = row[rover]
            feature += 1
    if extras.time_left:
        for rover in range(physics.n_rovers):
            out[rover, feature] = time_left
    if extras.own_type:
        for rover in range(physics.n_rovers):
            out[rover, -1] = rover >= physics.n_blue
