"""What each predator knows: what it senses, what it is told, and what it still remembers."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.grid import Grid, distance
from predator_prey_env.sensors import Sightings
from predator_prey_env.state import Record, first_animals
from rover_envs.core.bitset import bit_of, count_bits, pop, word_of
from rover_envs.core.jit import jit
from rover_envs.core.simd import lanes

# Each distinct witness halves the doubt. From the last entry on, float32 holds no doubt at all.
_STRENGTH = (1 - 0.5 ** np.arange(26)).astype(np.float32)
_CERTAIN = len(_STRENGTH) - 1
# A rank orders by kind, distance and number, in the 24 bits that float32 holds exactly.
_NUMBER_BITS, _DISTANCE_BITS = 12, 10
_LAST_RANK = 2**24


class BeliefState(NamedTuple):
    """One world's rows of `Worlds.beliefs`, `.remembered` and `.heard`."""

    beliefs: np.ndarray
    remembered: np.ndarray
    heard: np.ndarray
    step: int
    lifetime: int


@jit
def confidence(belief: Record, step: int, lifetime: int) -> np.float32:
    """Falls in a straight line, to zero when the belief expires."""
    left = np.float32(max(belief["seen_at"] + lifetime - step, 0))
    return belief["strength"] * (left / np.float32(lifetime))


@jit
def learn(grid: Grid, belief_state: BeliefState, sightings: Sightings, predator: int) -> None:
    """Replace the beliefs of which `predator` has news."""
    sensed = sightings.sensed
    for word in range(grid.n_words):
        news, first_hand = sightings.news[predator, word], sensed[predator, word]
        remembered = belief_state.remembered[predator, word] | news
        while news:
            number, news = pop(news, word)
            animal, belief = grid.animals[number], belief_state.beliefs[predator, number]
            witnesses = _CERTAIN if first_hand & bit_of(number) else 0
            for heard_word in range(grid.n_words):
                witnesses += count_bits(
                    sensed[number, heard_word] & belief_state.heard[predator, heard_word]
                )
            belief["x"], belief["y"], belief["seen_at"] = (
                animal["x"],
                animal["y"],
                belief_state.step,
            )
            belief["strength"] = _STRENGTH[min(witnesses, _CERTAIN)]
            if animal["captured_at"]:
                remembered ^= bit_of(number)
                grid.animals[predator]["known_captures"] += 1
        belief_state.remembered[predator, word] = remembered
    belief_state.remembered[predator, word_of(predator)] ^= bit_of(predator)


@jit
def recall(
    grid: Grid, belief_state: BeliefState, predator: int, ranks: np.ndarray, nearest: np.ndarray
) -> tuple[int, int]:
    """List in `nearest` the other predators that `predator` knows of, and after them the prey.

    Each kind is sorted by believed distance and then by number. Returns how many there are of
    each. Expired beliefs are dropped on the way.
    """
    x, y = grid.animals[predator]["x"], grid.animals[predator]["y"]
    count = n_predators = 0
    for word in range(grid.n_words):
        live = candidates = belief_state.remembered[predator, word]
        while candidates:
            number, candidates = pop(candidates, word)
            belief = belief_state.beliefs[predator, np.uint64(number)]
            expired = belief["seen_at"] <= belief_state.step - belief_state.lifetime
            live ^= bit_of(number) * np.uint64(expired)
            rank = (number >= grid.n_predators) << _DISTANCE_BITS
            rank |= distance(x, y, belief["x"], belief["y"], grid.size)
            ranks[np.uint64(count)] = rank << _NUMBER_BITS | number
            count += not expired
        belief_state.remembered[predator, word] = live
        n_predators += count_bits(live & first_animals(grid.n_predators, word))
    # Counting the lower ranks, sixteen at a time, sorts without a branch to mispredict.
    lanes.store(ranks, count, lanes.splat(_LAST_RANK))
    first_ranks = lanes.load(ranks, 0)
    for candidate in range(count):
        place = count_bits(lanes.to_bits(first_ranks < ranks[candidate]))
        start = lanes.WIDTH
        while start < count:
            place += count_bits(lanes.to_bits(lanes.load(ranks, start) < ranks[candidate]))
            start += lanes.WIDTH
        nearest[np.uint64(place)] = int(ranks[candidate]) & ((1 << _NUMBER_BITS) - 1)
    return n_predators, count - n_predators
