"""A copy, within one process, of a user's function or object with all the memory that it keeps.

`deepcopy` shares a function. A round trip through cloudpickle shares one that can be imported, and
writes copied methods into the user's own class, which then never see its globals change again.
"""

import io
import pickle
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from types import CellType, FunctionType, ModuleType
from typing import Any, TypeVar

import cloudpickle

from rover_envs.core.bytecode import summarise
from rover_envs.core.fingerprint import is_users_own
from rover_envs.core.numba_support import python_function

Value = TypeVar("Value")
_Assignment = tuple[object, str, object]  # an object, one of its attributes, and the value


def clone(value: Value, stand_ins: Mapping[Any, object] | None = None) -> Value:
    """Functions that shared a global or a closure share its copy. Classes are not copied.

    Wherever `value` holds a key of `stand_ins`, the copy holds that key's value.
    """
    file = io.BytesIO()
    writer = _Writer(file, stand_ins or {})
    writer.dump(value)
    reader = _Reader(io.BytesIO(file.getvalue()))
    reader.ready = writer.ready
    return reader.load()


class _Writer(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, stand_ins: Mapping[Any, object]) -> None:
        super().__init__(file)
        self.ready: list[object] = []  # what the reader takes as it is
        self._stand_ins = {id(original): other for original, other in stand_ins.items()}
        self._cells: dict[int, CellType] = defaultdict(CellType)

    def persistent_id(self, value: object) -> int | None:
        if id(value) not in self._stand_ins and not _keeps_nothing(value):
            return None
        self.ready.append(self._stand_ins.get(id(value), value))
        return len(self.ready) - 1

    def reducer_override(self, value: object) -> Any:
        if not isinstance(value, FunctionType):
            return super().reducer_override(value)
        own = "__defaults__", "__kwdefaults__", "__dict__"
        scope = value.__globals__
        originals = value.__closure__ or ()
        cells = tuple(self._cells[id(cell)] for cell in originals)
        assignments: list[_Assignment] = []
        if is_users_own(scope.get("__name__")):
            assignments += self._globals_read(scope, summarise(value.__code__).paths)
            scope = vars(self._module_for(scope))
        copy = self._as_it_is(FunctionType(value.__code__, scope, closure=cells))
        assignments += [(copy, name, getattr(value, name)) for name in own]
        for cell, original in zip(cells, originals, strict=True):
            assignments.append((self._as_it_is(cell), "cell_contents", original.cell_contents))
        return _same, (copy,), assignments, None, None, _assign

    def _globals_read(
        self, scope: dict[str, Any], paths: Sequence[tuple[str, ...]]
    ) -> Iterator[_Assignment]:
        """The first name of each path. Of a user's module, what the paths go on to."""
        for name in {path[0] for path in paths if path} & scope.keys():
            value = scope[name]
            if isinstance(value, ModuleType) and is_users_own(value.__name__):
                onward = [path[1:] for path in paths if path[:1] == (name,)]
                yield from self._globals_read(vars(value), onward)
                value = self._module_for(vars(value))
            yield self._module_for(scope), name, value

    def _module_for(self, scope: dict[str, Any]) -> Any:
        """The one module that stands in for these globals."""
        if id(scope) not in self._stand_ins:
            self._stand_ins[id(scope)] = module = ModuleType("")
            vars(module).update(scope)
        return self._stand_ins[id(scope)]

    def _as_it_is(self, value: Value) -> Value:
        self._stand_ins[id(value)] = value
        return value


class _Reader(pickle.Unpickler):
    ready: list[object]

    def persistent_load(self, number: int) -> object:
        return self.ready[number]


def _keeps_nothing(value: Any) -> bool:
    if isinstance(value, FunctionType):
        return not (is_users_own(value.__module__) or "<" in value.__qualname__)
    is_compiled = callable(value) and python_function(value) is not value
    return is_compiled or isinstance(value, type | ModuleType)


def _same(value: Value) -> Value:
    return value


def _assign(_: object, assignments: list[_Assignment]) -> None:
    for target, name, value in assignments:
        setattr(target, name, value)
