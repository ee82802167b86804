"""A predator's observation, written from its own beliefs and the symbols that it heard."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple, TypeAlias

import numpy as np

from predator_prey_env.beliefs import BeliefState, confidence, recall
from predator_prey_env.config import ROLES, PredatorPreyConfig
from predator_prey_env.grid import Grid, offset
from predator_prey_env.state import NOBODY, Record
from rover_envs.core.bitset import bit_of, pop, word_of
from rover_envs.core.jit import jit

_OWN_FIELDS = ("x", "y", "captured_share")
_SLOT_FIELDS = ("dx", "dy", "confidence")
_OWN_FEATURES, _SLOT_FEATURES = len(_OWN_FIELDS), len(_SLOT_FIELDS)

_Part: TypeAlias = tuple[str, Sequence[str]]  # what it is about, and its fields


class ObservationLayout(NamedTuple):
    """Where the parts of an observation lie. A slot holds one of the nearest prey or predators."""

    binary: bool
    """Whether cells are given as numbers in binary."""
    prey_slots: int
    """The slots for prey, which come before those for predators."""
    n_slots: int
    """The slots of both kinds."""
    cell_bits: int
    """The length of a cell's number in binary."""
    message_size: int
    """The number of symbols."""
    capabilities_at: int
    """Where the slots end, and any capabilities begin."""
    symbols_at: int
    """Where any symbols begin."""
    length: int
    """The length of the whole."""


def _cell_bits(config: PredatorPreyConfig) -> int:
    return (config.grid_size**2).bit_length()  # leaves all ones free to mean unknown


def _sections(config: PredatorPreyConfig) -> tuple[list[_Part], list[_Part], list[_Part]]:
    """The parts of an observation in order: cells, capabilities and symbols."""
    prey = [f"prey_{slot}" for slot in range(config.observed_prey or config.n_prey)]
    mates = [f"predator_{slot}" for slot in range(config.observed_predators)]
    cells: list[_Part]
    if config.observation == "binary":
        bits = [f"bit_{bit}" for bit in range(_cell_bits(config))]
        cells = [(whose, bits) for whose in (*prey, "own", *mates)]
    else:
        cells = [("own", _OWN_FIELDS), *((slot, _SLOT_FIELDS) for slot in prey + mates)]
    symbols = [f"symbol_{symbol}" for symbol in range(config.message_size)]
    return (
        cells,
        [] if config.capabilities is None else [("capability", ROLES)],
        [(whose, symbols) for whose in ("heard", *mates)],
    )


def observation_names(config: PredatorPreyConfig) -> tuple[str, ...]:
    parts = chain.from_iterable(_sections(config))
    return tuple(f"{subject}_{field}" for subject, fields in parts for field in fields)


def observation_layout(config: PredatorPreyConfig) -> ObservationLayout:
    """The layout in numbers, for kernels. `batch.observation_names` gives it in words.

    Args:
        config: The settings.

    Returns:
        The counts of slots, and where each section begins.
    """
    prey_slots = config.observed_prey or config.n_prey
    lengths = (sum(len(fields) for _, fields in parts) for parts in _sections(config))
    return ObservationLayout(
        config.observation == "binary",
        prey_slots,
        prey_slots + config.observed_predators,
        _cell_bits(config),
        config.message_size,
        *accumulate(lengths),
    )


@jit
def _write_own_features(grid: Grid, own: Record, out: np.ndarray) -> None:
    middle, scale = grid.size >> 1, np.float32(2 / grid.size)
    out[0], out[1] = np.float32(own["x"] - middle) * scale, np.float32(own["y"] - middle) * scale
    out[2] = np.float32(own["known_captures"]) / np.float32(len(grid.animals) - grid.n_predators)


@jit
def _write_slot_features(
    own: Record, belief: Record, belief_state: BeliefState, size: int, slot: int, out: np.ndarray
) -> None:
    at, scale = np.uint32(_OWN_FEATURES + _SLOT_FEATURES * slot), np.float32(2 / size)
    out[at] = np.float32(offset(own["x"], belief["x"], size)) * scale
    out[at + 1] = np.float32(offset(own["y"], belief["y"], size)) * scale
    out[at + 2] = confidence(belief, belief_state.step, belief_state.lifetime)


@jit
def _write_cell(
    at: Record, size: int, layout: ObservationLayout, place: int, out: np.ndarray
) -> None:
    """The paper's input: a cell's number in binary, lowest bit first."""
    cell = at["y"] * size + at["x"]
    for bit in range(layout.cell_bits):
        out[np.uint64(place * layout.cell_bits + bit)] = cell >> bit & 1


@jit
def _write_symbols(
    grid: Grid, heard: np.ndarray, slots: np.ndarray, layout: ObservationLayout, out: np.ndarray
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
    for symbol in range(layout.message_size):
        out[symbol] = min(out[symbol], 1) if layout.binary else out[symbol] / max(n_heard, 1)
    for slot in range(len(slots)):
        number = slots[slot]
        if heard[word_of(number)] & bit_of(number):
            out[(1 + slot) * layout.message_size + grid.animals[number]["symbol"]] = 1


@jit
def observe(
    grid: Grid,
    belief_state: BeliefState,
    layout: ObservationLayout,
    capabilities: np.ndarray,
    space: tuple[np.ndarray, np.ndarray],
    observations: np.ndarray,
) -> None:
    """Write every predator's observation. Its intention becomes the nearest prey in it."""
    ranks, nearest = space
    blank = np.float32(layout.binary)  # what an empty slot holds
    for predator in range(grid.n_predators):
        own, out = grid.animals[predator], observations[predator]
        n_mates, n_prey = recall(grid, belief_state, predator, ranks, nearest)
        own["intention"] = nearest[n_mates] if n_prey else NOBODY
        for place in range(layout.capabilities_at):
            out[place] = blank
        if layout.binary:
            _write_cell(own, grid.size, layout, layout.prey_slots, out)
        else:
            _write_own_features(grid, own, out)
        shown_mates = min(n_mates, layout.n_slots - layout.prey_slots)
        for shown in range(shown_mates + min(n_prey, layout.prey_slots)):
            is_mate = shown < shown_mates
            slot = shown + layout.prey_slots if is_mate else shown - shown_mates
            number = nearest[np.uint64(shown if is_mate else n_mates + slot)]
            belief = belief_state.beliefs[predator, np.uint64(number)]
            if layout.binary:
                _write_cell(belief, grid.size, layout, slot + is_mate, out)
            else:
                _write_slot_features(own, belief, belief_state, grid.size, slot, out)
        for role in range(layout.symbols_at - layout.capabilities_at):
            capability = capabilities[predator, role]
            out[layout.capabilities_at + role] = (
                np.ceil(capability) if layout.binary else capability
            )
        if layout.message_size:
            heard = belief_state.heard[predator]
            _write_symbols(grid, heard, nearest[:shown_mates], layout, out[layout.symbols_at :])
