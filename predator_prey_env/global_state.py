"""The truth about each world as one vector, for centralised critics."""

import numpy as np

from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.grid import N_MOVES, NORTH
from predator_prey_env.prey import LINEAR
from predator_prey_env.rules import FREEZE
from predator_prey_env.state import FROZEN, Params, Worlds
from rover_envs.core.jit import Kernel, jit
from rover_envs.core.roster import is_open

_N_HEADINGS = N_MOVES - NORTH


def state_length(config: PredatorPreyConfig) -> int:
    per_prey = 3 + (_N_HEADINGS if config.prey_strategy == "linear" else 0)
    per_predator = 2 + is_open(config) + (config.catchers_after == "freeze" or config.min_stay > 0)
    return per_predator * config.n_predators + per_prey * config.n_prey + 1


@jit
def _write_headings(prey: np.ndarray, out: np.ndarray) -> None:
    for number in range(len(prey)):
        free = prey[number]["captured_at"] == 0
        for index in range(_N_HEADINGS):
            out[_N_HEADINGS * number + index] = free & (prey[number]["heading"] == NORTH + index)


def _write_state(worlds: Worlds, params: Params, state: np.ndarray) -> None:
    n_animals = worlds.animals.shape[1]
    for world in range(len(state)):
        out, episode = state[world], worlds.episodes[world]
        for number in range(n_animals):
            animal = worlds.animals[world, number]
            free = animal["captured_at"] == 0
            out[2 * number] = animal["x"] * free / params.side
            out[2 * number + 1] = animal["y"] * free / params.side
            if number >= params.n_predators:
                out[2 * n_animals + number - params.n_predators] = free
        at = 2 * n_animals + params.n_prey
        if params.prey_strategy == LINEAR:  # no other kind of prey heeds its heading
            _write_headings(worlds.animals[world, params.n_predators :], out[at:])
            at += _N_HEADINGS * params.n_prey
        for number in range(params.n_predators if params.open_by_settings else 0):
            out[at] = worlds.animals[world, number]["captured_at"] == 0
            at += 1
        rules = params.rules  # no task has both frozen predators and a least stay
        for number in range(params.n_predators if rules.catchers_after == FREEZE else 0):
            out[at] = worlds.animals[world, number]["shunned"] == FROZEN
            at += 1
        for number in range(params.n_predators if rules.min_stay else 0):
            predator = worlds.animals[world, number]
            stay = (episode["step"] - predator["joined_at"]) * (predator["captured_at"] == 0)
            out[at] = min(stay / rules.min_stay, 1)
            at += 1
        out[at] = episode["step"] / episode["last_step"]


WRITE_STATE = Kernel(_write_state)
