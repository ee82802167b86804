"""What every adapter offers, whichever library it speaks to."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Generic, TypeAlias, TypeVar, cast

if TYPE_CHECKING:
    import numpy as np

    from predator_prey_env.config import PredatorPreyConfig
    from rover_envs.api.display import Display
    from rover_envs.core.batch import Batch
    from rover_envs.rovers.config import RoverConfig

ConfigT = TypeVar("ConfigT", covariant=True)
EitherConfig: TypeAlias = "RoverConfig | PredatorPreyConfig"
_Raw = TypeVar("_Raw")
_Delivered = TypeVar("_Delivered")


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
    def max_cycles(self) -> int:
        """The longest episode. A new value applies to each world from its next reset."""
        return self._batch.max_cycles

    @max_cycles.setter
    def max_cycles(self, value: int) -> None:
        self._batch.max_cycles = value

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


class Displayed:
    """For an adapter that shows its first world."""

    _display: Display

    def render(self) -> np.ndarray | None:
        """The first world as (height, width, 3) bytes under "rgb_array", and otherwise None."""
        return self._display.render()

    def close(self) -> None:
        """Close the window, if there is one."""
        self._display.close()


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
