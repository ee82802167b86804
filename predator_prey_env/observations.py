"""A predator's observation, written from its own beliefs and the symbols that it heard."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.beliefs import Minds, confidence, recall_nearest
from predator_prey_env.captures import N_SIDES
from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.grid import Grid, offset
from predator_prey_env.world import NOBODY, bit_of, pop, word_of
from rover_envs.core.jit import jit

_OWN_FEATURES = 3  # x, y, the share of the prey known to be captured
_SLOT_FEATURES = 3  # dx, dy, confidence


class Form(NamedTuple):
    """How an observation is laid out. A slot holds one of the nearest prey or predators."""

    binary: bool
    prey_slots: int
    n_slots: int
    cell_bits: int
    message_size: int
    capabilities_at: int
    symbols_at: int
    length: int


def new_form(config: PredatorPreyConfig) -> Form:
    binary = config.observation == "binary"
    prey_slots = config.observed_prey or config.n_prey
    n_slots = prey_slots + config.observed_predators
    cell_bits = (config.grid_size**2).bit_length()  # leaves all ones free to mean unknown
    capabilities_at = (
        cell_bits * (n_slots + 1) if binary else _OWN_FEATURES + _SLOT_FEATURES * n_slots
    )
    symbols_at = capabilities_at + (0 if config.capabilities is None else N_SIDES)
    length = symbols_at + config.message_size * (1 + config.observed_predators)
    return Form(
        binary,
        prey_slots,
        n_slots,
        cell_bits,
        config.message_size,
        capabilities_at,
        symbols_at,
        length,
    )


@jit
def _write_features(
    grid: Grid, minds: Minds, predator: int, slots: np.ndarray, out: np.ndarray
) -> None:
    own, size = grid.animals[predator], grid.size
    x, y, scale = own["x"], own["y"], np.float32(2 / size)
    out[0], out[1] = np.float32(x - (size >> 1)) * scale, np.float32(y - (size >> 1)) * scale
    out[2] = np.float32(own["known_captures"]) / np.float32(len(grid.animals) - grid.n_predators)
    for slot in range(len(slots)):
        known = slots[slot] != NOBODY
        # An empty slot reads the predator's own place, and so needs no branch to come out as zero.
        belief = minds.beliefs[predator, np.uint64(slots[slot] if known else predator)]
        at = _OWN_FEATURES + _SLOT_FEATURES * slot
        out[at] = np.float32(offset(x, belief["x"], size)) * scale
        out[at + 1] = np.float32(offset(y, belief["y"], size)) * scale
        out[at + 2] = confidence(belief, minds.step, minds.lifetime) * np.float32(known)


@jit
def _write_binary(
    beliefs: np.ndarray, predator: int, slots: np.ndarray, form: Form, size: int, out: np.ndarray
) -> None:
    """The paper's input: the cell numbers of the prey, of the predator, and of its nearest."""
    for place in range(len(slots) + 1):
        number = predator if place == form.prey_slots else slots[place - (place > form.prey_slots)]
        cell = -1 if number == NOBODY else beliefs[number]["y"] * size + beliefs[number]["x"]
        for bit in range(form.cell_bits):
            out[np.uint64(place * form.cell_bits + bit)] = cell >> bit & 1


@jit
def _write_symbols(
    grid: Grid, heard: np.ndarray, slots: np.ndarray, form: Form, out: np.ndarray
) -> None:
    """Each symbol's share of the messages heard, then the symbol of each predator in a slot."""
    for place in range(len(out)):
        out[place] = 0
    n_heard = 0
    for word in range(grid.n_words):
        origins = heard[word]
        while origins:
            origin, origins = pop(origins, word)
            out[grid.animals[origin]["symbol"]] += 1
            n_heard += 1
    for symbol in range(form.message_size):
        out[symbol] = min(out[symbol], 1) if form.binary else out[symbol] / max(n_heard, 1)
    for slot in range(len(slots)):
        number = slots[slot]
        if number != NOBODY and heard[word_of(number)] & bit_of(number):
            out[(1 + slot) * form.message_size + grid.animals[number]["symbol"]] = 1


@jit
def observe(
    grid: Grid,
    minds: Minds,
    form: Form,
    capabilities: np.ndarray,
    slots: np.ndarray,
    observations: np.ndarray,
) -> None:
    """Write every predator's observation. Its intention becomes the nearest prey in it."""
    prey_slots, predator_slots = slots[: form.prey_slots], slots[form.prey_slots :]
    for predator in range(grid.n_predators):
        out = observations[predator]
        recall_nearest(grid, minds, predator, True, prey_slots)
        recall_nearest(grid, minds, predator, False, predator_slots)
        grid.animals[predator]["intention"] = slots[0]
        if form.binary:
            _write_binary(minds.beliefs[predator], predator, slots, form, grid.size, out)
        else:
            _write_features(grid, minds, predator, slots, out)
        for role in range(form.symbols_at - form.capabilities_at):
            capability = capabilities[predator, role]
            out[form.capabilities_at + role] = np.ceil(capability) if form.binary else capability
        if form.message_size:
            heard = minds.heard[predator]
            _write_symbols(grid, heard, predator_slots, form, out[form.symbols_at :])
