"""What a learner has learned, as plain data that a new learner of the same kind can take up.

The data names no class or function. It only fills the objects that the new learner made itself.
"""

from collections import deque
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType

import numpy as np

from baselines.policies.controllers import Controllers
from baselines.storage import Json
from baselines.training.partners import Pools
from baselines.training.stages import Stage
from rover_envs import Batch
from rover_envs.toolkit import Config, Kernel

Arrays = dict[str, np.ndarray]
_ATOMS = (type(None), bool, int, float, str)
# These never change, or hold nothing that lasts from one round to the next.
_FIXED = (
    *(type, FunctionType, BuiltinFunctionType, MethodType, ModuleType, np.ufunc, np.dtype),
    *(np.generic, slice, range, frozenset, bytes, PurePath, Config, Kernel, Controllers),
    *(Stage, Pools),
)
_ADVICE = "keep numbers, arrays, generators, lists and dicts, in objects that __init__ makes"


class LearnerState:
    """Numbers every object that `roots` hold now, which must be before the first round."""

    def __init__(self, *roots: object) -> None:
        self._made: list[Json] = []
        self._numbers: dict[int, int] = {}
        waiting = list(roots)
        while waiting:
            value = waiting.pop()
            if type(value) not in _ATOMS and id(value) not in self._numbers:
                self._numbers[id(value)] = len(self._made)
                self._made.append(value)
                waiting += _parts(value)

    def save(self) -> tuple[list[Json], Arrays]:
        """What each of those objects holds now, and the arrays that this refers to by name."""
        arrays: Arrays = {}

        def encoded(value: Json) -> Json:
            if type(value) in _ATOMS:
                return value
            if id(value) in self._numbers:
                return {"made": self._numbers[id(value)]}
            if isinstance(value, np.generic):
                name = f"number_{len(arrays)}"
                arrays[name] = np.asarray(value)
                return {"number": name}
            if type(value) is np.ndarray:
                name = f"array_{id(value)}"  # one name for one array, however many hold it
                arrays[name] = value
                return {"array": name}
            if type(value) in (list, tuple, dict):
                return {type(value).__name__: list(map(encoded, _parts(value)))}
            raise TypeError(f"a checkpoint cannot hold a new {type(value).__name__}: {_ADVICE}")

        return [encoded(_contents(value)) for value in self._made], arrays

    def load(self, saved: list[Json], arrays: Arrays) -> None:
        """Give each object what `save` found in the same one of another learner."""

        def decoded(data: Json) -> Json:
            match data:
                case {"made": number}:
                    return self._made[number]
                case {"array": name}:
                    return arrays[name]
                case {"number": name}:
                    return arrays[name][()]
                case {"list": parts}:
                    return list(map(decoded, parts))
                case {"tuple": parts}:
                    return tuple(map(decoded, parts))
                case {"dict": parts}:
                    return _paired(list(map(decoded, parts)))
            return data

        for value, data in zip(self._made, saved, strict=True):
            if data is not None:
                _fill(value, decoded(data))


def _parts(value: Json) -> list[object]:
    """The objects in `value`. Those of a dict are its keys and then its values."""
    if isinstance(value, (*_FIXED, np.ndarray, np.random.Generator, Batch)):
        return []
    if isinstance(value, list | tuple | deque):
        return list(value)
    if isinstance(value, dict):
        return [*value, *value.values()]
    kind: Json = type(value)
    is_plain = kind.__reduce__ is object.__reduce__ and kind.__reduce_ex__ is object.__reduce_ex__
    if not (is_plain and isinstance(attributes := value.__getstate__() or {}, dict)):
        raise TypeError(f"a checkpoint cannot hold a {kind.__name__}: {_ADVICE}")
    return _parts(attributes)


def _paired(parts: list[Json]) -> dict[Json, Json]:
    half = len(parts) // 2
    return dict(zip(parts[:half], parts[half:], strict=True))


def _contents(value: Json) -> object:
    """What `_fill` takes, or None for what cannot have changed."""
    if isinstance(value, (*_FIXED, tuple)):
        return None
    if isinstance(value, np.ndarray):
        return value.view() if value.flags.writeable else None
    if isinstance(value, np.random.Generator):
        bits: Json = value.bit_generator
        return bits.state, bits.seed_seq.n_children_spawned
    if isinstance(value, Batch):
        try:
            return value.snapshot()
        except RuntimeError:  # it has not been reset yet
            return None
    return _parts(value)


def _fill(value: Json, contents: Json) -> None:
    if isinstance(value, np.ndarray):
        value[...] = contents
    elif isinstance(value, np.random.Generator):
        bits: Json = value.bit_generator
        bits.state, n_children = contents
        bits.seed_seq.spawn(n_children - bits.seed_seq.n_children_spawned)
    elif isinstance(value, Batch):
        value.restore(contents)
    elif isinstance(value, list | deque):
        value.clear()
        value.extend(contents)
    else:
        entries: Json = value if isinstance(value, dict) else vars(value)
        entries.clear()
        entries.update(_paired(contents))
