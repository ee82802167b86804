"""The radio: each predator's message floods outwards over lossy links until its TTL runs out."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.grid import Grid, around, gap
from predator_prey_env.sensors import Sightings
from predator_prey_env.state import NOBODY, first_animals
from rover_envs.core.bitset import EMPTY, bit_of, pop, word_of
from rover_envs.core.jit import jit

_CHANCE_BITS = 53
LINK = np.dtype([("receiver", np.uint64), ("chance", np.uint64)])
COPY = np.dtype([("origin", np.uint32), ("holder", np.uint32)])


class Radio(NamedTuple):
    reception: np.ndarray  # by the gap in x and in y: the chance, times 2**53
    links: np.ndarray  # (predators, predators) of LINK: each one's neighbours
    n_links: np.ndarray  # (predators,)
    copies: np.ndarray  # (predators² + 1,) of COPY: who has whose message, in order of arrival


def reception_table(config: PredatorPreyConfig) -> np.ndarray:
    """exp(−d² / 2σ²) with σ half the range, and zero beyond the range."""
    gaps = np.arange(min(int(config.comm_range), config.grid_size // 2) + 1)
    sq_distance = gaps[:, None] ** 2 + gaps**2
    in_range = (sq_distance > 0) & (np.sqrt(sq_distance) <= config.comm_range)
    chance = in_range.astype(np.float64)
    if not config.lossless:
        chance[in_range] = np.exp(-2 * sq_distance[in_range] / config.comm_range**2)
    return np.ceil(chance * 2.0**_CHANCE_BITS).astype(np.uint64)


@jit
def _roll(seed: np.uint64, number: np.uint64) -> np.uint64:
    """Output `number` of the SplitMix64 generator that `seed` seeds.

    Each transmission has a number of its own. Its luck so depends on no other, and the world's
    stream advances by one word a step whatever the traffic.
    """
    word = seed + number * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (word ^ (word >> np.uint64(31))) >> np.uint64(64 - _CHANCE_BITS)


@jit
def _add_link(radio: Radio, sender: int, receiver: int, chance: np.uint64) -> None:
    link = radio.links[sender, radio.n_links[sender]]
    link["receiver"], link["chance"] = receiver, chance
    radio.n_links[sender] += chance > 0  # or else the next link overwrites it


@jit
def _link(grid: Grid, radio: Radio) -> None:
    radius = len(radio.reception) - 1
    for predator in range(grid.n_predators):
        x, y = grid.animals[predator]["x"], grid.animals[predator]["y"]
        radio.n_links[predator] = 0
        for word in range(grid.n_words):
            near = around(grid, x, y, radius, word) & first_animals(predator, word)
            while near:
                number, near = pop(near, word)
                other = grid.animals[number]
                gap_x, gap_y = gap(x, other["x"], grid.size), gap(y, other["y"], grid.size)
                chance = radio.reception[np.uint64(gap_x), np.uint64(gap_y)]
                _add_link(radio, predator, number, chance)
                _add_link(radio, number, predator, chance)


@jit
def broadcast(
    grid: Grid, radio: Radio, ttl: int, seed: np.uint64, heard: np.ndarray
) -> tuple[int, int]:
    """Return the number of `radio.copies`, and of receptions with repeats included.

    A predator sends each message once, on the hop after it first gets it.
    """
    _link(grid, radio)
    n_predators, copies = grid.n_predators, radio.copies
    for predator in range(n_predators):
        copies[predator]["origin"] = copies[predator]["holder"] = predator
        for word in range(grid.n_words):
            heard[predator, word] = bit_of(predator) if word == word_of(predator) else EMPTY
    n_sent, n_copies, received = 0, n_predators, 0
    for _ in range(min(ttl, n_predators)):
        first, n_sent = n_sent, n_copies
        for copy in copies[first:n_sent]:
            origin, sender = copy["origin"], copy["holder"]
            word, bit = word_of(origin), bit_of(origin)
            first_roll = np.uint64((np.int64(origin) * n_predators + sender) * n_predators)
            for place in range(radio.n_links[sender]):
                link = radio.links[sender, place]
                receiver = link["receiver"]
                arrives = _roll(seed, first_roll + receiver) < link["chance"]
                news = bit * np.uint64(arrives) & ~heard[receiver, word]
                heard[receiver, word] |= news
                spare = copies[np.uint64(n_copies)]
                spare["origin"], spare["holder"] = origin, receiver
                n_copies += news != EMPTY
                received += arrives
    return n_copies, received


@jit
def accept(
    grid: Grid, copies: np.ndarray, by_intention: bool, sightings: Sightings, heard: np.ndarray
) -> None:
    """Leave in `heard` the others' messages that each predator accepts, and note their news.

    Algorithm 1's filter: a predator that is after a prey ignores those not after the same one.
    """
    for copy in copies:
        origin, holder = copy["origin"], copy["holder"]
        accepted = origin != holder
        if by_intention:
            intention = grid.animals[holder]["intention"]
            accepted &= (intention == NOBODY) | (intention == grid.animals[origin]["intention"])
        if accepted:
            for word in range(grid.n_words):
                sightings.news[holder, word] |= sightings.sensed[origin, word]
        else:
            heard[holder, word_of(origin)] ^= bit_of(origin)
