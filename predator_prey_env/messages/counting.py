"""The counts of each step, from which `metrics()` works out the radio's measures."""

import numpy as np

from predator_prey_env.grid import Grid, entry
from predator_prey_env.state import AWAY, SILENT, Record, first_animals
from rover_envs.core.bitset import EMPTY, count_bits
from rover_envs.core.jit import jit


@jit
def _count_reached(grid: Grid, heard: np.ndarray) -> int:
    """How many predators got a message."""
    if grid.dense:
        receivers = EMPTY
        for origin in range(grid.n_predators):
            receivers |= heard[origin]
        return count_bits(receivers)
    count = 0
    for receiver in range(grid.n_predators):
        origins = EMPTY
        for word in range(grid.n_words):
            origins |= heard[entry(grid, receiver, word)]
        count += origins != EMPTY
    return count


@jit
def count_arrivals(grid: Grid, heard: np.ndarray, traffic: np.ndarray, episode: Record) -> None:
    """Count what is due in this step, and clear its `traffic` for the step that is next there."""
    for row in range(len(traffic) if grid.is_open else 1):
        # The part of a receiver that has left is taken off the total.
        sign = 1 if row == 0 else -int(grid.animals[row - 1]["captured_at"] == AWAY)
        episode["received"] += sign * traffic[row]["received"]
        episode["lost"] += sign * traffic[row]["lost"]
        traffic[row]["received"] = traffic[row]["lost"] = 0
    episode["reached"] += _count_reached(grid, heard)
    episode["listeners"] += grid.n_predators
    for predator in range(grid.n_predators if grid.is_open else 0):
        episode["listeners"] -= grid.animals[predator]["captured_at"] == AWAY


@jit
def count_sightings(grid: Grid, headers: np.ndarray, sensed: np.ndarray, episode: Record) -> None:
    """Count what the messages of this step hold."""
    sightings = prey_sightings = 0
    for word in range(grid.n_words):
        prey = ~first_animals(grid.n_predators, word)
        for origin in range(grid.n_predators):
            told = sensed[entry(grid, origin, word)] * np.uint64(
                headers[origin]["symbol"] != SILENT
            )
            sightings += count_bits(told)
            prey_sightings += count_bits(told & prey)
    episode["sightings"] += sightings
    episode["prey_sightings"] += prey_sightings
