"""Worlds as rows of 32-bit words: a header, and then all declared state that outlasts a call.

The header has a checksum of the rest of the row, a mark of the settings, and the batch's room: the
sizes that can grow under the same settings. The checksum finds accidents, not forgeries.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from rover_envs.core.config import Config
from rover_envs.core.fingerprint import fingerprint
from rover_envs.core.jit import Index, Kernel, jit
from rover_envs.core.simd import lanes
from rover_envs.core.state import State
from rover_envs.core.validation import as_array, numeric_array

_MARK, _ROOM = 2, 4  # where they start. The checksum and the mark take two words each.
_WORD = 4  # bytes
_ALL_SOUND = -1
_FAULTS = (
    "is damaged, or is not from snapshot()",
    "was made under other settings, or by another version",
)
_DOMAINS = "rover_envs.", "predator_prey_env."


def mark_of(config: Config) -> tuple[int, int]:
    """Tells apart settings and versions."""
    digest = fingerprint((import_module("rover_envs").__version__, _described(config)))
    return int(digest[:8], 16), int(digest[8:16], 16)


def _described(value: object) -> object:
    """A user's function counts by its code. What it keeps may change while its env runs."""
    if isinstance(value, Mapping):
        return [(key, _described(each)) for key, each in value.items()]
    if dataclasses.is_dataclass(value) and type(value).__module__.startswith(_DOMAINS):
        held = [getattr(value, field.name) for field in dataclasses.fields(value)]
        return type(value).__name__, *map(_described, held)
    if isinstance(value, partial):
        return _described(value.func)
    if callable(value):
        return getattr(value, "__code__", type(value).__qualname__)
    return value


def width_of(states: Sequence[State[Any]], header: Sequence[int]) -> int:
    """`header` is a batch's mark and room, here and below."""
    return _MARK + len(header) + sum(map(_n_words, states))


