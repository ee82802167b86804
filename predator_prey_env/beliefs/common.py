"""What both stores of beliefs reckon alike."""

import numpy as np

from predator_prey_env.grid import Grid
from rover_envs.core.jit import jit
from rover_envs.core.simd import lanes

# A rank orders by kind, distance and number, in the 24 bits that float32 holds exactly.
PER_MOVE, PER_KIND, LAST_RANK = 2**12, 2**22, 2**23


@jit
def number_in(rank: float) -> int:
    return int(rank) & (PER_MOVE - 1)


@jit
def confidence(strength: lanes.Lanes, steps_left: lanes.Lanes, lifetime: int) -> lanes.Lanes:
    """Falls in a straight line, to zero when the belief expires. For lanes and single numbers."""
    return strength * (steps_left / np.float32(lifetime))


@jit
def write_own_features(grid: Grid, predator: int, out: np.ndarray) -> None:
    own, middle, scale = grid.animals[predator], grid.size >> 1, np.float32(2 / grid.size)
    out[0], out[1] = np.float32(own["x"] - middle) * scale, np.float32(own["y"] - middle) * scale
    out[2] = np.float32(own["known_captures"]) / np.float32(len(grid.animals) - grid.n_predators)
