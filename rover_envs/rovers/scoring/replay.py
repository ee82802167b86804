"""Takes a recorded episode through scoring again, in a world of its own."""

import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from rover_envs.core.jit import Kernel
from rover_envs.core.memory import Zeros, allocate, clear_worlds
from rover_envs.core.packed import pack
from rover_envs.rovers.scoring.features import Features, features_of
from rover_envs.rovers.scoring.kernels import compile_scoring_stage, kernel_for
from rover_envs.rovers.scoring.state import (
    Ledger,
    episode_memory,
    new_ledger,
    new_params,
    new_scoring,
)
from rover_envs.rovers.state import ACTIVE, VALUE, Worlds, new_worlds
from rover_envs.rovers.tables import Tables
from rover_envs.rovers.trajectories import Episode

_this_thread = threading.local()


class Replay:
    """One world with rovers of these types, for episodes of up to `n_steps`."""

    def __init__(self, tables: Tables, rover_types: np.ndarray, n_steps: int) -> None:
        params = new_params(tables, rover_types, np.empty(0, np.int64))

        def new_arrays(zeros: Zeros) -> tuple[Worlds, Ledger]:
            worlds = new_worlds(zeros, 1, len(rover_types), tables.config.n_pois)
            return worlds, new_ledger(
                zeros, 1, n_steps, tables, params, edited=False, pois_move=True
            )

        worlds, ledger = allocate(f"a world of {len(rover_types):,} rovers", new_arrays)
        worlds.advanced[0] = True
        self.state, self.features = new_scoring(worlds, params, ledger), features_of(tables)
        self.packed = pack(self.state)
        self._memory = episode_memory(ledger)
        self._kernels: dict[Any, Kernel] = {}

    def kernel(self, build: Callable[[Features], Any]) -> Kernel:
        if build not in self._kernels:
            self._kernels[build] = kernel_for(build, self.features)
        return self._kernels[build]

    def steps(self, episode: Episode, paths: np.ndarray, active: np.ndarray) -> Iterator[None]:
        """Start afresh, and set the world to each step that has visits. The POIs are as they were.

        `paths` is (steps + 1, rovers, 2).
        """
        clear_worlds(self._memory, slice(None))
        worlds, scenes, first = self.state.worlds, episode.scenes, self.state.params.first_step
        rovers, pois, clock = (
            worlds.rovers[: ACTIVE + 1, 0],
            worlds.pois[: VALUE + 1, 0],
            worlds.step,
        )
        rows = (
            _as_rows(paths, active)[first:],
            _as_rows(scenes.poi_positions, scenes.poi_values)[first:],
        )
        for clock[0], rovers[...], pois[...] in zip(range(first, len(paths)), *rows, strict=True):
            yield

    def score(self, episode: Episode, paths: np.ndarray, active: np.ndarray) -> None:
        """Take every step through the stage that scores a batch."""
        kernel, busy = self.kernel(compile_scoring_stage), np.empty(1, bool)
        for _ in self.steps(episode, paths, active):
            kernel.run(0, 1, self.packed, busy)


def replay_for(episode: Episode, rover_types: np.ndarray) -> Replay:
    """It is the caller's until this thread asks again. Making one costs more than a replay."""
    n_steps = max(len(episode.rover_active) - 1, episode.config.max_cycles)
    wanted = id(episode.tables), rover_types.tolist(), n_steps
    if getattr(_this_thread, "made_for", None) != wanted:
        replay = Replay(episode.tables, rover_types, n_steps)
        vars(_this_thread).update(made_for=wanted, tables=episode.tables, replay=replay)
    return _this_thread.replay


def _as_rows(points: np.ndarray, third: np.ndarray) -> np.ndarray:
    return np.concatenate([points.swapaxes(1, 2), third[:, None]], axis=1, dtype=np.float32)
