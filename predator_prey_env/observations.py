"""A predator's observation, written from its own beliefs and the symbols that it heard.

The store of beliefs writes the features, and zeros after them. It also fills `slots`, as
(slots + 1, predators), with the rank of each slot's animal. In the first empty slot of a kind, the
number is one past the last animal's.
"""

from collections.abc import Callable

import numpy as np

from predator_prey_env.beliefs.common import number_in
from predator_prey_env.config import ROLES
from predator_prey_env.grid import Grid, entry
from predator_prey_env.messages.channel import origin_and_receiver
from predator_prey_env.observation_fields import ObservationLayout
from predator_prey_env.state import NOBODY
from rover_envs.core.bitset import bit_of, pop, word_of
from rover_envs.core.jit import jit

_N_ROLES = len(ROLES)


@jit
def choose_intentions(grid: Grid, slots: np.ndarray) -> None:
    for predator in range(grid.n_predators):
        prey = number_in(slots[0, predator])
        grid.animals[predator]["intention"] = prey if prey < len(grid.animals) else NOBODY


@jit
def _write_cell(cell: int, layout: ObservationLayout, place: int, out: np.ndarray) -> None:
    for bit in range(layout.cell_bits):
        out[np.uint64(place * layout.cell_bits + bit)] = cell >> bit & 1


def binary_writer(believed: Callable[..., tuple[int, int, float]]) -> Callable[..., None]:
    """The paper's input, from one store of beliefs: cell numbers in binary, lowest bit first."""

    def write_binary(
        grid: Grid,
        layout: ObservationLayout,
        store: tuple[np.ndarray, ...],
        world: int,
        slots: np.ndarray,
        observations: np.ndarray,
    ) -> None:
        for predator in range(grid.n_predators):
            own, out = grid.animals[predator], observations[predator]
            for place in range(layout.capabilities_at):
                out[place] = 1  # as an empty slot is
            _write_cell(own["y"] * grid.side + own["x"], layout, layout.prey_slots, out)
            for first, stop in ((0, layout.prey_slots), (layout.prey_slots, layout.n_slots)):
                for slot in range(first, stop):
                    number = number_in(slots[np.uint64(slot), predator])
                    if number == len(grid.animals):
                        break
                    x, y, _ = believed(store, world, predator, number, 0, 1)
                    _write_cell(y * grid.side + x, layout, slot + (first > 0), out)

    return jit(write_binary)


@jit
def write_capabilities(
    layout: ObservationLayout, capabilities: np.ndarray, observations: np.ndarray
) -> None:
    for predator in range(len(observations)):
        for role in range(_N_ROLES):
            able = capabilities[predator, role]
            observations[predator, layout.capabilities_at + role] = (
                np.ceil(able) if layout.binary else able
            )


@jit
def write_symbols(
    grid: Grid,
    layout: ObservationLayout,
    headers: np.ndarray,
    heard: np.ndarray,
    slots: np.ndarray,
    observations: np.ndarray,
) -> None:
    """Each symbol's share of the messages heard, then the symbol of each predator in a slot."""
    for row in range(grid.n_predators):
        for word in range(grid.n_words):
            members = heard[entry(grid, row, word)]
            while members:
                member, members = pop(members, word)
                origin, receiver = origin_and_receiver(grid, row, member)
                at = np.uint64(layout.symbols_at + headers[np.uint64(origin)]["symbol"])
                observations[np.uint64(receiver), at] += 1
    for predator in range(grid.n_predators):
        out, n_heard = observations[predator, layout.symbols_at :], np.float32(0)
        for symbol in range(layout.message_size):
            n_heard += out[symbol]
        for symbol in range(layout.message_size):
            out[symbol] = min(out[symbol], 1) if layout.binary else out[symbol] / max(n_heard, 1)
        for mate in range(layout.n_slots - layout.prey_slots):
            number = number_in(slots[np.uint64(layout.prey_slots + mate), predator])
            if number == len(grid.animals):
                break
            row, member = origin_and_receiver(grid, number, predator)
            hears = heard[entry(grid, row, word_of(member))] & bit_of(member)
            symbol = max(headers[number]["symbol"], 0)
            out[np.uint64((1 + mate) * layout.message_size + symbol)] = hears != 0
