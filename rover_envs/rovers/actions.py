"""The first stage of a step: actions are checked and decoded. No world changes yet."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from rover_envs.core.jit import Kernel

FORWARD, LEFT = range(2)
_DIAGONAL = math.sqrt(0.5)
_FORWARD = np.array([0, 1, _DIAGONAL, 0, -_DIAGONAL, -1, -_DIAGONAL, 0, _DIAGONAL], np.float32)
_LEFT = np.array([0, 0, _DIAGONAL, 1, _DIAGONAL, 0, -_DIAGONAL, -1, -_DIAGONAL], np.float32)
N_DISCRETE = len(_FORWARD)


def action_space(kind: str) -> spaces.Space[Any]:
    return (
        spaces.Discrete(N_DISCRETE) if kind == "discrete" else spaces.Box(-1, 1, (2,), np.float32)
    )


def _continuous(first: int, stop: int, actions: np.ndarray, commands: np.ndarray) -> int:
    """Copy (worlds, rovers, 2) into (2, worlds, rovers); count what is not finite."""
    given, n_bad = actions[first:stop].flat, 0
    forward, left = commands[FORWARD, first:stop].flat, commands[LEFT, first:stop].flat
    for rover in range((stop - first) * actions.shape[1]):
        a, b = given[np.uint64(2 * rover)], given[np.uint64(2 * rover + 1)]
        forward[np.uint64(rover)], left[np.uint64(rover)] = a, b
        n_bad += (a - a) + (b - b) != 0
    return n_bad


def _discrete(first: int, stop: int, actions: np.ndarray, commands: np.ndarray) -> int:
    """Look (worlds, rovers) up into (2, worlds, rovers); count what is no action."""
    given, n_bad = actions[first:stop].flat, 0
    forward, left = commands[FORWARD, first:stop].flat, commands[LEFT, first:stop].flat
    for rover in range(np.uint64((stop - first) * actions.shape[1])):
        number = np.uint64(given[rover] if 0 <= given[rover] < N_DISCRETE else 0)
        forward[rover], left[rover] = _FORWARD[number], _LEFT[number]
        n_bad += number != given[rover]
    return n_bad


# By the kind of action and the dtype given. Any other dtype goes as float64.
DECODERS: dict[str, dict[np.dtype, Kernel]] = {
    "continuous": {np.dtype(kind): Kernel(_continuous) for kind in (np.float32, np.float64)},
    "discrete": {np.dtype(kind): Kernel(_discrete) for kind in (np.int64, np.float64)},
}


def describe_invalid(given: np.ndarray, agents: tuple[str, ...]) -> str:
    discrete = given.ndim == 2
    invalid = ~np.isin(given, range(N_DISCRETE)) if discrete else ~np.isfinite(given).all(axis=2)
    world, rover = np.argwhere(invalid)[0]
    place = agents[rover] + (f" in world {world}" if len(given) > 1 else "")
    fault = (
        f"must be a whole number from 0 to {N_DISCRETE - 1}" if discrete else "is NaN or infinite"
    )
    return f"the action of {place} {fault}: {given[world, rover]}"
