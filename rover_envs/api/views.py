"""What adapters tell about their worlds, beyond what a step returns."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, overload

import numpy as np
from gymnasium import spaces

from rover_envs.api.adapter import BatchAdapter, ConfigT
from rover_envs.core.batch import Info, one_world

if TYPE_CHECKING:
    import predator_prey_env
    from rover_envs import Episode, Objectives, PredatorPreyConfig, RoverConfig, Scene


class OneWorld(BatchAdapter[ConfigT]):
    """For an adapter of a single world: nothing has an axis of worlds."""

    @cached_property
    def state_space(self) -> spaces.Box:
        """The space of `state()`."""
        return self._batch.state_space

    def state(self) -> np.ndarray:
        """The global state, for centralised critics."""
        return self._batch.state()[0]

    def metrics(self) -> dict[str, float]:
        """Measures of the episode so far, by name."""
        return as_numbers(self._batch.metrics())

    @overload
    def objectives(self: OneWorld[RoverConfig]) -> Objectives: ...
    @overload
    def objectives(self: OneWorld[PredatorPreyConfig]) -> predator_prey_env.Objectives: ...
    def objectives(self) -> object:
        """The objectives of the episode so far, whatever the reward mode."""
        return one_world(self._batch.objectives(), 0)

    @overload
    def scene(self: OneWorld[RoverConfig]) -> Scene: ...
    @overload
    def scene(self: OneWorld[PredatorPreyConfig]) -> predator_prey_env.Scene: ...
    def scene(self) -> object:
        """Where everything is, as named arrays."""
        return one_world(self._batch.scene(), 0)

    @overload
    def episode(self: OneWorld[RoverConfig]) -> Episode: ...
    @overload
    def episode(self: OneWorld[PredatorPreyConfig]) -> predator_prey_env.Episode: ...
    def episode(self) -> object:
        """The trajectories so far. Needs `record_trajectories=True`."""
        return self._batch.episode()


class ManyWorlds(BatchAdapter[ConfigT]):
    """For an adapter of many worlds: each array has a row per world."""

    def state(self) -> np.ndarray:
        """The global states that go with the latest observations, for centralised critics."""
        return self._batch.state()

    def metrics(self) -> Info:
        """Measures of each world's episode so far, by name."""
        return self._batch.metrics()

    @overload
    def objectives(self: ManyWorlds[RoverConfig]) -> Objectives: ...
    @overload
    def objectives(self: ManyWorlds[PredatorPreyConfig]) -> predator_prey_env.Objectives: ...
    def objectives(self) -> object:
        """The objectives of each episode so far, whatever the reward mode."""
        return self._batch.objectives()

    @overload
    def scene(self: ManyWorlds[RoverConfig]) -> Scene: ...
    @overload
    def scene(self: ManyWorlds[PredatorPreyConfig]) -> predator_prey_env.Scene: ...
    def scene(self) -> object:
        """Where everything is, as named arrays."""
        return self._batch.scene()

    @overload
    def episode(self: ManyWorlds[RoverConfig], world: int = 0) -> Episode: ...
    @overload
    def episode(
        self: ManyWorlds[PredatorPreyConfig], world: int = 0
    ) -> predator_prey_env.Episode: ...
    def episode(self, world: int = 0) -> object:
        """One world's trajectories so far. Needs `record_trajectories=True`.

        Args:
            world: The number of the world.

        Returns:
            Its episode, without an axis of worlds.
        """
        return self._batch.episode(world)


def as_numbers(info: Info) -> dict[str, float]:
    """The info of a batch of one world, as Python numbers."""
    return {name: values.item() for name, values in info.items()}
