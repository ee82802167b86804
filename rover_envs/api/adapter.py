"""What every adapter offers, whichever library it speaks to."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Generic, TypeAlias, TypeVar, cast, overload

import numpy as np
from gymnasium import spaces

from rover_envs.api.display import Display
from rover_envs.core.batch import Batch, Info, Record, one_world

if TYPE_CHECKING:
    import predator_prey_env
    from predator_prey_env import PredatorPreyConfig
    from rover_envs.rovers.config import RoverConfig
    from rover_envs.rovers.scene import Scene
    from rover_envs.rovers.scoring.objectives import Objectives
    from rover_envs.rovers.trajectories import Episode

ConfigT = TypeVar("ConfigT", covariant=True)
EitherConfig: TypeAlias = "RoverConfig | PredatorPreyConfig"
_Raw = TypeVar("_Raw")
_Delivered = TypeVar("_Delivered")

NETWORK_INPUTS = "heard", "entities", "entity_mask"
"""The extras that join the observation, for a trainer that shows its networks nothing else."""


class BatchAdapter(Generic[ConfigT]):
    """Stands in front of a batch. To a type checker, `ConfigT` tells the domains apart."""

    _batch: Batch

    @property
    def config(self) -> ConfigT:
        """The settings, as a frozen dataclass."""
        return cast(ConfigT, self._batch.config)

    @property
    def observation_names(self) -> tuple[str, ...]:
        """What each entry of an agent's observation is."""
        return self._batch.observation_names

    @property
    def extra_spaces(self) -> dict[str, spaces.Box]:
        """One agent's part of each array that the setting `extras` asks for, as a batch has it."""
        return self._batch.extra_spaces

    @property
    def entity_kinds(self) -> tuple[str, ...]:
        """What each number in the last column of `entities` stands for."""
        return self._batch.entity_kinds

    @property
    def max_cycles(self) -> int:
        """The longest episode. A new value applies to each world from its next reset."""
        return self._batch.max_cycles

    @max_cycles.setter
    def max_cycles(self, value: int) -> None:
        self._batch.max_cycles = value

    @overload
    def objectives(self: BatchAdapter[RoverConfig]) -> Objectives: ...
    @overload
    def objectives(self: BatchAdapter[PredatorPreyConfig]) -> predator_prey_env.Objectives: ...
    def objectives(self) -> object:
        """The objectives so far, whatever the reward mode. An env of many worlds has a row each."""
        return self._own_part(self._batch.objectives())

    @overload
    def scene(self: BatchAdapter[RoverConfig]) -> Scene: ...
    @overload
    def scene(self: BatchAdapter[PredatorPreyConfig]) -> predator_prey_env.Scene: ...
    def scene(self) -> object:
        """Where everything is, as named arrays. An env of many worlds has a row each."""
        return self._own_part(self._batch.scene())

    @overload
    def episode(self: BatchAdapter[RoverConfig], world: int = 0) -> Episode: ...
    @overload
    def episode(
        self: BatchAdapter[PredatorPreyConfig], world: int = 0
    ) -> predator_prey_env.Episode: ...
    def episode(self, world: int = 0) -> object:
        """One world's trajectories so far. Needs `record_trajectories=True`.

        Args:
            world: The number of the world, in an env of many.

        Returns:
            Its episode, without an axis of worlds.
        """
        return self._batch.episode(world)

    def _own_part(self, record: Record) -> Record:
        return record

    @cached_property
    def _action_shape(self) -> tuple[int, ...]:
        """The shape of one agent's action."""
        return self._batch.action_space.shape or ()

    def _deliver(self, convert: Callable[[_Raw], _Delivered], results: _Raw) -> _Delivered:
        """Convert a step's results. If that is cut short they are lost, so a reset must follow."""
        try:
            return convert(results)
        except BaseException:
            self._batch.abandon()
            raise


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

    def _own_part(self, record: Record) -> Record:
        return one_world(record, 0)

    def _own_extras(self, info: Info) -> Info:
        """Copies of the extras in an info, with a row per agent."""
        return {name: info[name][0].copy() for name in self._batch.extra_spaces}


class ManyWorlds(BatchAdapter[ConfigT]):
    """For an adapter of many worlds: each array has a row per world."""

    def state(self) -> np.ndarray:
        """The global states that go with the latest observations, for centralised critics."""
        return self._batch.state()

    def metrics(self) -> Info:
        """Measures of each world's episode so far, by name."""
        return self._batch.metrics()


class Displayed:
    """For an adapter that shows its first world."""

    _display: Display

    def render(self) -> np.ndarray | None:
        """The first world as (height, width, 3) bytes under "rgb_array", and otherwise None."""
        return self._display.render()

    def close(self) -> None:
        """Close the window, if there is one."""
        self._display.close()


def as_numbers(info: Info) -> dict[str, float]:
    """The team's entries in the info of a batch of one world, as Python numbers."""
    return {name: values.item() for name, values in info.items() if values.ndim == 1}


def require_scalar_rewards(config: object, trainer: str) -> None:
    """Raise if the settings `config` pay vectors, which the trainer of this name cannot take."""
    if getattr(config, "vector_rewards", False):
        raise ValueError(f"{trainer} learns from one number per agent: set vector_rewards=False")


def agent_type(agent: str, *_: object, **__: object) -> str:
    """The type of an agent. As RLlib's `policy_mapping_fn`, it gives each type a policy.

    Args:
        agent: Its name, such as "blue_3". Further arguments are ignored.

    Returns:
        The name without its number: "blue".
    """
    return agent.rpartition("_")[0]
