"""The first stage of a step: actions are checked and decoded. No world changes yet."""

import math
from functools import cache
from typing import Any

import numpy as np
from gymnasium import spaces

from rover_envs.core.jit import Index, Kernel, jit
from rover_envs.core.threads import run_over_worlds
from rover_envs.core.validation import numeric_array
from rover_envs.rovers.settings import RoverSettings

FORWARD, LEFT, SIGNAL = range(3)  # rows of commands; a signal takes all from there
_DIAGONAL = math.sqrt(0.5)
_FORWARD = np.array([0, 1, _DIAGONAL, 0, -_DIAGONAL, -1, -_DIAGONAL, 0, _DIAGONAL], np.float32)
_LEFT = np.array([0, 0, _DIAGONAL, 1, _DIAGONAL, 0, -_DIAGONAL, -1, -_DIAGONAL], np.float32)
N_DISCRETE = len(_FORWARD)


def _continuous(first: int, stop: int, actions: np.ndarray, commands: np.ndarray) -> int:
    """Copy (worlds, rovers, 2) into (2, worlds, rovers); count what is not finite."""
    given, n_bad = actions[first:stop].flat, 0
    forward, left = commands[FORWARD, first:stop].flat, commands[LEFT, first:stop].flat
    for rover in range((stop - first) * actions.shape[1]):
        a, b = given[np.uint64(2 * rover)], given[np.uint64(2 * rover + 1)]
        forward[np.uint64(rover)], left[np.uint64(rover)] = a, b
        n_bad += (a - a) + (b - b) != 0
    return n_bad


def _with_numbers(first: int, stop: int, actions: np.ndarray, commands: np.ndarray) -> int:
    """`_continuous` for any length of action, which makes it slower."""
    n_bad = 0
    for world in range(np.uint64(first), np.uint64(stop)):
        for part in range(len(commands)):
            for rover in range(actions.shape[1]):
                commands[part, world, rover] = number = actions[world, rover, part]
                n_bad += number - number != 0
    return n_bad


@jit
def _whole_below(given: float, limit: int) -> Index:
    """It differs from `given` unless that is a whole number from 0 to `limit` − 1."""
    return np.uint64(given if 0 <= given < limit else 0)


def _discrete(first: int, stop: int, actions: np.ndarray, commands: np.ndarray) -> int:
    """Look up each move, and send any symbol after it as a 1 among zeros; count what is neither."""
    n_symbols, n_bad = len(commands) - SIGNAL, 0
    for world in range(np.uint64(first), np.uint64(stop)):
        given, length = actions[world].flat, 1 + (n_symbols > 0)
        for rover in range(commands.shape[2]):
            move = given[np.uint64(length * rover)]
            number = _whole_below(move, N_DISCRETE)
            commands[FORWARD, world, rover] = _FORWARD[number]
            commands[LEFT, world, rover] = _LEFT[number]
            n_bad += number != move
        for rover in range(commands.shape[2] if n_symbols else 0):
            symbol = given[np.uint64(2 * rover + 1)]
            n_bad += _whole_below(symbol, n_symbols) != symbol
            for other in range(n_symbols):
                commands[SIGNAL + other, world, rover] = other == symbol
    return n_bad


@cache
def _kernels(kind: str, signals: bool) -> dict[np.dtype, Kernel]:
    """By the dtype given. Any other goes as float64."""
    if kind == "discrete":
        return {np.dtype(dtype): Kernel(_discrete) for dtype in (np.int64, np.float64)}
    decode = _with_numbers if signals else _continuous
    return {np.dtype(dtype): Kernel(decode) for dtype in (np.float32, np.float64)}


def action_space(config: RoverSettings) -> spaces.Space[Any]:
    size = config.signal_size
    if config.actions == "continuous":
        return spaces.Box(-1, 1, (SIGNAL + size,), np.float32)
    return spaces.MultiDiscrete([N_DISCRETE, size]) if size else spaces.Discrete(N_DISCRETE)


class Decoder:
    """Turns a batch's actions into `commands`, or raises an error that names the first bad one."""

    def __init__(
        self,
        config: RoverSettings,
        agents: tuple[str, ...],
        action_shape: tuple[int, ...],
        commands: np.ndarray,
        n_threads: int,
    ) -> None:
        self._kernels = _kernels(config.actions, config.signal_size > 0)
        self._agents, self._commands, self._n_threads = agents, commands, n_threads
        self._shape = (*commands.shape[1:], *action_shape)
        self._discrete, self._signal_size = config.actions == "discrete", config.signal_size

    def decode(self, actions: object) -> np.ndarray:
        given = numeric_array("actions", actions, self._shape)
        given = np.ascontiguousarray(given, None if given.dtype in self._kernels else np.float64)
        kernel = self._kernels[given.dtype]
        if run_over_worlds(kernel, len(given), self._n_threads, given, self._commands):
            raise self._error(given)
        return self._commands

    def _error(self, given: np.ndarray) -> ValueError:
        parts = given.reshape(*given.shape[:2], -1)
        valid, fault = np.isfinite(parts), "is NaN or infinite"
        if self._discrete:
            limits = [N_DISCRETE, self._signal_size][: parts.shape[2]]
            valid &= (parts >= 0) & (parts < limits) & (parts == parts.round())
            fault = f"must be a whole number from 0 to {N_DISCRETE - 1}"
            fault += f", then one from 0 to {self._signal_size - 1}" * bool(self._signal_size)
        world, rover, _ = np.argwhere(~valid)[0]
        place = self._agents[rover] + (f" in world {world}" if len(given) > 1 else "")
        return ValueError(f"the action of {place} {fault}: {given[world, rover]}")
