"""What the settings of both domains share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any, Final, Literal, NoReturn, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from rover_envs.core.validation import CheckedFields, known_keys

# Settings by name. Each has a type of its own, and only an open value type lets `**` pass them on.
Settings: TypeAlias = dict[str, Any]
Role: TypeAlias = Literal["task", "interface", "reward"]
TASK: Final = "task"
INTERFACE: Final = "interface"
REWARD: Final = "reward"


class InapplicableError(ValueError):
    """A setting that would have no effect beside the others."""

    def __init__(self, setting: str, reason: str) -> None:
        super().__init__(setting, reason)
        self.setting = setting

    def __str__(self) -> str:
        return "the setting {!r} does not apply: {}".format(*self.args)


class Config(CheckedFields):
    """A frozen dataclass of settings. Each is annotated with its type, its role and its check."""

    max_cycles: int
    reward_mode: object
    extras: Sequence[str] = ()
    variables: Mapping[str, object] | None = None
    features: Mapping[str, Callable[..., ArrayLike]] | None = None
    layout: object
    team_range: Sequence[int] | np.ndarray | None
    join_probability: float
    leave_probability: float

    @classmethod
    def roles(cls) -> dict[str, Role]:
        """What each setting is for.

        "interface" is what an agent senses and sends, and how it acts. "reward" changes neither the
        world of a seed nor the team's score. All else is "task".
        """
        return {field.name: get_args(field.type)[1] for field in fields(cls)}  # type: ignore[arg-type]

    @property
    def agent_types(self) -> np.ndarray:
        """The number of each agent's type."""
        raise NotImplementedError

    @property
    def n_targets(self) -> int:
        """How many POIs or prey there are."""
        raise NotImplementedError

    @property
    def loses_agents(self) -> bool:
        """Whether the task's own rules take agents away."""
        return False

    @property
    def interface(self) -> Settings:
        """The settings of the interface. Passed to any id, they give it this one.

        They are plain data, but for any `features`.
        """
        return self._settings_with(INTERFACE)

    @property
    def task_settings(self) -> Settings:
        """All that decides the task, as data to compare with another config's."""
        return self._settings_with(TASK)

    def _settings_with(self, role: Role) -> Settings:
        return {name: getattr(self, name) for name, its in self.roles().items() if its == role}

    def changed(self, changes: Mapping[str, object]) -> Self:
        """These settings with `changes` on top, as a caller's go on top of an id's."""
        return self.resolve(vars(self), known_keys("setting", changes, vars(self)))

    @classmethod
    def resolve(cls, *layers: Mapping[str, object]) -> Self:
        """Put each dict of settings on top of those before it.

        Args:
            *layers: The last is the caller's, and a setting in it that does not apply raises. One
                in another layer gives way to the default.

        Returns:
            The checked settings.
        """
        *lower, given = layers
        try:
            return cls._from_layers(*layers)
        except InapplicableError as error:
            if error.setting in given:
                raise
            unused = {error.setting: getattr(cls, error.setting)}
        return cls.resolve(*lower, unused, given)

    @classmethod
    def _from_layers(cls, *layers: Mapping[str, object]) -> Self:
        return cls(**{name: value for layer in layers for name, value in layer.items()})


class FrozenDict(dict[str, Any]):
    """A dict inside a config. It is still a dict, so that it passes through JSON."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("a config cannot be changed: make a new env")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse
