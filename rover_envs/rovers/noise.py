"""Random draws for a block of rovers.

A draw depends only on its episode's key, the step, the rover and the draw's number. So a frozen
world keeps its readings, and noise changes no layout.
"""

import math
from typing import NamedTuple

import numpy as np

from rover_envs.core.jit import jit
from rover_envs.core.rng import random_word_at
from rover_envs.core.simd import lanes
from rover_envs.core.simd.elementary import log10, sine
from rover_envs.core.simd.lanes import WIDTH, Lanes
from rover_envs.rovers.blocks import Block
from rover_envs.rovers.state import Worlds

FIRST_SENSOR_DRAW, FIRST_LOSS_DRAW = 2, 2**32  # an action takes the first two
_ROVER_BITS, _UNIFORM_BITS = 16, 24
_UNIT = 2.0**-_UNIFORM_BITS
_TWICE_LN_10 = 2 * math.log(10)


class Noise(NamedTuple):
    sigma: float
    # One thread's working space.
    keys: np.ndarray
    uniforms: np.ndarray


def new_noise(sigma: float) -> Noise:
    return Noise(sigma, np.zeros(WIDTH, np.uint64), np.zeros(2 * WIDTH, np.float32))


@jit
def start_block(noise: Noise, worlds: Worlds, block: Block) -> None:
    world, rover = block.world, block.rover
    for lane in range(block.size):
        number = np.uint64(worlds.step[world] << _ROVER_BITS | rover)
        noise.keys[lane] = random_word_at(worlds.noise_key[world], number)
        rover += 1
        if rover == block.n_rovers:
            world, rover = world + 1, 0


@jit
def draw_uniform(noise: Noise, number: int) -> Lanes:
    """In [0, 1)."""
    keys, uniforms = noise.keys, noise.uniforms
    for lane in range(len(keys)):
        word = random_word_at(keys[lane], np.uint64(number + 1))
        uniforms[lane] = np.int32(word >> np.uint64(64 - _UNIFORM_BITS))
        uniforms[np.uint64(WIDTH + lane)] = np.int32(word & np.uint64(2**_UNIFORM_BITS - 1))
    return lanes.load(uniforms, 0) * _UNIT


@jit
def spare_uniform(noise: Noise) -> Lanes:
    """A second draw, from the bits that the latest `draw_uniform` left over."""
    return lanes.load(noise.uniforms, WIDTH) * _UNIT


@jit
def draw(noise: Noise, number: int) -> Lanes:
    """Normal, with a standard deviation of `sigma`, by Box and Muller's method."""
    radius = lanes.sqrt(log10(1.0 / (draw_uniform(noise, number) + _UNIT)) * _TWICE_LN_10)
    angle = (spare_uniform(noise) - 0.5) * math.pi
    return radius * sine(angle) * noise.sigma
