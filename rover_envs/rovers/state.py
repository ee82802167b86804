"""What is where in each world, as the arrays that kernels work on."""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.jit import jit
from rover_envs.core.simd.lanes import Lanes
from rover_envs.core.state import CALL, EPISODE, MOVE, declare

# Rows of `Worlds.rovers` and `Worlds.pois`. ACTIVE is 1, or 0 for a rover that is away or has
# failed. It shares VALUE's row because it is what a rover is worth to a sensor.
X, Y, VALUE = range(3)
ACTIVE, COS, SIN, LAST_ACTIVE, START_X, START_Y = range(VALUE, VALUE + 6)
VELOCITY_X, VELOCITY_Y = range(VALUE + 1, VALUE + 3)


class Worlds(NamedTuple):
    # Worlds are the second axis of these two, so that lanes can run on into the next world.
    rovers: np.ndarray = declare(MOVE, f"{START_Y + 1} worlds rovers", np.float32)
    pois: np.ndarray = declare(MOVE, f"{VELOCITY_Y + 1} worlds pois", np.float32)
    step: np.ndarray = declare(MOVE, "worlds", np.int64)  # steps taken in this episode
    last_step: np.ndarray = declare(EPISODE, "worlds", np.int64)  # its `max_cycles`
    end_step: np.ndarray = declare(EPISODE, "worlds", np.int64)  # the same, unless it ended sooner
    advanced: np.ndarray = declare(CALL, "worlds", np.bool_)  # this call stepped it, or reset it
    noise_key: np.ndarray = declare(EPISODE, "worlds", np.uint64)  # decides an episode's noise
    highest_values: np.ndarray = declare(MOVE, "worlds pois", np.float32)  # if `dynamics` act
    poi_available: np.ndarray = declare(MOVE, "worlds pois", np.float64)
    available: np.ndarray = declare(MOVE, "worlds", np.float64)  # their sum


@jit
def sq_length(dx: Lanes, dy: Lanes) -> Any:
    """For lanes and for single numbers, with the same rounding."""
    return dx * dx + dy * dy
