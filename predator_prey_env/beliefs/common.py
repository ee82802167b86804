"""What both stores of beliefs reckon alike."""

import numpy as np

from predator_prey_env.grid import Grid, from_middle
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
    own = grid.animals[predator]
    out[0], out[1] = from_middle(grid, own["x"]), from_middle(grid, own["y"])
    out[2] = np.float32(own["known_captures"]) / np.float32(len(grid.animals) - grid.n_predators)
