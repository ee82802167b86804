"""Takes a recorded episode through scoring again, in a world of its own."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.jit import Kernel, jit
from rover_envs.core.packed import pack
from rover_envs.core.state import State
from rover_envs.rovers.scene import copy_rows
from rover_envs.rovers.scoring.features import Features, features_of
from rover_envs.rovers.scoring.kernels import compile_scoring_stage, kernel_for
from rover_envs.rovers.scoring.ledger import Ledger
from rover_envs.rovers.scoring.state import (
    Scoring,
    ledger_sizes,
    n_slots_for,
    new_params,
    new_scoring,
)
from rover_envs.rovers.state import VALUE, Worlds
from rover_envs.rovers.tables import Tables
from rover_envs.rovers.trajectories import Episode

_this_thread = threading.local()


class Steps(NamedTuple):
    rovers: np.ndarray  # (steps + 1, X Y ACTIVE, rovers)
    pois: np.ndarray  # (steps + 1, X Y VALUE, POIs)


class Replay:
    """One world with rovers of these types, for episodes of up to `n_steps`."""

    def __init__(self, tables: Tables, rover_types: np.ndarray, n_steps: int) -> None:
        sizes = ledger_sizes(tables, len(rover_types), n_copies=0, edited=False)
        sizes |= {"worlds": 1, "slots": n_slots_for(tables.config, n_steps), "poi_paths": True}
        self._world = State(f"a world of {len(rover_types):,} rovers", (Worlds(), Ledger()), sizes)
        worlds, ledger = self._world.arrays
        worlds.advanced[0] = True
        self.state = new_scoring(worlds, new_params(tables, rover_types, ()), ledger)
        self.packed = pack(self.state)
        self.features = features_of(tables)
        self._kernels: dict[Any, Kernel] = {}
        types = tables.poi_types
        self.poi_order = np.argsort(np.argsort(tables.unlocking_order())[types], kind="stable")
        """Each POI comes after those that can unlock it."""
        self.unlocks_others = np.count_nonzero(tables.prerequisites[:, types], axis=0) > 0

    def kernel(self, build: Callable[[Features], Any]) -> Kernel:
        if build not in self._kernels:
            self._kernels[build] = kernel_for(build, self.features)
        return self._kernels[build]

    def start(self, episode: Episode, paths: np.ndarray, active: np.ndarray) -> Steps:
        """Start afresh. `paths` is (steps + 1, rovers, 2), and the POIs are as they were."""
        self._world.clear()
        scenes = episode.scenes
        return Steps(_as_rows(paths, active), _as_rows(scenes.poi_positions, scenes.poi_values))

    def score(self, episode: Episode, paths: np.ndarray, active: np.ndarray) -> None:
        """Take every step that has visits through the stage that scores a batch."""
        kernel = self.kernel(compile_scoring_stage)
        busy = np.empty(1, bool)
        steps = self.start(episode, paths, active)
        for step in range(self.state.params.first_step, len(paths)):
            _SET_STEP.run(self.packed, steps, step)
            kernel.run(0, 1, self.packed, busy)


@jit
def set_step(state: Scoring, steps: Steps, step: int) -> None:
    """Put everything where it was at this step."""
    state.worlds.step[0] = step
    for row in range(VALUE + 1):
        copy_rows(steps.rovers[step, row], 0, state.worlds.rovers[row, 0])
        copy_rows(steps.pois[step, row], 0, state.worlds.pois[row, 0])


_SET_STEP = Kernel(set_step)


def replay_for(episode: Episode, rover_types: np.ndarray) -> Replay:
    """It is the caller's until this thread asks again. Making one costs more than a replay."""
    n_steps = max(len(episode.rover_active) - 1, episode.config.max_cycles)
    wanted = id(episode.tables), rover_types.tolist(), n_steps
    if getattr(_this_thread, "made_for", None) != wanted:
        replay = Replay(episode.tables, rover_types, n_steps)
        vars(_this_thread).update(made_for=wanted, tables=episode.tables, replay=replay)
    return _this_thread.replay


def _as_rows(points: np.ndarray, third: np.ndarray) -> np.ndarray:
    rows = np.empty((len(points), VALUE + 1, points.shape[1]), np.float32)
    rows[:, :VALUE] = points.swapaxes(1, 2)
    rows[:, VALUE] = third
    return rows
