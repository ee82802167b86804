"""Which transmissions arrive, and which messages are accepted."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.grid import Grid, entry, gap
from predator_prey_env.state import AWAY, NOBODY
from rover_envs.core.bitset import bit_of, pop
from rover_envs.core.jit import jit
from rover_envs.core.memory import require_room
from rover_envs.core.rng import random_word_at

_CHANCE_BITS = 53
OUT_OF_RANGE = -1  # as a chance. With one of 0, a transmission is in range and lost.


class Reception(NamedTuple):
    """A square table of chances for each range. Senders with the same range share one."""

    chances: np.ndarray  # the tables, end to end
    starts: np.ndarray  # of each sender's table
    reaches: np.ndarray  # each sender's greatest gap in range, along an axis
    is_mutual: bool  # whether all have the same range


def reception_of(config: PredatorPreyConfig) -> Reception:
    by_sender = np.full(config.n_predators, config.comm_range)
    ranges, kinds = np.unique(by_sender, return_inverse=True)
    reaches = np.minimum(ranges.astype(np.int64), config.lap // 2)
    sizes = (reaches + 2) ** 2
    starts = sizes.cumsum() - sizes
    what = f"the tables for {len(ranges):,} different values of comm_range"
    require_room(what, [((int(sizes.sum()),), np.int64)])
    chances = np.empty(sizes.sum(), np.int64)
    for comm_range, reach, table in zip(
        ranges, reaches, np.split(chances, starts[1:]), strict=True
    ):
        table[:] = _table(config, float(comm_range), reach).ravel()
    return Reception(chances, starts[kinds], reaches[kinds], len(ranges) == 1)


def _table(config: PredatorPreyConfig, comm_range: float, reach: int) -> np.ndarray:
    """By the gap in x and in y, the chance that a transmission arrives, times 2**53.

    It fades as exp(−d² / 2σ²) with σ half the range. The last row and column stand for all
    greater gaps.
    """
    gaps = np.arange(reach + 2)
    sq_distance = gaps[:, None] ** 2 + gaps**2
    in_range = (comm_range > 0) & (np.sqrt(sq_distance) <= comm_range)
    chance = in_range.astype(np.float64)
    if not config.lossless:
        fades = in_range & (sq_distance > 0)
        chance[fades] = np.exp(-2 * sq_distance[fades] / comm_range**2)
    scaled = np.ceil(chance * (1 - config.loss_probability) * 2.0**_CHANCE_BITS)
    return np.where(in_range, scaled, OUT_OF_RANGE).astype(np.int64)


@jit
def chance_between(grid: Grid, reception: Reception, sender: int, receiver: int) -> int:
    a, b = grid.animals[np.uint64(sender)], grid.animals[np.uint64(receiver)]
    beyond = reception.reaches[np.uint64(sender)] + 1
    gap_x = min(gap(a["x"], b["x"], grid.size), beyond)
    gap_y = min(gap(a["y"], b["y"], grid.size), beyond)
    place = reception.starts[np.uint64(sender)] + gap_x * (beyond + 1) + gap_y
    chance = reception.chances[np.uint64(place)]
    if grid.is_open:
        return OUT_OF_RANGE if a["captured_at"] | b["captured_at"] == AWAY else chance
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
def tally(traffic: np.ndarray, row: int, in_range: int, received: int) -> None:
    """Add to a row of `Worlds.traffic`."""
    traffic[np.uint64(row)]["received"] += received
    traffic[np.uint64(row)]["lost"] += in_range - received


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
