"""What adapters tell about their worlds, beyond what a step returns."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rover_envs.api.adapter import BatchAdapter, ConfigT
from rover_envs.core.batch import Info, one_world

if TYPE_CHECKING:
    from rover_envs import Episode, Objectives, RoverConfig, Scene


class OneWorld(BatchAdapter[ConfigT]):
    """For an adapter of a single world: nothing has an axis of worlds."""

    def state(self) -> np.ndarray:
        """The global state, for centralised critics."""
        return self._batch.state()[0]

    def metrics(self) -> dict[str, float]:
        """Measures of the episode so far, by name."""
        return as_numbers(self._batch.metrics())

    def objectives(self: OneWorld[RoverConfig]) -> Objectives:
        """Rovers only: the objectives of the episode so far, whatever the reward mode."""
        return one_world(self._rovers("objectives").objectives(), 0)

    def scene(self: OneWorld[RoverConfig]) -> Scene:
        """Rovers only: where everything is, and what each POI has paid."""
        return one_world(self._rovers("scene").scene(), 0)

    def episode(self: OneWorld[RoverConfig]) -> Episode:
        """Rovers only: the trajectories so far. Needs `record_trajectories=True`."""
        return self._rovers("episode").episode()


class ManyWorlds(BatchAdapter[ConfigT]):
    """For an adapter of many worlds: each array has a row per world."""

    def state(self) -> np.ndarray:
        """The global states that go with the latest observations, for centralised critics."""
        return self._batch.state()

    def metrics(self) -> Info:
        """Measures of each world's episode so far, by name."""
        return self._batch.metrics()

    def objectives(self: ManyWorlds[RoverConfig]) -> Objectives:
        """Rovers only: the objectives of each episode so far, whatever the reward mode."""
        return self._rovers("objectives").objectives()

    def scene(self: ManyWorlds[RoverConfig]) -> Scene:
        """Rovers only: where everything is, and what each POI has paid."""
        return self._rovers("scene").scene()

    def episode(self: ManyWorlds[RoverConfig], world: int = 0) -> Episode:
        """Rovers only: one world's trajectories so far. Needs `record_trajectories=True`.

        Args:
            world: The number of the world.

        Returns:
            Its episode, without an axis of worlds.
        """
        return self._rovers("episode").episode(world)


def as_numbers(info: Info) -> dict[str, float]:
    """The info of a batch of one world, as Python numbers."""
    return {name: values.item() for name, values in info.items()}
