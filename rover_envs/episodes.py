"""Trajectories: recording them, and handing them to users."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rover_envs.config import RoverConfig
from rover_envs.core.memory import Zeros, allocate
from rover_envs.objectives import Objectives
from rover_envs.world import ACTIVE, COS, SIN, VALUE, Worlds, X, Y


@dataclass(frozen=True)
class Episode:
    """One world's episode so far, as read-only arrays. Row 0 is the start, row t follows step t."""

    config: RoverConfig
    rover_positions: np.ndarray  # (steps + 1, rovers, 2)
    rover_directions: np.ndarray  # (steps + 1, rovers, 2): headings as unit vectors
    rover_active: np.ndarray  # (steps + 1, rovers): False once failed
    rover_types: np.ndarray  # 1 for green, else 0
    poi_positions: np.ndarray  # (POIs, 2)
    poi_values: np.ndarray
    objectives: Objectives

    def __post_init__(self) -> None:
        for field in (*vars(self).values(), *self.objectives):
            if isinstance(field, np.ndarray):
                field.flags.writeable = False


class Recorder:
    """Keeps every pose of the current episode of each world."""

    def __init__(self, config: RoverConfig, n_worlds: int) -> None:
        self._poses = np.empty((n_worlds, 0, SIN + 1, config.n_rovers), np.float32)
        self.make_room(config.max_cycles)

    def make_room(self, n_steps: int) -> None:
        old = self._poses
        if n_steps >= old.shape[1]:
            what = f"recording {n_steps:,} steps of {len(old):,} worlds"
            self._poses = allocate(what, partial(self._new_poses, n_steps))
            self._poses[:, : old.shape[1]] = old

    def _new_poses(self, n_steps: int, zeros: Zeros) -> np.ndarray:
        return zeros((len(self._poses), n_steps + 1, *self._poses.shape[2:]), np.float32)

    def record(self, worlds: Worlds) -> None:
        n_worlds, _, n_rows, n_rovers = self._poses.shape
        self._poses[np.arange(n_worlds), worlds.step] = worlds.rovers[:, :n_rows, :n_rovers]

    def episode(
        self, config: RoverConfig, worlds: Worlds, world: int, objectives: Objectives
    ) -> Episode:
        poses = self._poses[world, : worlds.step[world] + 1].swapaxes(1, 2)
        counts = list(config.rover_counts.values())
        return Episode(
            config=config,
            rover_positions=poses[..., X : Y + 1].copy(),
            rover_directions=poses[..., COS : SIN + 1].copy(),
            rover_active=poses[..., ACTIVE] > 0,
            rover_types=np.arange(len(counts)).repeat(counts),
            poi_positions=worlds.pois[world, X : Y + 1].T.copy(),
            poi_values=worlds.pois[world, VALUE].copy(),
            objectives=objectives,
        )
