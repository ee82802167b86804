"""The flood among few predators: each transmission is drawn for every one of them."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.grid import Grid
from predator_prey_env.messages.channel import arrives, chance_between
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
    reception: np.ndarray,
    radio: Radio,
    ttl: int,
    key: np.uint64,
    headers: np.ndarray,
    heard: np.ndarray,
) -> int:
    """Fill `heard`, and return the number of receptions with repeats included."""
    n_predators, chances, relays = grid.n_predators, radio.chances, radio.relays
    for word in range(len(relays)):
        relays[word] = EMPTY
    speakers = EMPTY
    for one in range(n_predators):
        for other in range(one):
            chance = chance_between(grid, reception, one, other)
            chances[np.uint64(one * _ROW + other)] = chances[np.uint64(other * _ROW + one)] = chance
        speaks = np.uint64(headers[one]["symbol"] != SILENT)
        own_message = one * (_ROW + 1)
        speakers |= bit_of(one) * speaks
        relays[word_of(own_message)] |= bit_of(own_message) * speaks
        heard[one] = EMPTY
    received = 0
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
                news = arrivals & ~(heard[np.uint64(origin)] | bit_of(origin))
                heard[np.uint64(origin)] |= news
                onward |= (news & speakers) << np.uint64((pair - sender) & (WORD_BITS - 1))
                received += count_bits(arrivals)
            relays[word] = onward
    return received
