"""The flood among any number of predators: each transmission is drawn for those in range."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.grid import Grid, around, entry
from predator_prey_env.messages.channel import (
    OUT_OF_RANGE,
    Reception,
    arrives,
    chance_between,
    tally,
)
from predator_prey_env.state import SILENT, all_but, first_animals
from rover_envs.core.bitset import EMPTY, bit_of, pop, word_of
from rover_envs.core.jit import jit
from rover_envs.core.state import CALL, declare

_LINK = np.dtype([("receiver", np.int64), ("chance", np.int64)])
_COPY = np.dtype([("origin", np.uint32), ("holder", np.uint32)])


class Radio(NamedTuple):
    """Room for one step's flood."""

    links: np.ndarray = declare(CALL, "predators predators", _LINK)  # each one's neighbours
    n_links: np.ndarray = declare(CALL, "predators", np.uint32)
    # Who has whose message, in order of arrival.
    copies: np.ndarray = declare(CALL, "predators*predators+1", _COPY)


@jit
def _add_link(radio: Radio, sender: int, receiver: int, chance: int) -> None:
    row = np.uint64(sender)
    link = radio.links[row, radio.n_links[row]]
    link["receiver"], link["chance"] = receiver, chance
    radio.n_links[row] += chance != OUT_OF_RANGE  # or else the next link overwrites it


@jit
def _link(grid: Grid, reception: Reception, radio: Radio) -> None:
    for predator in range(grid.n_predators):
        x, y = grid.animals[predator]["x"], grid.animals[predator]["y"]
        radio.n_links[predator] = 0
        # A mutual link is worked out once, from the higher number.
        n_candidates = predator if reception.is_mutual else grid.n_predators
        reach = reception.reaches[predator]
        for word in range(grid.n_words):
            near = around(grid, x, y, reach, word) & first_animals(n_candidates, word)
            near &= all_but(predator, word)
            while near:
                number, near = pop(near, word)
                chance = chance_between(grid, reception, predator, number)
                _add_link(radio, predator, number, chance)
                if reception.is_mutual:
                    _add_link(radio, number, predator, chance)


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
    _link(grid, reception, radio)
    n_predators, copies = grid.n_predators, radio.copies
    for place in range(len(heard)):
        heard[place] = EMPTY
    for predator in range(n_predators):
        copies[predator]["origin"] = copies[predator]["holder"] = predator
        radio.n_links[predator] *= headers[predator]["symbol"] != SILENT
        heard[entry(grid, predator, word_of(predator))] = bit_of(predator)
    n_copies = n_predators
    n_sent = in_range = received = 0
    for hop in range(1, min(ttl, n_predators) + 1):
        first, n_sent = n_sent, n_copies
        for copy in copies[first:n_sent]:
            origin, sender = int(copy["origin"]), int(copy["holder"])
            word, bit = word_of(origin), bit_of(origin)
            in_range += int(radio.n_links[sender])
            for place in range(radio.n_links[sender]):
                link = radio.links[sender, place]
                receiver = link["receiver"]
                got = arrives(key, n_predators, origin, sender, receiver, link["chance"])
                news = bit * np.uint64(got) & ~heard[entry(grid, receiver, word)]
                heard[entry(grid, receiver, word)] |= news
                received += got
                if grid.is_open and len(traffic) > 1:
                    tally(traffic, 1 + receiver, 1, got)
                if hop < ttl:
                    spare = copies[np.uint64(n_copies)]
                    spare["origin"], spare["holder"] = origin, receiver
                    n_copies += news != EMPTY
    for predator in range(n_predators):
        heard[entry(grid, predator, word_of(predator))] ^= bit_of(predator)
    tally(traffic, 0, in_range, received)
