"""What is where in each world, as the arrays that kernels work on."""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.jit import jit
from rover_envs.core.memory import Zeros
from rover_envs.core.simd.lanes import Lanes

# Rows of `Worlds.rovers` and `Worlds.pois`. ACTIVE is 1, or 0 for a failed rover. It shares VALUE's
# row because it is what a rover is worth to a sensor.
X, Y, VALUE = range(3)
ACTIVE, COS, SIN, LAST_ACTIVE, START_X, START_Y = range(VALUE, VALUE + 6)
VELOCITY_X, VELOCITY_Y = range(VALUE + 1, VALUE + 3)


class Worlds(NamedTuple):
    rovers: np.ndarray  # (rows, worlds, rovers), so that lanes can run on into the next world
    pois: np.ndarray  # (rows, worlds, POIs)
    step: np.ndarray  # steps taken in this episode
    last_step: np.ndarray  # its `max_cycles`
    end_step: np.ndarray  # the same, unless it ended sooner
    advanced: np.ndarray  # whether the present call stepped the world, or reset it
    noise_key: np.ndarray  # decides all of an episode's noise
    highest_values: np.ndarray  # (worlds, POIs): in this episode so far, if there are `dynamics`
    poi_available: np.ndarray  # (worlds, POIs)
    available: np.ndarray  # their sum


def new_worlds(zeros: Zeros, n_worlds: int, n_rovers: int, n_pois: int) -> Worlds:
    return Worlds(
        rovers=zeros((START_Y + 1, n_worlds, n_rovers), np.float32),
        pois=zeros((VELOCITY_Y + 1, n_worlds, n_pois), np.float32),
        step=zeros((n_worlds,), np.int64),
        last_step=zeros((n_worlds,), np.int64),
        end_step=zeros((n_worlds,), np.int64),
        advanced=zeros((n_worlds,), np.bool_),
        noise_key=zeros((n_worlds,), np.uint64),
        highest_values=zeros((n_worlds, n_pois), np.float32),
        poi_available=zeros((n_worlds, n_pois), np.float64),
        available=zeros((n_worlds,), np.float64),
    )


def copy_worlds(source: Worlds, target: Worlds) -> None:
    for array, copy in zip(source, target, strict=True):
        copy[...] = array


@jit
def sq_length(dx: Lanes, dy: Lanes) -> Any:
    """For lanes and for single numbers, with the same rounding."""
    return dx * dx + dy * dy
