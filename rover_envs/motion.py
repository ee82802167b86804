"""Actions and what they do."""

import numpy as np

from rover_envs.core import lanes
from rover_envs.core.jit import Kernel, jit
from rover_envs.core.lanes import Lanes
from rover_envs.world import ACTIVE, COS, LAST_ACTIVE, SIN, Physics, X, Y, sq_length

FORWARD, LEFT = range(2)


def _take_actions(first: int, stop: int, actions: np.ndarray, commands: np.ndarray) -> int:
    """Copy (worlds, rovers, 2) into (worlds, 2, lanes), clipped; count what is not finite."""
    n_bad = 0
    for world in range(first, stop):
        for rover in range(actions.shape[1]):
            for axis in range(2):
                action = actions[world, rover, axis]
                n_bad += not np.isfinite(action)
                commands[world, axis, rover] = min(max(action, np.float32(-1)), np.float32(1))
    return n_bad


TAKE_ACTIONS = {np.dtype(kind): Kernel(_take_actions) for kind in (np.float32, np.float64)}


@jit
def frame_of(rovers: np.ndarray, start: int, physics: Physics) -> tuple[Lanes, Lanes]:
    """The direction that counts as forward, for actions and sensors alike."""
    if physics.world_frame:
        return lanes.splat(1.0), lanes.splat(0.0)
    return lanes.load(rovers[COS], start), lanes.load(rovers[SIN], start)


@jit
def move(rovers: np.ndarray, commands: np.ndarray, physics: Physics, step: int) -> None:
    """Move each rover that has not failed, and turn it to the direction that it was sent in."""
    for start in range(0, physics.n_rovers, lanes.WIDTH):
        failed = lanes.load(rovers[LAST_ACTIVE], start) < step
        active = lanes.where(failed, 0.0, lanes.load(rovers[ACTIVE], start))
        lanes.store(rovers[ACTIVE], start, active)
        forward = lanes.load(commands[FORWARD], start) * active
        left = lanes.load(commands[LEFT], start) * active
        cos, sin = frame_of(rovers, start, physics)
        for axis, offset in ((X, forward * cos - left * sin), (Y, forward * sin + left * cos)):
            moved = lanes.load(rovers[axis], start) + offset * physics.max_speed
            inside = lanes.minimum(lanes.maximum(moved, 0.0), physics.world_size)
            lanes.store(rovers[axis], start, inside)

        # Scaled up first, or the square of a tiny action would vanish.
        size = lanes.maximum(abs(forward), abs(left))
        forward, left = forward / size, left / size
        dx, dy = forward * cos - left * sin, forward * sin + left * cos
        length = lanes.sqrt(sq_length(dx, dy))
        for row, part in ((COS, dx), (SIN, dy)):
            kept = lanes.load(rovers[row], start)
            lanes.store(rovers[row], start, lanes.where(size > 0.0, part / length, kept))
