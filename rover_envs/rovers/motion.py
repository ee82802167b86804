"""Actions and what they do."""

import numpy as np

from rover_envs.core.jit import Kernel, jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import Lanes
from rover_envs.rovers.blocks import Stretch, read, spread, write
from rover_envs.rovers.state import ACTIVE, COS, LAST_ACTIVE, SIN, Physics, Worlds, X, Y, sq_length

FORWARD, LEFT = range(2)


def _take_actions(first: int, stop: int, actions: np.ndarray, commands: np.ndarray) -> int:
    """Copy (worlds, rovers, 2) into (2, worlds, rovers), clipped; count what is not finite."""
    given, n_bad = actions[first:stop].flat, 0
    taken = commands[FORWARD, first:stop].flat, commands[LEFT, first:stop].flat
    for rover in range((stop - first) * actions.shape[1]):
        for axis in (FORWARD, LEFT):
            action = given[np.uint64(2 * rover + axis)]
            n_bad += not np.isfinite(action)
            taken[axis][np.uint64(rover)] = min(max(action, np.float32(-1)), np.float32(1))
    return n_bad


TAKE_ACTIONS = {np.dtype(kind): Kernel(_take_actions) for kind in (np.float32, np.float64)}


@jit
def frame_of(rovers: np.ndarray, stretch: Stretch, physics: Physics) -> tuple[Lanes, Lanes]:
    """The direction that counts as forward, for actions and sensors alike."""
    if physics.world_frame:
        return lanes.splat(1.0), lanes.splat(0.0)
    return read(rovers[COS], stretch), read(rovers[SIN], stretch)


@jit
def move(worlds: Worlds, stretch: Stretch, commands: np.ndarray, physics: Physics) -> None:
    """Move each rover that has not failed, and turn it to the direction that it was sent in."""
    rovers = worlds.rovers
    step, last_step, _ = spread((worlds.step, worlds.last_step, worlds.step), stretch)
    running = step < last_step
    failed = running & (read(rovers[LAST_ACTIVE], stretch) < step + 1.0)
    active = lanes.where(failed, 0.0, read(rovers[ACTIVE], stretch))
    write(rovers[ACTIVE], stretch, active)
    moving = lanes.where(running, active, 0.0)
    forward = read(commands[FORWARD], stretch) * moving
    left = read(commands[LEFT], stretch) * moving
    cos, sin = frame_of(rovers, stretch, physics)
    for axis, offset in ((X, forward * cos - left * sin), (Y, forward * sin + left * cos)):
        moved = read(rovers[axis], stretch) + offset * physics.max_speed
        write(rovers[axis], stretch, lanes.minimum(lanes.maximum(moved, 0.0), physics.world_size))

    # Scaled up first, or the square of a tiny action would vanish.
    size = lanes.maximum(abs(forward), abs(left))
    forward, left = forward / size, left / size
    dx, dy = forward * cos - left * sin, forward * sin + left * cos
    length = lanes.sqrt(sq_length(dx, dy))
    for row, part in ((COS, dx), (SIN, dy)):
        kept = read(rovers[row], stretch)
        write(rovers[row], stretch, lanes.where(size > 0.0, part / length, kept))
