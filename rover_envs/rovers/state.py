"""What is where in each world, as the arrays that kernels work on."""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.jit import jit
from rover_envs.core.memory import Zeros
from rover_envs.core.simd.lanes import Lanes
from rover_envs.rovers.config import RoverConfig

# Rows of `Worlds.pois` and `Worlds.rovers`. ACTIVE is 1, or 0 for a failed rover. It shares
# VALUE's row because it is what a rover is worth to a sensor. NUMBER lets a rover skip itself.
X, Y, VALUE = range(3)
ACTIVE, COS, SIN, LAST_ACTIVE, NUMBER = range(VALUE, VALUE + 5)


class Physics(NamedTuple):
    """The settings that motion, sensors and visits depend on."""

    n_rovers: int
    n_blue: int  # blue rovers come first; all are blue where there is one type
    n_pois: int
    max_speed: float
    world_size: float
    min_sq_distance: np.float32
    world_frame: bool


class Worlds(NamedTuple):
    rovers: np.ndarray  # (rows, worlds, rovers), so that lanes can run on into the next world
    pois: np.ndarray  # (rows, worlds, POIs)
    step: np.ndarray  # steps taken in this episode
    last_step: np.ndarray


def physics_of(config: RoverConfig) -> Physics:
    return Physics(
        n_rovers=config.n_rovers,
        n_blue=next(iter(config.rover_counts.values())),
        n_pois=config.n_pois,
        max_speed=config.max_speed,
        world_size=config.world_size,
        min_sq_distance=np.float32(config.min_sq_distance),
        world_frame=config.frame == "world",
    )


def new_worlds(zeros: Zeros, n_worlds: int, physics: Physics) -> Worlds:
    return Worlds(
        rovers=zeros((NUMBER + 1, n_worlds, physics.n_rovers), np.float32),
        pois=zeros((VALUE + 1, n_worlds, physics.n_pois), np.float32),
        step=zeros((n_worlds,), np.int64),
        last_step=zeros((n_worlds,), np.int64),
    )


@jit
def sq_length(dx: Lanes, dy: Lanes) -> Any:
    """For lanes and for single numbers, with the same rounding."""
    return dx * dx + dy * dy
