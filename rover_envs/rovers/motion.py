"""The stage that moves the rovers and the POIs, and counts the step."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rover_envs.core.jit import Kernel, jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH, Lanes
from rover_envs.rovers import noise
from rover_envs.rovers.actions import FORWARD, LEFT
from rover_envs.rovers.blocks import Block, block_at, cyclic, gather, read, write
from rover_envs.rovers.state import (
    ACTIVE,
    COS,
    LAST_ACTIVE,
    SIN,
    VELOCITY_X,
    Worlds,
    X,
    Y,
    sq_length,
)
from rover_envs.rovers.tables import Tables


class Motion(NamedTuple):
    worlds: Worlds
    commands: np.ndarray  # (FORWARD LEFT, worlds, rovers)
    max_speed: np.ndarray  # cyclic
    walls: np.ndarray  # (low high, X Y), infinite if there are none
    world_frame: bool
    noise: noise.Noise


def walls_of(tables: Tables) -> np.ndarray:
    corners = [(0, 0), tables.size] if tables.config.walls else [[-np.inf] * 2, [np.inf] * 2]
    return np.array(corners, np.float32)


def new_motion(tables: Tables, worlds: Worlds, commands: np.ndarray) -> Motion:
    speeds = cyclic(tables.per_rover("max_speed"))
    config = tables.config
    jitter = noise.new_noise(config.action_noise)
    return Motion(worlds, commands, speeds, walls_of(tables), config.frame == "world", jitter)


@jit
def frame_of(rovers: np.ndarray, block: Block, world_frame: bool) -> tuple[Lanes, Lanes]:
    """The direction that counts as forward, for actions and sensors alike."""
    if world_frame:
        return lanes.splat(1.0), lanes.splat(0.0)
    return read(rovers, COS, block), read(rovers, SIN, block)


@jit
def _clip(values: Lanes, low: np.float32, high: np.float32) -> Lanes:
    return lanes.minimum(lanes.maximum(values, low), high)


@jit
def _move(motion: Motion, block: Block, forward: Lanes, left: Lanes) -> None:
    """Move each rover that has not failed, and turn it to the direction that it was sent in."""
    worlds, rovers = motion.worlds, motion.worlds.rovers
    one = np.float32(1)
    step, advanced, _ = gather((worlds.step, worlds.advanced, worlds.step), block)
    active = lanes.where(read(rovers, LAST_ACTIVE, block) < step, 0.0, read(rovers, ACTIVE, block))
    write(rovers, ACTIVE, block, active)
    moving = active * advanced
    forward, left = _clip(forward, -one, one) * moving, _clip(left, -one, one) * moving
    cos, sin = frame_of(rovers, block, motion.world_frame)
    speed = lanes.load(motion.max_speed, block.rover)
    walls = motion.walls
    x = read(rovers, X, block) + (forward * cos - left * sin) * speed
    y = read(rovers, Y, block) + (forward * sin + left * cos) * speed
    write(rovers, X, block, _clip(x, walls[0, X], walls[1, X]))
    write(rovers, Y, block, _clip(y, walls[0, Y], walls[1, Y]))

    # Scaled up first, or the square of a tiny action would vanish.
    size = lanes.maximum(abs(forward), abs(left))
    forward, left = forward / size, left / size
    dx, dy = forward * cos - left * sin, forward * sin + left * cos
    length = lanes.sqrt(sq_length(dx, dy))
    write(rovers, COS, block, lanes.where(size > 0.0, dx / length, read(rovers, COS, block)))
    write(rovers, SIN, block, lanes.where(size > 0.0, dy / length, read(rovers, SIN, block)))


@cache
def rover_motion_kernel(noisy: bool) -> Kernel:
    def move_rovers(first: int, stop: int, motion: Motion) -> None:
        worlds = motion.worlds
        n_rovers = motion.commands.shape[2]
        for world in range(np.uint64(first), np.uint64(stop)):  # unsigned indices cost less
            worlds.advanced[world] = running = worlds.step[world] < worlds.end_step[world]
            worlds.step[world] += running
        for start in range(first * n_rovers, stop * n_rovers, WIDTH):
            block = block_at(start, stop * n_rovers, n_rovers)
            forward = read(motion.commands, FORWARD, block)
            left = read(motion.commands, LEFT, block)
            if noisy:
                noise.start_block(motion.noise, worlds, block)
                forward = forward + noise.draw(motion.noise, FORWARD)
                left = left + noise.draw(motion.noise, LEFT)
            _move(motion, block, forward, left)

    return Kernel(move_rovers, f"noisy={noisy}")


def _move_pois(first: int, stop: int, motion: Motion) -> None:
    pois = motion.worlds.pois
    for axis in range(2):
        low, high = motion.walls[0, axis], motion.walls[1, axis]
        for world in range(first, stop):
            positions, velocities = pois[axis, world], pois[VELOCITY_X + axis, world]
            for start in range(0, len(positions) if motion.worlds.advanced[world] else 0, WIDTH):
                count = min(len(positions) - start, WIDTH)
                velocity = lanes.load_first(velocities, start, count)
                free = lanes.load_first(positions, start, count) + velocity
                wall = _clip(free, low, high)
                lanes.store_first(positions, start, count, _clip(wall + (wall - free), low, high))
                velocity = lanes.where(wall == free, velocity, -velocity)
                lanes.store_first(velocities, start, count, velocity)


MOVE_POIS = Kernel(_move_pois)
