"""What each predator observed and chose in its latest steps, under `memory_steps`."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.observation_fields import observation_names
from predator_prey_env.state import AWAY, Worlds
from rover_envs.core.jit import Kernel
from rover_envs.core.state import EPISODE, declare


class History(NamedTuple):
    """It has no entries without `memory_steps`."""

    # The present observation, and then a move and an observation for each earlier step.
    rows: np.ndarray = declare(EPISODE, "worlds predators remembered", np.float32)
    steps_seen: np.ndarray = declare(EPISODE, "worlds remembers", np.int64)  # the start counts


def names_with_memory(config: PredatorPreyConfig) -> tuple[str, ...]:
    present = observation_names(config)
    moves = [f"move_{move}" for move in range(config.action_counts[0])]
    ages = range(1, config.memory_steps + 1)
    return (*present, *(f"{name}_{age}_ago" for age in ages for name in (*moves, *present)))


def _remember(
    history: History,
    worlds: Worlds,
    actions: np.ndarray,
    n_present: int,
    n_moves: int,
    observations: np.ndarray,
) -> None:
    """Take in each world's new step, if it has one, and append the earlier ones."""
    length = history.rows.shape[2]
    per_step = n_moves + n_present
    for world in range(len(observations)):
        step = worlds.episodes[world]["step"]
        is_new = history.steps_seen[world, 0] <= step
        history.steps_seen[world, 0] = step + 1
        for number in range(observations.shape[1]):
            predator = worlds.animals[world, number]
            row = history.rows[world, number]
            seen = observations[world, number]
            if predator["captured_at"] == AWAY:
                row[:] = 0
            elif is_new:
                # One that has just arrived remembers no move, and only what it sees now.
                if step == 0 or predator["joined_at"] == step:
                    for start in range(0, length, per_step):
                        for entry in range(n_present):
                            row[start + entry] = seen[entry]
                else:
                    for entry in range(length - 1, per_step - 1, -1):
                        row[entry] = row[entry - per_step]
                    for entry in range(n_present):
                        row[entry] = seen[entry]
                    for move in range(n_moves):
                        row[n_present + move] = move == actions[world, number, 0]
            for entry in range(n_present, length):
                seen[entry] = row[entry]


REMEMBER = Kernel(_remember)
