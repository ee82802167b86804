"""From sensor readings to the observation that an agent gets."""

import math
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from rover_envs.core.jit import jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH
from rover_envs.rovers.blocks import Stretch, read
from rover_envs.rovers.config import RoverConfig
from rover_envs.rovers.state import ACTIVE, Physics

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
def write_readings(
    readings: np.ndarray, rovers: np.ndarray, stretch: Stretch, extras: Extras, out: np.ndarray
) -> None:
    """From `readings` (groups, sectors, lanes), which it reuses, to (worlds, rovers, features)."""
    n_groups, n_sectors, _ = readings.shape
    n_readings, n_features = n_groups * n_sectors, out.shape[2]
    for reading in range(n_readings if extras.log_readings else 0):
        gain = extras.poi_gain if reading < n_sectors else extras.rover_gain
        at = reading * WIDTH
        lanes.store(readings, at, log10(lanes.load(readings, at) * gain + 1.0))

    active, first = read(rovers[ACTIVE], stretch), stretch.start * n_features
    for reading in range(0, n_readings - 3, 4):
        at = reading * WIDTH
        columns = (
            lanes.load(readings, at) * active,
            lanes.load(readings, at + WIDTH) * active,
            lanes.load(readings, at + 2 * WIDTH) * active,
            lanes.load(readings, at + 3 * WIDTH) * active,
        )
        lanes.store_rows(out, first + reading, stretch.size, n_features, columns)
    for reading in range(n_readings - n_readings % 4, n_readings):
        column = lanes.load(readings, reading * WIDTH) * active
        lanes.store_rows(out, first + reading, stretch.size, n_features, (column,))


@jit
def write_extras(physics: Physics, extras: Extras, time_left: float, out: np.ndarray) -> None:
    """Fill the features that follow the readings in one world's (rovers, features)."""
    for rover in range(len(out)):
        if extras.time_left:
            out[rover, -1 - extras.own_type] = time_left
        if extras.own_type:
            out[rover, -1] = rover >= physics.n_blue
