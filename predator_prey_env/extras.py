"""The extras: what each predator can do, what reached it, and what it believes."""

from functools import cache

import numpy as np

from predator_prey_env.grid import (
    CATCH,
    N_MOVES,
    NORTH,
    is_dense,
    offset,
    on_sides,
    stays_inside,
)
from predator_prey_env.kernels import Simulation, ways
from predator_prey_env.rules import BY_CATCH
from predator_prey_env.state import (
    AWAY,
    Params,
    Worlds,
    first_animals,
    is_hunting,
    plain_grid,
    ring_places,
)
from rover_envs.core.bitset import EMPTY, pop
from rover_envs.core.jit import Kernel

ENTITY_KINDS = "prey", "predator"


def _narrow_mask(worlds: Worlds, params: Params, mask: np.ndarray) -> None:
    """Bar a move into a wall, a catch with no prey beside it, and both to a frozen predator."""
    for world in range(len(mask)):
        grid = plain_grid(worlds, params, world)
        for number in range(grid.n_predators):
            predator, allowed = grid.animals[number], mask[world, number]
            hunts = is_hunting(predator)
            for move in range(NORTH, N_MOVES):
                allowed[move] = hunts & stays_inside(grid, predator, move)
            if params.rules.capture != BY_CATCH:
                continue
            x, y = predator["x"], predator["y"]
            beside = EMPTY
            for word in range(grid.n_words):
                beside |= on_sides(grid, x, y, word) & ~first_animals(grid.n_predators, word)
            allowed[CATCH] = hunts & (beside != EMPTY)


NARROW_MASK = Kernel(_narrow_mask)


def _write_heard(worlds: Worlds, params: Params, numbers: np.ndarray, heard: np.ndarray) -> None:
    """A row of (receiver, origin) for each of the worlds with these numbers."""
    n_predators = params.n_predators
    n_words = worlds.heard.shape[2] // n_predators
    by_origin = is_dense(n_predators + params.n_prey)
    for place in range(np.uint64(heard.size)):
        heard.flat[place] = False
    for row in range(len(numbers)):
        world = np.uint64(numbers[row])
        arrived = ring_places(worlds.episodes[world]["step"], params.message_delay)[1]
        sets, out = worlds.heard[world, np.uint64(arrived)], heard[row]
        for owner in range(n_predators):
            for word in range(n_words):
                members = sets[np.uint64(owner * n_words + word)]
                while members != EMPTY:
                    member, members = pop(members, word)
                    receiver, origin = (member, owner) if by_origin else (owner, member)
                    out[np.uint64(receiver), np.uint64(origin)] = True


WRITE_HEARD = Kernel(_write_heard)


@cache
def entities_kernel(dense: bool) -> Kernel:
    kind = ways(dense)[1]
    believed, knows_capture = kind.believed, kind.knows_capture

    def write_entities(sim: Simulation, entities: np.ndarray, mask: np.ndarray) -> int:
        _, n_predators, n_animals = mask.shape
        size, lifetime = sim.params.size, sim.params.belief_lifetime
        scale = np.float32(2 / size)
        for world in range(np.uint64(sim.first), np.uint64(sim.stop)):
            step, animals = sim.worlds.episodes[world]["step"], sim.worlds.animals[world]
            for predator in range(n_predators):
                own, rows = animals[predator], entities[world, predator]
                active = own["captured_at"] != AWAY
                for number in range(n_animals):
                    captured_at = animals[number]["captured_at"]
                    x, y, sure = believed(sim.store, world, predator, number, step, lifetime)
                    gone = knows_capture(sim.store, world, predator, number, captured_at)
                    known = active & (sure > 0) & (number != predator) & (not gone)
                    mask[world, predator, number] = known
                    rows[number, 0] = np.float32(offset(own["x"], x, size) * known) * scale
                    rows[number, 1] = np.float32(offset(own["y"], y, size) * known) * scale
                    rows[number, 2] = sure * np.float32(known)
                    rows[number, 3] = known & (number < n_predators)
        return 0

    return Kernel(write_entities, variant=f"{dense=}", short_loops=True)
