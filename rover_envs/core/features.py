"""The setting `features`: entries of a user's own, at the end of each observation."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from rover_envs.core.config import FrozenDict
from rover_envs.core.jit import Kernel
from rover_envs.core.validation import as_array, bounded_array, by_name, function, real_array

FeaturesSetting: TypeAlias = Mapping[str, Callable[..., ArrayLike]]
_LARGEST = float(np.finfo(np.float32).max)


def checked_features(name: str, value: object) -> FrozenDict | None:
    return FrozenDict(by_name(name, value, function)) or None


class _Feature(NamedTuple):
    function: Callable[..., ArrayLike]
    place: str  # what an error calls its result
    shape: tuple[int, ...]  # of that result
    first: int  # where it stands in an observation


class FeatureWriter:
    """Calls each function once on a `sample` scene, to learn how many entries it gives.

    The entries follow those that are named `built_in`.

    Attributes:
        names: Those of the entries that it adds.
    """

    def __init__(
        self,
        setting: FeaturesSetting,
        sample: Any,
        per_agent: tuple[int, int],
        built_in: tuple[str, ...],
    ) -> None:
        make_read_only(sample)
        self._features: list[_Feature] = []
        self.names: tuple[str, ...] = ()
        for name, each in setting.items():
            place = f"the result of features[{name!r}]"
            shape = _checked_shape(place, each(sample), per_agent)
            before = built_in + self.names
            own = [name] if shape == per_agent else [f"{name}_{at}" for at in range(shape[2])]
            if taken := set(own).intersection(before):
                raise ValueError(f"features[{name!r}]: the observation already has {min(taken)!r}")
            self._features.append(_Feature(each, place, shape, len(before)))
            self.names += tuple(own)

    def write(self, scene: Any, active: np.ndarray, observations: np.ndarray) -> None:
        """An agent that is not `active` reads zeros, whatever a function gives for it."""
        make_read_only(scene)
        for each, place, shape, first in self._features:
            result = real_array(place, each(scene), shape)
            with np.errstate(over="ignore"):
                values = np.array(result, np.float32, order="C")
            if _APPEND.run(values.reshape(*active.shape, -1), active, first, observations):
                counted = np.where(active.T, result.T, 0).T
                bounded_array(place, counted, shape, -_LARGEST, _LARGEST)


def _checked_shape(place: str, result: object, per_agent: tuple[int, int]) -> tuple[int, ...]:
    if result is None:
        raise TypeError(f"{place} is None: the function must return an array")
    shape = as_array(place, result).shape
    if shape[:2] != per_agent or len(shape) > 3 or 0 in shape:
        raise ValueError(
            f"{place} must have shape (worlds, agents) or (worlds, agents, k), "
            f"which begins with {per_agent}, not {shape}"
        )
    return real_array(place, result, shape).shape


def make_read_only(scene: Any) -> None:
    """So that a function cannot change what the next one sees, or believe that it has an effect."""
    for array in (*scene, *scene.variables.values()):
        array.setflags(False)


def _append(values: np.ndarray, active: np.ndarray, first: int, observations: np.ndarray) -> bool:
    """Says whether any entry is not finite."""
    given, is_active, out = values.flat, active.flat, observations.flat
    width, length = np.uint64(values.shape[2]), np.uint64(observations.shape[2])
    invalid = False
    for row in range(np.uint64(active.size)):
        for column in range(width):
            value = given[row * width + column] if is_active[row] else np.float32(0)
            out[row * length + np.uint64(first) + column] = value
            invalid |= not abs(value) <= np.float32(_LARGEST)
    return invalid


_APPEND = Kernel(_append, short_loops=True)
