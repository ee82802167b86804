"""What an observation holds and in what order, declared once for kernels and for users."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple, TypeAlias

from predator_prey_env.config import ROLES, PredatorPreyConfig

_OWN_FIELDS = ("x", "y", "captured_share")
_SLOT_FIELDS = ("dx", "dy", "confidence")
SLOT_LENGTH = len(_SLOT_FIELDS)  # and that of the own fields
_ANIMAL_FIELDS = ("there", "x", "y", "move_x", "move_y")
ANIMAL_LENGTH = len(_ANIMAL_FIELDS)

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
    """Where the slots and cells end, and any capabilities begin."""
    symbols_at: int
    """Where any symbols begin."""
    length: int
    """The length of the whole, but for any memory and `features` of your own, which follow."""
    cell_reach: int
    """How far the square of nearby cells reaches from the predator, or −1 if there is none."""
    whole: bool
    """Whether it lists every animal."""


def _cell_bits(config: PredatorPreyConfig) -> int:
    return (config.grid_size**2).bit_length()  # leaves all ones free to mean unknown


def _slot_counts(config: PredatorPreyConfig) -> tuple[int, int]:
    """For prey, and for predators."""
    if not config.has_slots:
        return 0, 0
    return config.observed_prey or config.n_prey, config.observed_predators


def _cell_reach(config: PredatorPreyConfig) -> int:
    if "cells" not in config.observation:
        return -1
    return min(config.perception_range, config.lap // 2 - config.walls)


def _sections(config: PredatorPreyConfig) -> tuple[list[_Part], list[_Part], list[_Part]]:
    """The parts of an observation in order: cells, capabilities and symbols."""
    prey_slots, mate_slots = _slot_counts(config)
    prey = [f"prey_{slot}" for slot in range(prey_slots)]
    mates = [f"predator_{slot}" for slot in range(mate_slots)]
    cells: list[_Part] = []
    if config.observation == "binary":
        bits = [f"bit_{bit}" for bit in range(_cell_bits(config))]
        cells = [(whose, bits) for whose in (*prey, "own", *mates)]
    elif config.observation == "whole":
        animals = [f"predator_{number}" for number in range(config.n_predators)]
        animals += [f"prey_{number}" for number in range(config.n_prey)]
        cells = [("own", ("x", "y")), *((animal, _ANIMAL_FIELDS) for animal in animals)]
    elif config.has_slots:
        cells = [("own", _OWN_FIELDS), *((slot, _SLOT_FIELDS) for slot in prey + mates)]
    span = range(-_cell_reach(config), _cell_reach(config) + 1)
    square = [f"at_x{dx:+}_y{dy:+}" for dy in span for dx in span]
    cells += [("predators", square), ("prey", square)]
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
    prey_slots, mate_slots = _slot_counts(config)
    lengths = (sum(len(fields) for _, fields in parts) for parts in _sections(config))
    capabilities_at, symbols_at, length = accumulate(lengths)
    return ObservationLayout(
        config.observation == "binary",
        prey_slots,
        prey_slots + mate_slots,
        _cell_bits(config),
        config.message_size,
        capabilities_at,
        symbols_at,
        length,
        _cell_reach(config),
        config.observation == "whole",
    )
