"""The radio: each predator's message floods outwards over lossy links until its TTL runs out."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.grid import Grid, around, gap
from predator_prey_env.world import bit_of, first_animals, pop, word_of
from rover_envs.core.bits import EMPTY
from rover_envs.core.jit import jit

_CHANCE_BITS = 53
_REACHED, _SENDING, _ARRIVED = range(3)
FLOOD_SETS = 3


class Radio(NamedTuple):
    reception: np.ndarray  # by the gap in x and in y: the chance, times 2**53
    neighbours: np.ndarray  # (predators, words): who is in range of each
    links: np.ndarray  # (sender, receiver): their entry of `reception`, if they are neighbours
    flood: np.ndarray  # (FLOOD_SETS, words)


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
def _roll(dice: np.uint64, number: int) -> np.uint64:
    """Output `number` of the SplitMix64 generator that `dice` seeds.

    Each transmission has a number of its own. Its luck so depends on no other, and the world's
    stream advances by one word a step whatever the traffic.
    """
    word = dice + np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (word ^ (word >> np.uint64(31))) >> np.uint64(64 - _CHANCE_BITS)


@jit
def _link(grid: Grid, radio: Radio) -> None:
    radius = len(radio.reception) - 1
    for sender in range(grid.n_predators):
        x, y = grid.animals[sender]["x"], grid.animals[sender]["y"]
        for word in range(grid.n_words):
            near = around(grid, x, y, radius, word) & first_animals(grid.n_predators, word)
            neighbours = EMPTY
            while near:
                receiver, near = pop(near, word)
                other = grid.animals[receiver]
                gap_x, gap_y = gap(x, other["x"], grid.size), gap(y, other["y"], grid.size)
                chance = radio.reception[np.uint64(gap_x), np.uint64(gap_y)]
                radio.links[sender, receiver] = chance
                neighbours |= bit_of(receiver) if chance else EMPTY
            radio.neighbours[sender, word] = neighbours


@jit
def _transmit(
    grid: Grid, radio: Radio, dice: np.uint64, origin: int, sender: int, heard: np.ndarray
) -> int:
    """Send `origin`'s message from `sender` to its neighbours; return how many receive it."""
    first_roll = (origin * grid.n_predators + sender) * grid.n_predators
    received = 0
    for word in range(grid.n_words):
        neighbours, arrived = radio.neighbours[sender, word], EMPTY
        while neighbours:
            receiver, neighbours = pop(neighbours, word)
            arrives = _roll(dice, first_roll + receiver) < radio.links[sender, receiver]
            arrived |= bit_of(receiver) * np.uint64(arrives)
            heard[receiver, word_of(origin)] |= bit_of(origin) * np.uint64(arrives)
            received += arrives
        radio.flood[_ARRIVED, word] |= arrived
    return received


@jit
def broadcast(grid: Grid, radio: Radio, ttl: int, dice: np.uint64, heard: np.ndarray) -> int:
    """Fill `heard` with whose messages reach whom. Return the receptions, repeats included."""
    _link(grid, radio)
    flood, received = radio.flood, 0
    for predator in range(grid.n_predators):
        for word in range(grid.n_words):
            heard[predator, word] = EMPTY
    for origin in range(grid.n_predators):
        for word in range(grid.n_words):
            flood[_REACHED, word] = EMPTY
            flood[_ARRIVED, word] = bit_of(origin) if word == word_of(origin) else EMPTY
        for _ in range(ttl):
            anyone = EMPTY
            for word in range(grid.n_words):  # only those who have it for the first time send it
                flood[_SENDING, word] = flood[_ARRIVED, word] & ~flood[_REACHED, word]
                flood[_REACHED, word] = flood[_ARRIVED, word]
                anyone |= flood[_SENDING, word]
            if not anyone:
                break
            for word in range(grid.n_words):
                senders = flood[_SENDING, word]
                while senders:
                    sender, senders = pop(senders, word)
                    received += _transmit(grid, radio, dice, origin, sender, heard)
        heard[origin, word_of(origin)] &= ~bit_of(origin)  # an echo is traffic, not news
    return received
