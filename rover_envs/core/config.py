"""What the settings of both domains share."""

from collections.abc import Mapping
from typing import Any, NoReturn, Self

from rover_envs.core.validation import CheckedFields


class InapplicableError(ValueError):
    """A setting that would have no effect beside the others."""

    def __init__(self, setting: str, reason: str) -> None:
        super().__init__(setting, reason)
        self.setting = setting

    def __str__(self) -> str:
        return "the setting {!r} does not apply: {}".format(*self.args)


class Config(CheckedFields):
    """A frozen dataclass of settings."""

    max_cycles: int
    reward_mode: object

    @classmethod
    def resolve(cls, defaults: Mapping[str, object], given: Mapping[str, object]) -> Self:
        """Put a user's settings on top of an id's.

        Args:
            defaults: The id's settings. Those that no longer apply are left out.
            given: The user's settings. One that does not apply raises.

        Returns:
            The checked settings.
        """
        try:
            return cls(**{**defaults, **given})
        except InapplicableError as error:
            if error.setting in given or error.setting not in defaults:
                raise
            rest = {name: value for name, value in defaults.items() if name != error.setting}
        return cls.resolve(rest, given)


class FrozenDict(dict[str, Any]):
    """A dict inside a config. It is still a dict, so that it passes through JSON."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("a config cannot be changed: make a new env")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse
