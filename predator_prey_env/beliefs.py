"""What each predator knows: what it senses, what it is told, and what it still remembers."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.grid import Grid, around, distance
from predator_prey_env.world import NOBODY, Record, bit_of, first_animals, pop, word_of
from rover_envs.core.bits import EMPTY, count_bits
from rover_envs.core.jit import jit

# Each distinct witness halves the doubt. From the last entry on, float32 holds no doubt at all.
_STRENGTH = (1 - 0.5 ** np.arange(26)).astype(np.float32)
_CERTAIN = len(_STRENGTH) - 1
_INDEX_BITS = 16
_FAR = 1 << 30


class Minds(NamedTuple):
    """One world's rows of `Worlds.beliefs`, `.remembered` and `.heard`."""

    beliefs: np.ndarray
    remembered: np.ndarray
    heard: np.ndarray
    step: int
    lifetime: int


class Beliefs(NamedTuple):
    """What each predator believes of each animal, as (worlds, predators, animals, ...).

    The animals are the predators in order, and then the prey.
    """

    positions: np.ndarray  # (x, y), or (−1, −1) where it has no live belief
    confidence: np.ndarray  # 0 where it has no live belief
    captured: np.ndarray  # whether it knows that this prey was captured


@jit
def confidence(belief: Record, step: int, lifetime: int) -> np.float32:
    """Falls in a straight line, to zero when the belief expires."""
    left = np.float32(max(belief["seen_at"] + lifetime - step, 0))
    return belief["strength"] * (left / np.float32(lifetime))


@jit
def perceive(grid: Grid, perception_range: int, sensed: np.ndarray) -> None:
    """Sensing is mutual, so an animal's row of `sensed` also holds the predators that sense it."""
    for number in range(len(grid.animals)):
        animal = grid.animals[number]
        for word in range(grid.n_words):
            sensed[number, word] = around(grid, animal["x"], animal["y"], perception_range, word)


@jit
def learn(grid: Grid, minds: Minds, sensed: np.ndarray, predator: int) -> None:
    """Take in what `predator` senses and what those whom it heard sense."""
    for word in range(grid.n_words):
        news = first_hand = sensed[predator, word]
        for heard_word in range(grid.n_words):
            origins = minds.heard[predator, heard_word]
            while origins:
                origin, origins = pop(origins, heard_word)
                news |= sensed[origin, word]
        remembered = minds.remembered[predator, word] | news
        while news:
            number, news = pop(news, word)
            animal, belief = grid.animals[number], minds.beliefs[predator, number]
            witnesses = _CERTAIN if first_hand & bit_of(number) else 0
            for heard_word in range(grid.n_words):
                witnesses += count_bits(
                    sensed[number, heard_word] & minds.heard[predator, heard_word]
                )
            belief["x"], belief["y"], belief["seen_at"] = animal["x"], animal["y"], minds.step
            belief["strength"] = _STRENGTH[min(witnesses, _CERTAIN)]
            if animal["captured_at"]:
                remembered ^= bit_of(number)
                grid.animals[predator]["known_captures"] += 1
        minds.remembered[predator, word] = remembered
    minds.remembered[predator, word_of(predator)] ^= bit_of(predator)


@jit
def recall_nearest(
    grid: Grid, minds: Minds, predator: int, of_prey: bool, nearest: np.ndarray
) -> None:
    """Fill `nearest` with the prey, or the other predators, that `predator` believes nearest.

    Ties go to the lower number, and spare places to NOBODY. Expired beliefs are dropped on the way.
    """
    x, y = grid.animals[predator]["x"], grid.animals[predator]["y"]
    for place in range(len(nearest)):
        nearest[place] = _FAR
    count = 0
    for word in range(grid.n_words):
        predators = first_animals(grid.n_predators, word)
        candidates = minds.remembered[predator, word] & (~predators if of_prey else predators)
        expired = EMPTY
        while candidates:
            number, candidates = pop(candidates, word)
            belief = minds.beliefs[predator, number]
            is_expired = belief["seen_at"] <= minds.step - minds.lifetime
            expired |= bit_of(number) * np.uint64(is_expired)
            rank = distance(x, y, belief["x"], belief["y"], grid.size) << _INDEX_BITS | number
            rank = _FAR if is_expired else rank
            count += 1
            for place in range(min(count, len(nearest))):
                nearest[place], rank = min(nearest[place], rank), max(nearest[place], rank)
        minds.remembered[predator, word] ^= expired
    for place in range(len(nearest)):
        rank = nearest[place]
        nearest[place] = NOBODY if rank == _FAR else rank & ((1 << _INDEX_BITS) - 1)


@jit
def filter_by_intention(grid: Grid, heard: np.ndarray) -> None:
    """Algorithm 1: a predator that is after a prey ignores those who are not after the same."""
    for predator in range(grid.n_predators):
        intention = grid.animals[predator]["intention"]
        for word in range(grid.n_words if intention != NOBODY else 0):
            origins = heard[predator, word]
            while origins:
                origin, origins = pop(origins, word)
                if grid.animals[origin]["intention"] != intention:
                    heard[predator, word] ^= bit_of(origin)
