"""The truth about each world as one vector, for centralised critics."""

import numpy as np

from predator_prey_env.state import Params, Worlds
from rover_envs.core.jit import Kernel


def _write_state(worlds: Worlds, params: Params, state: np.ndarray) -> None:
    n_animals = worlds.animals.shape[1]
    for world in range(len(state)):
        out, episode = state[world], worlds.episodes[world]
        for number in range(n_animals):
            animal = worlds.animals[world, number]
            free = animal["captured_at"] == 0
            out[2 * number] = animal["x"] * free / params.size
            out[2 * number + 1] = animal["y"] * free / params.size
            if number >= params.n_predators:
                out[2 * n_animals + number - params.n_predators] = free
        out[-1] = episode["step"] / episode["last_step"]


WRITE_STATE = Kernel(_write_state)
