"""One moment of a world in plain units, and the same as a state vector."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from rover_envs.config import RoverConfig
from rover_envs.objectives import OBSERVED, WORTH
from rover_envs.scorebook import available_per_poi
from rover_envs.simulation import Simulation
from rover_envs.world import ACTIVE, COS, SIN, VALUE, X, Y


class Scene(NamedTuple):
    """From a batch, each field has a leading axis of worlds."""

    rover_positions: np.ndarray  # (rovers, 2)
    rover_directions: np.ndarray  # (rovers, 2): headings as unit vectors
    rover_types: np.ndarray  # 1 for green, else 0
    rover_active: np.ndarray  # False once failed
    poi_positions: np.ndarray  # (POIs, 2)
    poi_values: np.ndarray
    poi_available: np.ndarray  # the most that each can pay
    poi_paid: np.ndarray  # these sum to G
    poi_observed: np.ndarray
    step: Any
    last_step: Any

    @property
    def poi_earned(self) -> np.ndarray:
        """The share of its available value that each POI has paid."""
        return self.poi_paid / np.where(self.poi_available > 0, self.poi_available, 1)


def scene_of(sim: Simulation, config: RoverConfig, worlds: slice) -> Scene:
    n_rovers = sim.physics.n_rovers
    rovers = sim.worlds.rovers[worlds, :, :n_rovers].swapaxes(1, 2)
    pois, best = sim.worlds.pois[worlds].swapaxes(1, 2), sim.book.tally.best[worlds]
    return Scene(
        rover_positions=rovers[..., X : Y + 1].copy(),
        rover_directions=rovers[..., COS : SIN + 1].copy(),
        rover_types=config.rover_types[None].repeat(len(rovers), axis=0),
        rover_active=rovers[..., ACTIVE] > 0,
        poi_positions=pois[..., X : Y + 1].copy(),
        poi_values=pois[..., VALUE].copy(),
        poi_available=available_per_poi(config, pois[..., VALUE]),
        poi_paid=best[..., WORTH].astype(np.float64),
        poi_observed=best[..., OBSERVED] > 0,
        step=sim.worlds.step[worlds].copy(),
        last_step=sim.worlds.last_step[worlds].copy(),
    )


def state_space(config: RoverConfig) -> spaces.Box:
    least_paid = 0 if config.team_rule is None else -np.inf
    low = [0, 0, -1, -1, 0, 0] * config.n_rovers + [0, 0, 0, least_paid] * config.n_pois + [0]
    high = [1] * 6 * config.n_rovers + [1, 1, np.inf, np.inf] * config.n_pois + [1]
    return spaces.Box(np.array(low, np.float32), np.array(high, np.float32))


def state_of(scene: Scene, config: RoverConfig) -> np.ndarray:
    """Six numbers per rover, four per POI, and the time, all scaled to about 1."""
    n_worlds, size = len(scene.step), np.float32(config.world_size)
    state = np.empty((n_worlds, 6 * config.n_rovers + 4 * config.n_pois + 1), np.float32)
    rovers = state[:, : 6 * config.n_rovers].reshape(n_worlds, -1, 6)
    pois = state[:, 6 * config.n_rovers : -1].reshape(n_worlds, -1, 4)
    rovers[..., :2] = scene.rover_positions / size
    rovers[..., 2:4] = scene.rover_directions.clip(-1, 1)
    rovers[..., 4], rovers[..., 5] = scene.rover_types, scene.rover_active
    pois[..., :2] = scene.poi_positions / size
    pois[..., 2] = scene.poi_values / config.poi_value_range[1]
    pois[..., 3] = scene.poi_earned
    state[:, -1] = scene.step / scene.last_step
    return state
