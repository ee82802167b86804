"""Which transmissions arrive, and which messages are accepted."""

import numpy as np

from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.grid import Grid, entry, gap
from predator_prey_env.state import AWAY, NOBODY
from rover_envs.core.bitset import bit_of, pop
from rover_envs.core.jit import jit
from rover_envs.core.rng import random_word_at

_CHANCE_BITS = 53


def reception_table(config: PredatorPreyConfig) -> np.ndarray:
    """By the gap in x and in y, the chance that a transmission arrives, times 2**53.

    It fades as exp(−d² / 2σ²) with σ half the range, and is zero beyond the range. The last row
    and column stand for all greater gaps.
    """
    gaps = np.arange(min(int(config.comm_range), config.grid_size // 2) + 2)
    sq_distance = gaps[:, None] ** 2 + gaps**2
    in_range = (sq_distance > 0) & (np.sqrt(sq_distance) <= config.comm_range)
    chance = in_range.astype(np.float64)
    if not config.lossless:
        chance[in_range] = np.exp(-2 * sq_distance[in_range] / config.comm_range**2)
    return np.ceil(chance * (1 - config.loss_probability) * 2.0**_CHANCE_BITS).astype(np.int64)


@jit
def chance_between(grid: Grid, reception: np.ndarray, one: int, other: int) -> int:
    a, b, beyond = grid.animals[np.uint64(one)], grid.animals[np.uint64(other)], len(reception) - 1
    gap_x, gap_y = gap(a["x"], b["x"], grid.size), gap(a["y"], b["y"], grid.size)
    chance = reception[np.uint64(min(gap_x, beyond)), np.uint64(min(gap_y, beyond))]
    if grid.is_open:
        chance *= a["captured_at"] | b["captured_at"] != AWAY
    return chance


@jit
def arrives(
    key: np.uint64, n_predators: int, origin: int, sender: int, receiver: int, chance: int
) -> bool:
    """Each transmission to each receiver has a draw of its own, which depends on no other.

    So the world's stream advances by one word a step, `key`, whatever the traffic.
    """
    number = np.uint64((origin * n_predators + sender) * n_predators + receiver)
    return bool(np.int64(random_word_at(key, number) >> np.uint64(64 - _CHANCE_BITS)) < chance)


@jit
def origin_and_receiver(grid: Grid, row: int, member: int) -> tuple[int, int]:
    """Of an entry in `Worlds.heard`. Given an origin and a receiver, it returns their entry."""
    return (row, member) if grid.dense else (member, row)


@jit
def filter_by_intention(grid: Grid, headers: np.ndarray, heard: np.ndarray) -> None:
    """Algorithm 1's filter: a predator that is after a prey ignores those not after the same."""
    for row in range(grid.n_predators):
        for word in range(grid.n_words):
            members = heard[entry(grid, row, word)]
            while members:
                member, members = pop(members, word)
                origin, receiver = origin_and_receiver(grid, row, member)
                intention = grid.animals[receiver]["intention"]
                if intention != NOBODY and intention != headers[origin]["intention"]:
                    heard[entry(grid, row, word)] ^= bit_of(member)
