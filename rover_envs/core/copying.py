"""Takes a user's functions along when a batch is copied or pickled.

`deepcopy` shares a function, with all the state in its closure, and `pickle` refuses one that it
cannot import. So what holds such functions goes through cloudpickle, in one piece, and functions
that shared some state share its copy. All else is left to the `deepcopy` or `pickle` that is under
way. A wrapper that holds a battery, or an env, is then copied only once.
"""

import io
import pickle
from collections import defaultdict
from types import CellType, FunctionType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from rover_envs.core.config import Config
from rover_envs.core.rewards import FunctionReward
from rover_envs.core.user_code import is_import_path

_WRAPPERS = Config, FunctionReward  # alone, each would pickle its functions apart from the others
_ATOMS = {type(None), bool, int, float, str, bytes}


class Parcel(NamedTuple):
    pickled: bytes
    left_out: list[object]  # what `pickled` refers to by number


def wrap(attributes: dict[str, Any], batch_type: type) -> Parcel | dict[str, Any]:
    """A batch's attributes, in a form that both `deepcopy` and `pickle` copy in full."""
    config = attributes["config"]
    settings = [*vars(config).values(), *(config.features or {}).values()]
    if not any(callable(s) or isinstance(s, FunctionReward) or is_import_path(s) for s in settings):
        return attributes  # a parcel would take longer than all the rest of the copy
    file = io.BytesIO()
    pickler = _Wrapping(file, batch_type)
    pickler.dump(attributes)
    return Parcel(file.getvalue(), pickler.left_out)


def unwrap(parcel: Parcel | dict[str, Any]) -> dict[str, Any]:
    if isinstance(parcel, dict):
        return parcel
    unpickler = _Unwrapping(io.BytesIO(parcel.pickled))
    unpickler.left_out = parcel.left_out
    return unpickler.load()


class _Wrapping(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, batch_type: type) -> None:
        super().__init__(file)
        self._batch_type = batch_type
        self._empty_cells: dict[int, CellType] = defaultdict(CellType)
        self.left_out: list[object] = []

    def persistent_id(self, value: object) -> int | None:
        if type(value) in _ATOMS or _Survey(self._batch_type).needs_cloudpickle(value):
            return None
        self.left_out.append(value)
        return len(self.left_out) - 1

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, _WRAPPERS):
            return object.__new__, (type(value),), vars(value), None, None, _set_attributes
        reduced = super().reducer_override(value)
        if isinstance(value, FunctionType) and value.__closure__ and reduced is not NotImplemented:
            # cloudpickle would give each function cells of its own, and so split a `nonlocal`.
            make, (*arguments, _), *rest = reduced
            cells = tuple(self._empty_cells[id(cell)] for cell in value.__closure__)
            return make, (*arguments, cells), *rest
        return reduced


class _Unwrapping(pickle.Unpickler):
    left_out: list[object]

    def persistent_load(self, number: int) -> object:
        return self.left_out[number]


class _Survey(pickle.Pickler):
    """Looks at all that one value holds."""

    def __init__(self, batch_type: type) -> None:
        super().__init__(io.BytesIO())
        self._batch_type = batch_type
        self._has_batch = self._has_code = False

    def needs_cloudpickle(self, value: object) -> bool:
        try:
            self.dump(value)
        except (pickle.PicklingError, TypeError, AttributeError):
            return True
        owns_batch = self._has_batch and not isinstance(value, tuple | list | dict)
        return self._has_code and not owns_batch

    def reducer_override(self, part: object) -> Any:
        if isinstance(part, self._batch_type):
            self._has_batch = True
        elif isinstance(part, _WRAPPERS) or _cannot_be_imported(part):
            self._has_code = True
        elif not isinstance(part, np.ndarray):
            return NotImplemented
        return tuple, ()  # look no further into it


def _set_attributes(value: object, attributes: dict[str, Any]) -> None:
    vars(value).update(attributes)


def _cannot_be_imported(part: object) -> bool:
    if isinstance(part, FunctionType) and part.__module__ == "__main__":
        return True
    return isinstance(part, FunctionType | type) and "<" in part.__qualname__
