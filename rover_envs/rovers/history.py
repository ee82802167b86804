"""The stage that adds a rover's earlier moves and readings to its observation."""

from typing import NamedTuple

import numpy as np

from rover_envs.core.jit import Index, Kernel, jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH
from rover_envs.rovers.actions import SIGNAL
from rover_envs.rovers.observations import present_names
from rover_envs.rovers.state import Worlds
from rover_envs.rovers.tables import Tables


class History(NamedTuple):
    worlds: Worlds
    commands: np.ndarray
    latest: np.ndarray  # the observations that were given last
    n_present: int  # the readings and messages of one step
    n_earlier: int  # the entries after them that this stage writes


def new_history(
    tables: Tables, worlds: Worlds, commands: np.ndarray, latest: np.ndarray
) -> History | None:
    if not (n_steps := tables.config.memory_steps):
        return None
    n_present = len(present_names(tables))
    return History(worlds, commands, latest, n_present, n_steps * (SIGNAL + n_present))


@jit
def _copy(source: np.ndarray, start: Index, target: np.ndarray, at: Index, count: int) -> None:
    for done in range(0, count, WIDTH):
        some = min(count - done, WIDTH)
        lanes.store_first(target, at + done, some, lanes.load_first(source, start + done, some))


def _remember(first: int, stop: int, history: History, observations: np.ndarray) -> None:
    worlds, latest, n_present = history.worlds, history.latest, history.n_present
    _, n_rovers, length = observations.shape
    one = np.float32(1)
    for world in range(first, stop):
        for rover in range(n_rovers):
            row = (world * n_rovers + rover) * length
            earlier = row + n_present
            if not worlds.advanced[world]:
                _copy(latest, earlier, observations, earlier, history.n_earlier)
            elif worlds.step[world]:
                for part in range(SIGNAL):
                    move = min(max(history.commands[part, world, rover], -one), one)
                    observations[world, rover, n_present + part] = move
                _copy(latest, row, observations, earlier + SIGNAL, history.n_earlier - SIGNAL)
            else:  # as if it had always stood here
                for at in range(earlier, earlier + history.n_earlier, SIGNAL + n_present):
                    lanes.store_first(observations, at, SIGNAL, lanes.splat(0.0))
                    _copy(observations, row, observations, at + SIGNAL, n_present)
        size = n_rovers * length
        _copy(observations, world * size, latest, world * size, size)


REMEMBER = Kernel(_remember, short_loops=True)
