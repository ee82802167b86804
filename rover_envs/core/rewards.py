"""Rewards of a user's own: an objective so far, whose change is paid."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from rover_envs.core.jit import Kernel
from rover_envs.core.user_code import PickledByValue, imported, name_of
from rover_envs.core.validation import bounded_array, numeric_array, one_of

SceneType = TypeVar("SceneType")
ObjectivesType = TypeVar("ObjectivesType")
LARGEST_OBJECTIVE = 1e300


@dataclass(frozen=True)
class FunctionReward(PickledByValue):
    """A reward mode that wraps a user's function."""

    function: Callable[..., object]

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(f"{type(self).__name__} takes a function, not {self.function!r}")


@dataclass(frozen=True)
class Batched(FunctionReward, Generic[SceneType, ObjectivesType]):
    """A reward mode that is computed for the whole batch at once.

    Args:
        function: Called after each step as `function(scene, objectives)`, in which every field has
            a leading axis of worlds. It returns each agent's objective so far, in the shape of the
            rewards. The env pays the change, so the first step pays all of the first result.
    """

    function: Callable[[SceneType, ObjectivesType], ArrayLike]


def reward_mode(name: str, value: Any, known: Collection[str], kinds: tuple[type, ...]) -> Any:
    """Check a built-in mode's name, an instance of `kinds`, or the "module:name" of one."""
    mode = imported(name, value)
    if isinstance(mode, str):
        one_of(name, mode, known)
    elif not isinstance(mode, kinds):
        allowed = " or ".join(kind.__name__ for kind in kinds)
        raise TypeError(f"{name} must be one of {', '.join(known)}, or a {allowed}, not {mode!r}")
    return value


def checked_objective(function: object, result: object, shape: tuple[int, ...]) -> np.ndarray:
    """What a user's function returned, or an error that names the function."""
    return bounded_array(_result_of(function), result, shape, -LARGEST_OBJECTIVE, LARGEST_OBJECTIVE)


def pay_objective(
    function: object,
    result: object,
    due: np.ndarray,
    unit: np.ndarray,
    paid: np.ndarray,
    rewards: np.ndarray,
) -> None:
    """Pay the change in a batch's objective, in the worlds that are `due`, times each one's `unit`.

    `paid` has a row per world, and holds what was paid so far.
    """
    earned = numeric_array(_result_of(function), result, rewards.shape)
    earned = np.array(earned, np.float64, order="C")  # sooner done than found to be needless
    rows = len(rewards), -1
    if _PAY.run(earned.reshape(rows), due, unit, paid, rewards.reshape(rows)):
        checked_objective(function, earned, rewards.shape)


def _result_of(function: object) -> str:
    return f"in {name_of(function)}, reward_mode's result"


def _pay(
    earned: np.ndarray, due: np.ndarray, unit: np.ndarray, paid: np.ndarray, rewards: np.ndarray
) -> int:
    """Returns how many entries are out of range."""
    n_bad = 0
    for world in range(len(earned)):
        now, before, out = earned[world], paid[world], rewards[world]
        scale = unit[world]
        if due[world]:
            for index in range(len(now)):
                n_bad += not abs(now[index]) <= LARGEST_OBJECTIVE
                out[index] = (now[index] - before[index]) * scale
                before[index] = now[index]
        else:
            for index in range(len(now)):
                n_bad += not abs(now[index]) <= LARGEST_OBJECTIVE
                out[index] = 0
    return n_bad


_PAY = Kernel(_pay)