def _n_words(state: State[Any]) -> int:
    return sum([(length + _WORD - 1) // _WORD for length in state.lasting_runs[:, 1].tolist()])


def save(states: Sequence[State[Any]], header: Sequence[int], worlds: np.ndarray) -> np.ndarray:
    """A row for each of the worlds with these numbers."""
    rows = np.empty((len(worlds), width_of(states, header)), np.uint32)
    save_into(rows, states, header, worlds)
    return rows


def save_into(
    rows: np.ndarray, states: Sequence[State[Any]], header: Sequence[int], worlds: np.ndarray
) -> None:
    """As `save`, into rows that are known to have the right shape."""
    rows[:, _MARK : _MARK + len(header)] = header
    _transfer(_SAVE, states, header, worlds, rows)
    _SIGN.run(rows, _keys(rows.shape[1]))


def load(
    states: Sequence[State[Any]], header: Sequence[int], worlds: np.ndarray, rows: np.ndarray
) -> None:
    """From checked rows with this header: one for each world, or one for all."""
    _transfer(_LOAD, states, header, worlds, rows)


def _transfer(
    kernel: Kernel,
    states: Sequence[State[Any]],
    header: Sequence[int],
    worlds: np.ndarray,
    rows: np.ndarray,
) -> None:
    at = _MARK + len(header)
    for state in states:
        memory = state.memory, state.memory.view(np.float32)
        saved = rows.view(np.uint8), rows.view(np.float32)
        at = kernel.run(memory, state.lasting_runs, worlds, saved, at)


def checked(
    snapshot: object, n_worlds: int, header: Sequence[int]
) -> tuple[np.ndarray, tuple[int, ...]]:
    """A user's snapshot as sound rows that were made under these settings, and their room."""
    given = as_array("the snapshot", snapshot)
    if given.shape[:-1] not in ((), (n_worlds,)) or given.ndim == 0:
        raise ValueError(
            f"the snapshot must be one row, or have a row for each of the {n_worlds:,} worlds to "
            f"restore, but its shape is {given.shape}"
        )
    stop = _MARK + len(header)
    if given.shape[-1] <= stop:
        raise ValueError(f"rows of {given.shape[-1]} numbers are not from snapshot()")
    numbers = numeric_array("the snapshot", given, given.shape)
    with np.errstate(invalid="ignore"):
        rows = np.require(numbers, np.uint32, ("C", "A", "W", "E"))
    rows = rows.reshape(-1, given.shape[-1])
    room = np.zeros(stop - _ROOM, np.uint32)
    refused = _FIRST_REFUSED.run(rows, _keys(rows.shape[1]), header[0], header[1], room)
    if refused != _ALL_SOUND:
        row, is_foreign = divmod(refused, 2)
        raise ValueError(f"row {row} of the snapshot {_FAULTS[is_foreign]}")
    return rows, tuple(room.tolist())


@lru_cache(16)
def _keys(width: int) -> np.ndarray:
    return np.random.default_rng(width).integers(2**32, size=width, dtype=np.uint32)


@jit
def _checksum(row: np.ndarray, keys: np.ndarray) -> np.uint64:
    """The NH hash of UMAC, over pairs of words from the two halves. They may share one word."""
    n_pairs = (len(row) - _MARK + 1) // 2
    first, second = row[_MARK:], row[-n_pairs:]
    first_keys, second_keys = keys, keys[-n_pairs:]
    total = np.uint64(0)
    for pair in range(np.uint64(n_pairs)):
        one = np.uint32(first[pair] + first_keys[pair])
        other = np.uint32(second[pair] + second_keys[pair])
        total += np.uint64(one) * np.uint64(other)
    return total


def _sign(rows: np.ndarray, keys: np.ndarray) -> None:
    for number in range(len(rows)):
        checksum = _checksum(rows[number], keys)
        rows[number, 0] = checksum & np.uint64(2**32 - 1)
        rows[number, 1] = checksum >> np.uint64(32)


def _first_refused(
    rows: np.ndarray, keys: np.ndarray, mark_0: int, mark_1: int, room: np.ndarray
) -> int:
    """Twice its number, plus its place in `_FAULTS`. Raises `room` to the largest of the rows'."""
    for number in range(len(rows)):
        row = rows[number]
        if _checksum(row, keys) != np.uint64(row[1]) << np.uint64(32) | np.uint64(row[0]):
            return 2 * number
        if row[_MARK] != mark_0 or row[_MARK + 1] != mark_1:
            return 2 * number + 1
        for size in range(len(room)):
            room[size] = max(room[size], row[_ROOM + size])
    return _ALL_SOUND


Views = tuple[np.ndarray, np.ndarray]  # the same memory as bytes, and as floats for the lanes


@jit
def _copy(source: Views, start: Index, target: Views, at: Index, length: Index) -> None:
    """All three numbers count bytes."""
    if length % _WORD:
        for byte in range(length):
            target[0].flat[at + byte] = source[0].flat[start + byte]
    else:
        start, at, count = start // _WORD, at // _WORD, length // _WORD
        whole = count & -lanes.WIDTH
        for done in range(0, whole, lanes.WIDTH):
            lanes.store(target[1], at + done, lanes.load(source[1], start + done))
        if count > whole:
            rest = lanes.load_first(source[1], start + whole, count - whole)
            lanes.store_first(target[1], at + whole, count - whole, rest)


def _transfer_kernel(saving: bool) -> Kernel:
    def transfer(memory: Views, runs: np.ndarray, worlds: np.ndarray, rows: Views, at: int) -> int:
        """Fills or reads each row from the word `at`, and returns the word that is next."""
        pitch = rows[0].shape[1] * (len(rows[0]) > 1)
        for run in range(len(runs)):
            first, length = runs[run, 0], runs[run, 1]
            n_words = (length + _WORD - 1) // _WORD
            for row in range(len(worlds)):
                in_memory = first + worlds[row] * length
                in_rows = row * pitch + at * _WORD
                if saving:
                    rows[1][row, at + n_words - 1] = 0  # a run of bytes may not fill its last word
                    _copy(memory, in_memory, rows, in_rows, length)
                else:
                    _copy(rows, in_rows, memory, in_memory, length)
            at += n_words
        return at

    return Kernel(transfer, f"{saving=}", short_loops=True)


_SAVE, _LOAD = _transfer_kernel(True), _transfer_kernel(False)
_SIGN, _FIRST_REFUSED = Kernel(_sign), Kernel(_first_refused)
