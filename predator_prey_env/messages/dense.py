"""The flood among few predators: each transmission is drawn for every one of them."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.grid import Grid
from predator_prey_env.messages.channel import (
    OUT_OF_RANGE,
    Reception,
    arrives,
    chance_between,
    tally,
)
from predator_prey_env.state import SILENT
from rover_envs.core.bitset import EMPTY, WORD_BITS, bit_of, count_bits, pop, word_of
from rover_envs.core.jit import jit
from rover_envs.core.simd import lanes
from rover_envs.core.state import CALL, declare

_ROW = lanes.WIDTH


class Radio(NamedTuple):
    """Room for one step's flood."""

    chances: np.ndarray = declare(CALL, f"predators*{_ROW}", np.int64)  # sender × _ROW + receiver
    # The set of origin × _ROW + sender, for the next hop.
    relays: np.ndarray = declare(CALL, "pair_words", np.uint64)


@jit
def broadcast(
    grid: Grid,
    reception: Reception,
    radio: Radio,
    ttl: int,
    key: np.uint64,
    headers: np.ndarray,
    heard: np.ndarray,
    traffic: np.ndarray,
) -> None:
    """Fill `heard`, and add to `traffic`."""
    n_predators, chances, relays = grid.n_predators, radio.chances, radio.relays
    for word in range(len(relays)):
        relays[word] = EMPTY
    speakers = EMPTY
    for one in range(n_predators):
        for other in range(one):
            chance = chance_between(grid, reception, one, other)
            chances[np.uint64(one * _ROW + other)] = chance
            if not reception.is_mutual:
                chance = chance_between(grid, reception, other, one)
            chances[np.uint64(other * _ROW + one)] = chance
        speaks = np.uint64(headers[one]["symbol"] != SILENT)
        own_message = one * (_ROW + 1)
        chances[np.uint64(own_message)] = OUT_OF_RANGE
        speakers |= bit_of(one) * speaks
        relays[word_of(own_message)] |= bit_of(own_message) * speaks
        heard[one] = EMPTY
    in_range = received = 0
    for _ in range(min(ttl, n_predators)):
        for word in range(len(relays)):
            transmissions = relays[word]
            onward = EMPTY
            while transmissions:
                pair, transmissions = pop(transmissions, word)
                sender, origin = pair % _ROW, pair // _ROW
                arrivals = EMPTY
                for receiver in range(n_predators):
                    chance = chances[np.uint64(sender * _ROW + receiver)]
                    got = arrives(key, n_predators, origin, sender, receiver, chance)
                    arrivals |= np.uint64(got) << np.uint64(receiver)
                    in_range += chance != OUT_OF_RANGE
                    if grid.is_open and len(traffic) > 1:
                        tally(traffic, 1 + receiver, int(chance != OUT_OF_RANGE), got)
                news = arrivals & ~(heard[np.uint64(origin)] | bit_of(origin))
                heard[np.uint64(origin)] |= news
                onward |= (news & speakers) << np.uint64((pair - sender) & (WORD_BITS - 1))
                received += count_bits(arrivals)
            relays[word] = onward
    tally(traffic, 0, in_range, received)
