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
    n_groups, n_sectors, n_lanes = readings.shape
    if extras.log_readings:
        for group in range(n_groups):
            gain = extras.rover_gain if group else extras.poi_gain
            for sector in range(n_sectors):
                row = readings[group, sector]
                for start in range(0, n_lanes, lanes.WIDTH):
                    lanes.store(row, start, log10(lanes.load(row, start) * gain + 1.0))
    flat, n_readings = readings.flat, n_groups * n_sectors
    for rover in range(physics.n_rovers):
        for feature in range(n_readings):
            out[rover, feature] = flat[np.uint64(feature * n_lanes + rover)] * rovers[ACTIVE, rover]
        if extras.time_left:
            out[rover, n_readings] = time_left
        if extras.own_type:
            out[rover, -1] = rover >= physics.n_blue
