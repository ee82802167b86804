"""A predator's observation, written from its own beliefs and the symbols that it heard."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.beliefs import Minds, confidence, recall
from predator_prey_env.captures import N_SIDES
from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.grid import Grid, offset
from predator_prey_env.world import NOBODY, Record
from rover_envs.core.bitset import bit_of, pop, word_of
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
def _write_own_features(grid: Grid, own: Record, out: np.ndarray) -> None:
    middle, scale = grid.size >> 1, np.float32(2 / grid.size)
    out[0], out[1] = np.float32(own["x"] - middle) * scale, np.float32(own["y"] - middle) * scale
    out[2] = np.float32(own["known_captures"]) / np.float32(len(grid.animals) - grid.n_predators)


@jit
def _write_slot_features(
    own: Record, belief: Record, minds: Minds, size: int, slot: int, out: np.ndarray
) -> None:
    at, scale = np.uint32(_OWN_FEATURES + _SLOT_FEATURES * slot), np.float32(2 / size)
    out[at] = np.float32(offset(own["x"], belief["x"], size)) * scale
    out[at + 1] = np.float32(offset(own["y"], belief["y"], size)) * scale
    out[at + 2] = confidence(belief, minds.step, minds.lifetime)


@jit
def _write_cell(at: Record, size: int, form: Form, place: int, out: np.ndarray) -> None:
    """The paper's input: a cell's number in binary, lowest bit first."""
    cell = at["y"] * size + at["x"]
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
        if heard[word_of(number)] & bit_of(number):
            out[(1 + slot) * form.message_size + grid.animals[number]["symbol"]] = 1


@jit
def observe(
    grid: Grid,
    minds: Minds,
    form: Form,
    capabilities: np.ndarray,
    space: tuple[np.ndarray, np.ndarray],
    observations: np.ndarray,
) -> None:
    """Write every predator's observation. Its intention becomes the nearest prey in it."""
    ranks, nearest = space
    blank = np.float32(form.binary)  # what an empty slot holds
    for predator in range(grid.n_predators):
        own, out = grid.animals[predator], observations[predator]
        n_mates, n_prey = recall(grid, minds, predator, ranks, nearest)
        own["intention"] = nearest[n_mates] if n_prey else NOBODY
        for place in range(form.capabilities_at):
            out[place] = blank
        if form.binary:
            _write_cell(own, grid.size, form, form.prey_slots, out)
        else:
            _write_own_features(grid, own, out)
        shown_mates = min(n_mates, form.n_slots - form.prey_slots)
        for shown in range(shown_mates + min(n_prey, form.prey_slots)):
            is_mate = shown < shown_mates
            slot = shown + form.prey_slots if is_mate else shown - shown_mates
            number = nearest[np.uint64(shown if is_mate else n_mates + slot)]
            belief = minds.beliefs[predator, np.uint64(number)]
            if form.binary:
                _write_cell(belief, grid.size, form, slot + is_mate, out)
            else:
                _write_slot_features(own, belief, minds, grid.size, slot, out)
        for role in range(form.symbols_at - form.capabilities_at):
            capability = capabilities[predator, role]
            out[form.capabilities_at + role] = np.ceil(capability) if form.binary else capability
        if form.message_size:
            heard = minds.heard[predator]
            _write_symbols(grid, heard, nearest[:shown_mates], form, out[form.symbols_at :])
