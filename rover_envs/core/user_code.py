"""Functions that users hand in: held at today's values, compiled, copied, and found by name."""

import linecache
import re
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from pkgutil import resolve_name
from types import CellType, FunctionType, ModuleType
from typing import Any, Self

import cloudpickle
import numba
import numpy as np
from numba.extending import lower_builtin, type_callable

from rover_envs.core import numba_support
from rover_envs.core.bytecode import summarise
from rover_envs.core.fingerprint import is_users_own
from rover_envs.core.jit import declare_helper

_IMPORT_PATH = re.compile(r"[\w.]+:[\w.]+")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_LONGEST_CAUSE = 400
_WHAT_COMPILES = "Compiled code may use arithmetic, math, loops and indexing, and may not allocate."


class PickledByValue:
    """For an object that holds functions, which plain pickle can store only by their names."""

    def __getstate__(self) -> bytes:
        return cloudpickle.dumps(vars(self))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        """Loading a script's class in its own process would cut its methods off its globals."""
        copy = object.__new__(type(self))
        vars(copy).update(deepcopy(vars(self), memo))
        return copy


def name_of(function: object) -> str:
    """What an error calls a user's function."""
    inner = getattr(function, "func", function)  # of a partial
    return getattr(inner, "__name__", type(inner).__name__)


def is_import_path(value: object) -> bool:
    """Whether `value` has the form "module:name"."""
    return isinstance(value, str) and bool(_IMPORT_PATH.fullmatch(value))


def imported(setting: str, value: Any) -> Any:
    """The object that "module:name" stands for; any other value as it is."""
    if not is_import_path(value):
        return value
    try:
        return resolve_name(value)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"{setting} {value!r} cannot be imported: {error}") from error


def snapshot(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy that keeps the values which `function` and its helpers read at this moment."""
    return _Snapshot().of(numba_support.python_function(function), is_root=True)


def compilable(
    function: Callable[..., Any], results: str, advice: dict[str, str] | None = None
) -> Callable[..., Any]:
    """A snapshot that kernels can call. `results` names, between commas, the numbers it returns.

    `advice` says what to do, by words that the cause of a failure to compile may contain.
    """
    taker = _Snapshot()
    copy = taker.of(function, is_root=True)
    if not isinstance(copy, FunctionType):
        raise TypeError(f"only a plain function can be compiled, not {function!r}")
    for each in taker.functions.values():
        declare_helper(each, partial(_supervise, results if each is copy else "", advice or {}))
    return copy


def read_only(array: np.ndarray) -> np.ndarray:
    """In a kernel, the same array as a type that a user's function cannot write to."""
    return array


type_callable(read_only)(lambda context: lambda array: array.copy(readonly=True))
lower_builtin(read_only, numba.types.Array)(lambda context, builder, signature, args: args[0])


class _Snapshot:
    def __init__(self) -> None:
        self.functions: dict[FunctionType, FunctionType] = {}

    def of(self, value: Any, is_root: bool = False) -> Any:
        plain = numba_support.python_function(value)
        if isinstance(plain, FunctionType) and (is_root or is_users_own(plain.__module__)):
            return self.functions.get(plain) or self._function(plain)
        return deepcopy(value) if type(value) in (np.ndarray, tuple, list, dict) else value

    def _function(self, source: FunctionType) -> FunctionType:
        scope = source.__globals__ | {"__name__": "__main__"}
        cells = tuple(CellType() for _ in source.__closure__ or ())
        copy = self.functions[source] = FunctionType(source.__code__, scope, closure=cells)
        copy.__defaults__ = source.__defaults__ and tuple(map(self.of, source.__defaults__))
        copy.__kwdefaults__ = source.__kwdefaults__
        for cell, original in zip(cells, source.__closure__ or (), strict=True):
            cell.cell_contents = self.of(original.cell_contents)
        self._hold(source.__globals__, summarise(source.__code__).paths, scope)
        return copy

    def _hold(self, source: dict[str, Any], paths: Any, target: dict[str, Any]) -> None:
        """Copy the first name of each path. Of a user's module, copy what the paths go on to."""
        for name in {path[0] for path in paths if path} & source.keys():
            value = source[name]
            if isinstance(value, ModuleType) and is_users_own(value.__name__):
                target[name] = ModuleType(f"{value.__name__} as it was")
                onward = [path[1:] for path in paths if path[:1] == (name,)]
                self._hold(vars(value), onward, vars(target[name]))
            else:
                target[name] = self.of(value)


def _supervise(
    results: str, advice: dict[str, str], function: FunctionType, compile_it: Callable[[], Any]
) -> Any:
    """Lead with the user's line and the cause. numba's own account runs to pages."""
    try:
        compiled = compile_it()
    except numba_support.CompileError as error:
        lines = _COLOUR_CODE.sub("", str(error)).splitlines()
        cause = next(line for line in lines if line and not line.startswith("Failed in"))
        if cause.startswith("No implementation"):
            call = next(line.strip(" >") for line in lines if ">>>" in line)
            cause = f"numba has no {call}" + ": that array is read-only" * call.startswith(
                "setitem(readonly"
            )
        cause = re.sub(r"(of type \w+)\(.*", r"\1", cause)[:_LONGEST_CAUSE]
        remedy = next((text for words, text in advice.items() if words in cause), _WHAT_COMPILES)
        raise TypeError(
            f"{_place(function, getattr(getattr(error, 'loc', None), 'line', None))}\n"
            f"This cannot be compiled: {cause}\n{remedy}"
        ) from None
    returned, count = compiled.signature.return_type, results.count(",") + 1
    parts = getattr(returned, "types", ()) if count > 1 else [returned]
    are_numbers = all(isinstance(each, numba.types.Number | numba.types.Boolean) for each in parts)
    if results and (len(parts) != count or not are_numbers):
        raise TypeError(
            f"{_place(function, None)}\nIt must always return ({results}), not {returned}."
        )
    return compiled


def _place(function: FunctionType, line: int | None) -> str:
    file, line = function.__code__.co_filename, line or function.__code__.co_firstlineno
    text = linecache.getline(file, line).strip()
    return f'File "{file}", line {line}, in {function.__name__}: {text}'
