"""The global state that a centralised critic sees."""

import numpy as np
from gymnasium import spaces

from rover_envs.core.jit import Kernel
from rover_envs.rovers.config import RoverConfig
from rover_envs.rovers.scoring.objectives import WORTH
from rover_envs.rovers.scoring.rewards import share_of
from rover_envs.rovers.state import ACTIVE, COS, SIN, VALUE, Physics, Worlds, X, Y

_PER_ROVER, _PER_POI = 6, 4


def state_space(config: RoverConfig) -> spaces.Box:
    least_paid = 0 if config.team_rule is None else -np.inf
    low = [0, 0, -1, -1, 0, 0] * config.n_rovers + [0, 0, 0, least_paid] * config.n_pois + [0]
    high = [1] * _PER_ROVER * config.n_rovers + [1, 1, np.inf, np.inf] * config.n_pois + [1]
    return spaces.Box(np.array(low, np.float32), np.array(high, np.float32))


def _write_state(
    worlds: Worlds,
    physics: Physics,
    best: np.ndarray,
    available: np.ndarray,
    highest_value: float,
    state: np.ndarray,
) -> None:
    """Six numbers per rover, four per POI, and the time, all scaled to about 1."""
    rovers, pois, size = worlds.rovers, worlds.pois, np.float32(physics.world_size)
    for world in range(len(state)):
        out = state[world]
        for rover in range(physics.n_rovers):
            at = _PER_ROVER * rover
            out[at], out[at + 1] = rovers[X, world, rover] / size, rovers[Y, world, rover] / size
            out[at + 2] = min(max(rovers[COS, world, rover], np.float32(-1)), np.float32(1))
            out[at + 3] = min(max(rovers[SIN, world, rover], np.float32(-1)), np.float32(1))
            out[at + 4], out[at + 5] = rover >= physics.n_blue, rovers[ACTIVE, world, rover]
        out = out[_PER_ROVER * physics.n_rovers :]
        for poi in range(physics.n_pois):
            at = _PER_POI * poi
            out[at], out[at + 1] = pois[X, world, poi] / size, pois[Y, world, poi] / size
            out[at + 2] = pois[VALUE, world, poi] / np.float32(highest_value)
            out[at + 3] = share_of(best[world, poi, WORTH], available[world, poi])
        out[-1] = worlds.step[world] / worlds.last_step[world]


WRITE_STATE = Kernel(_write_state)
