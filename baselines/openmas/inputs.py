"""The network's binary inputs, made from a predator's observation."""

from typing import Literal, TypeAlias, get_args

import numpy as np

from predator_prey_env import PredatorPreyConfig, observation_layout
from rover_envs.toolkit import jit

Code: TypeAlias = Literal["absolute", "relative", "none"]
CODES = get_args(Code)
_ABSOLUTE, _RELATIVE = CODES.index("absolute"), CODES.index("relative")
_BITS_PER_THING = 9


def observation_for(code: str) -> str:
    return "binary" if code == "absolute" else "features"


def count_inputs(code: str, config: PredatorPreyConfig) -> int:
    layout = observation_layout(config)
    return layout.capabilities_at if code == "absolute" else _BITS_PER_THING * (layout.n_slots + 1)


@jit
def encode(code: int, observation: np.ndarray, grid_size: int, active: np.ndarray) -> int:
    """List the inputs that are 1, the bias last, and return how many they are.

    `active` has a place for each input and one for the bias. The relative code describes the same
    things as the paper's: the predator, as seen from the middle of the grid, and the prey and the
    nearest predators, as seen from the predator.
    """
    n_inputs = len(active) - 1
    count = 0
    for number in range(n_inputs if code == _ABSOLUTE else 0):
        active[count] = number
        count += observation[number] > 0
    for thing in range(n_inputs // _BITS_PER_THING if code == _RELATIVE else 0):
        if thing and observation[3 * thing + 2] == 0:  # its confidence
            continue
        dx = round(observation[3 * thing] * grid_size / 2)
        dy = round(observation[3 * thing + 1] * grid_size / 2)
        steps = abs(dx) + abs(dy)
        bearing = dx > 0, dx < 0, dy > 0, dy < 0, abs(dx) >= abs(dy)
        for place, bit in enumerate((True, *bearing, steps <= 1, steps <= 2, steps <= 4)):
            active[count] = thing * _BITS_PER_THING + place
            count += bit
    active[count] = n_inputs
    return count + 1
