"""The setting `variables`: state of a user's own, which the env keeps beside its other arrays."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal, NoReturn, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from rover_envs.core.config import FrozenDict
from rover_envs.core.memory import ArraySpec
from rover_envs.core.state import MOVE, declare
from rover_envs.core.validation import (
    as_array,
    bounded_array,
    by_name,
    one_of,
    real_array,
    unknown,
)

Holder: TypeAlias = Literal["agent", "target", "world"]
VariablesSetting: TypeAlias = Mapping[str, tuple[str, ArrayLike] | Sequence[object]]
LARGEST_VARIABLE = 1e30  # so that `state()` is finite in float32


class Variables(dict[str, np.ndarray]):
    """Arrays by name, whose error for another name says which there are."""

    def __missing__(self, name: str) -> NoReturn:
        if not self:
            raise KeyError(f"this env has no variable {name!r}: it needs the setting `variables`")
        raise KeyError(str(unknown("variable", name, self)))


NO_VARIABLES: Mapping[str, np.ndarray] = MappingProxyType(Variables())


def checked_variables(name: str, value: object) -> FrozenDict | None:
    """The setting, with each value at a reset as a number or as nested tuples."""
    return FrozenDict(by_name(name, value, _checked_variable)) or None


def _checked_variable(name: str, value: object) -> tuple[str, object]:
    if not (isinstance(value, list | tuple) and len(value) == 2):
        raise TypeError(
            f'{name} must be ("agent", "target" or "world", its value at a reset), not {value!r}'
        )
    holder = one_of(f"holder of {name}:", value[0], get_args(Holder))
    place = f"the value of {name}"
    start = real_array(place, value[1], as_array(place, value[1]).shape)
    if not start.size:
        raise ValueError(f"{place} is empty")
    start = bounded_array(place, start, start.shape, -LARGEST_VARIABLE, LARGEST_VARIABLE)
    return holder, _as_tuples(start.astype(np.float64).tolist())


def _as_tuples(value: object) -> object:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


class VariableTable:
    """The shape of each variable in one world, and its value at a reset.

    Its methods take the `arrays` that a `State` has made from `declared`.
    """

    def __init__(self, setting: Mapping[str, Any] | None, n_agents: int, n_targets: int) -> None:
        axes = {"agent": (n_agents,), "target": (n_targets,), "world": ()}
        self._starts: list[np.ndarray] = []
        self.specs: dict[str, ArraySpec] = {}
        self.size = 0  # the numbers in one world
        for name, (holder, value) in (setting or {}).items():
            start = np.broadcast_to(value, axes[holder] + np.shape(value))
            self._starts.append(start)
            self.specs[name] = start.shape, np.float64
            self.size += start.size

    @property
    def declared(self) -> tuple[np.ndarray, ...]:
        return tuple(
            declare(MOVE, " ".join(["worlds", *map(str, shape)]), dtype)
            for shape, dtype in self.specs.values()
        )

    def reset(self, arrays: tuple[np.ndarray, ...], worlds: np.ndarray) -> None:
        """Give the worlds of a mask their first values."""
        for array, start in zip(arrays, self._starts, strict=True):
            array[worlds] = start

    def copies(self, arrays: tuple[np.ndarray, ...], worlds: slice = slice(None)) -> Variables:
        named = zip(self.specs, arrays, strict=True)
        return Variables({name: array[worlds].copy() for name, array in named})

    def write_state(self, arrays: tuple[np.ndarray, ...], state: np.ndarray) -> None:
        """Fill the end of each world's global state."""
        state[:, -self.size :] = np.hstack([array.reshape(len(state), -1) for array in arrays])
