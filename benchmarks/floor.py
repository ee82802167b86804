"""The floor step: what the processor needs for the sensors of one 40/50 world and nothing else.

It is plain numba that LLVM vectorises, and shares no code with the package.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numba import njit

from benchmarks.timing import seconds_per_call

N_ROVERS, N_POIS = 40, 50
PAIRS = N_ROVERS * (N_ROVERS + N_POIS)
_LANES = 48  # the rovers, padded to whole vectors
_N_WORLDS = 256
_f = np.float32


@njit(fastmath={"contract", "nsz", "nnan"}, error_model="numpy")
def _sense(poses: np.ndarray, things: np.ndarray, readings: np.ndarray) -> None:
    for world in range(len(poses)):
        # Rows of x, y, cos, sin and the four sums. In one array, LLVM can tell them apart.
        work = np.zeros(8 * _LANES, np.float32)
        work[: 4 * _LANES] = poses[world]
        for thing in range(things.shape[1]):
            x, y, value = things[world, thing, 0], things[world, thing, 1], things[world, thing, 2]
            for lane in range(_LANES):
                dx, dy = x - work[lane], y - work[_LANES + lane]
                cos, sin = work[2 * _LANES + lane], work[3 * _LANES + lane]
                forward, left = cos * dx + sin * dy, cos * dy - sin * dx
                sideways = abs(forward) < abs(left)
                small = abs(forward) if sideways else abs(left)
                large = abs(left) if sideways else abs(forward)
                tangent = small / (large + _f(1e-20))
                square = tangent * tangent
                series = _f(0.2284069) + square * (_f(-0.1069121) + square * _f(0.0257789))
                series = _f(1.2730556) + square * (_f(-0.4203292) + square * series)
                distance = dx * dx + dy * dy
                distance = distance if distance > _f(5) else _f(5)
                reading = value * (_f(1) - tangent * series) / distance
                beside = reading if sideways else _f(0)
                in_line = reading - beside
                behind = in_line if forward < _f(0) else _f(0)
                right = beside if left < _f(0) else _f(0)
                work[4 * _LANES + lane] += in_line - behind
                work[5 * _LANES + lane] += beside - right
                work[6 * _LANES + lane] += behind
                work[7 * _LANES + lane] += right
        for index in range(4 * _LANES):
            readings[world, index] = work[4 * _LANES + index]


@cache
def _sensing() -> Callable[[], None]:
    generator = np.random.default_rng(0)
    poses = 250 * generator.random((_N_WORLDS, 4 * _LANES), np.float32)
    things = 250 * generator.random((_N_WORLDS, N_ROVERS + N_POIS, 3), np.float32)
    return partial(_sense, poses, things, np.empty_like(poses))


def floor_step(budget: float = 0.005) -> float:
    """In seconds. It is timed anew at each call, so that it drifts with what it is compared to."""
    return seconds_per_call(_sensing(), budget=budget) / _N_WORLDS
