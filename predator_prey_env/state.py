"""The arrays that kernels work on.

Predators and prey are both animals, numbered with the predators first. A set of animals is a row
of words, as in `core.bitset`.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from predator_prey_env.config import PREY_STRATEGIES, REWARD_MODES, PredatorPreyConfig
from rover_envs.core.bitset import ONE, WORD_BITS, bit_of, words_for
from rover_envs.core.jit import jit
from rover_envs.core.memory import Zeros

Record: TypeAlias = Any
NOBODY = -1

ANIMAL = np.dtype(
    [
        ("x", np.int32),
        ("y", np.int32),
        ("to_x", np.int32),  # the cell that it wants in this step
        ("to_y", np.int32),
        ("rivals", np.int32),  # how many others want that cell
        ("ahead", np.int32),  # who else stands on that cell
        ("held", np.int32),  # whether it was held back
        ("captures", np.int32),  # a predator's, in this step
        ("known_captures", np.int32),  # that a predator has seen or heard of
        ("intention", np.int32),
        ("symbol", np.int32),
        ("heading", np.int32),  # a prey's last move
        ("cornered", np.int32),  # whether enough predators are near to capture a prey
        ("captured_at", np.int32),  # the step, or 0 while it is free
    ]
)
BELIEF = np.dtype(
    [("x", np.int32), ("y", np.int32), ("seen_at", np.int32), ("strength", np.float32)]
)
EPISODE = np.dtype(
    [(name, np.int64) for name in ("step", "last_step", "captured", "collisions", "messages")]
)


class Params(NamedTuple):
    """The settings that kernels depend on, but for those of the observation."""

    size: int
    n_predators: int
    n_prey: int
    prey_strategy: int
    prey_move_probability: float
    asynchronous: bool
    perception_range: int
    ttl: int
    intention_filter: bool
    belief_lifetime: int
    reward_mode: int
    collision_penalty: float
    shaping_reward: float


def new_params(config: PredatorPreyConfig) -> Params:
    return Params(
        size=config.grid_size,
        n_predators=config.n_predators,
        n_prey=config.n_prey,
        prey_strategy=PREY_STRATEGIES.index(config.prey_strategy),
        prey_move_probability=config.prey_move_probability,
        asynchronous=bool(np.any(config.skip_probability)),
        perception_range=config.perception_range,
        ttl=config.ttl,
        intention_filter=config.intention_filter,
        belief_lifetime=config.belief_lifetime,
        reward_mode=REWARD_MODES.index(config.reward_mode),
        collision_penalty=config.collision_penalty,
        shaping_reward=config.shaping_reward,
    )


class Worlds(NamedTuple):
    """What lasts from step to step. Each array has the world as its first axis."""

    episodes: np.ndarray  # EPISODE
    animals: np.ndarray  # (animals,) of ANIMAL
    prefix_sets: np.ndarray  # (x and y, size + 1, words): see `grid`
    beliefs: np.ndarray  # (predators, animals) of BELIEF
    remembered: np.ndarray  # (predators, words): whom each has a live belief about
    heard: np.ndarray  # (predators, words): whose messages each accepted in this step


def new_worlds(zeros: Zeros, n_worlds: int, config: PredatorPreyConfig) -> Worlds:
    n_words = words_for(config.n_animals)
    return Worlds(
        episodes=zeros((n_worlds,), EPISODE),
        animals=zeros((n_worlds, config.n_animals), ANIMAL),
        prefix_sets=zeros((n_worlds, 2, config.grid_size + 1, n_words), np.uint64),
        beliefs=zeros((n_worlds, config.n_predators, config.n_animals), BELIEF),
        remembered=zeros((n_worlds, config.n_predators, n_words), np.uint64),
        heard=zeros((n_worlds, config.n_predators, n_words), np.uint64),
    )


@jit
def first_animals(count: int, word: int) -> np.uint64:
    """One word of the set of animals numbered below `count`."""
    rest = count - word * WORD_BITS
    return ~np.uint64(0) if rest >= WORD_BITS else bit_of(max(rest, 0)) - ONE
