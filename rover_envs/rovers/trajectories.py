"""Trajectories: recording them, and handing them to users."""

from dataclasses import dataclass

import numpy as np

from rover_envs.core.memory import Zeros, allocate
from rover_envs.rovers.config import RoverConfig
from rover_envs.rovers.kernels import Simulation
from rover_envs.rovers.scene import plain_fields
from rover_envs.rovers.scoring.objectives import OBSERVED, Objectives
from rover_envs.rovers.state import SIN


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
    poi_paid: np.ndarray  # (steps + 1, POIs)
    poi_observed: np.ndarray  # (steps + 1, POIs)
    objectives: Objectives

    def __post_init__(self) -> None:
        for field in (*vars(self).values(), *self.objectives):
            if isinstance(field, np.ndarray):
                field.flags.writeable = False


class Recorder:
    """Keeps every step of the current episode of each world."""

    def __init__(self, config: RoverConfig, n_worlds: int) -> None:
        self._poses = np.empty((n_worlds, 0, SIN + 1, config.n_rovers), np.float32)
        self._payments = np.empty((n_worlds, 0, config.n_pois, OBSERVED + 1), np.float32)
        self.make_room(config.max_cycles)

    def make_room(self, n_steps: int) -> None:
        old = self._poses, self._payments
        n_worlds, n_rows = self._poses.shape[:2]

        def longer(zeros: Zeros) -> list[np.ndarray]:
            return [zeros((n_worlds, n_steps + 1, *each.shape[2:]), np.float32) for each in old]

        if n_steps >= n_rows:
            what = f"recording {n_steps:,} steps of {n_worlds:,} worlds"
            self._poses, self._payments = allocate(what, longer)
            self._poses[:, :n_rows], self._payments[:, :n_rows] = old

    def record(self, sim: Simulation) -> None:
        now = np.arange(len(self._poses)), sim.worlds.step
        self._poses[now] = sim.worlds.rovers[: SIN + 1].swapaxes(0, 1)
        self._payments[now] = sim.book.tally.best

    def episode(
        self, config: RoverConfig, sim: Simulation, world: int, objectives: Objectives
    ) -> Episode:
        so_far = world, slice(sim.worlds.step[world] + 1)
        poses, pois = self._poses[so_far].swapaxes(0, 1), sim.worlds.pois[:, world]
        fields = plain_fields(poses, pois, self._payments[so_far])
        return Episode(config, rover_types=config.rover_types, objectives=objectives, **fields)
