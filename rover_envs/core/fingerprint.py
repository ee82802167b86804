"""A digest of the loaded code and values that something reaches, to key caches and results on."""

import builtins
import copyreg
import hashlib
import os
import sys
import threading
import uuid
import weakref
from collections.abc import Collection, Iterator
from enum import Enum
from functools import cache, cached_property, reduce
from importlib.util import find_spec
from pathlib import Path
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np

from rover_envs.core.bytecode import summarise

OWN_PACKAGES = ("rover_envs", "predator_prey_env", "baselines")
"""The packages of this distribution."""

_ATOMS = {type(None), type(...), bool, int, float, complex, str, bytes, range}
_LOCKS = (type(threading.Lock()), type(threading.RLock()))
_WITHOUT_IDENTITY = (tuple, frozenset, np.generic, np.dtype, CellType, CodeType, MethodType)
_CLASS_BOOKKEEPING = {
    *("__doc__", "__module__", "__firstlineno__", "__slotnames__", "__orig_bases__", "_abc_impl"),
    *("__annotations__", "__annotate_func__", "__annotations_cache__"),
    *("__slots__", "__static_attributes__", "__classdictcell__"),
}
_IMMUTABLE_TYPE = 1 << 8  # the flag of a class written in C
_MISSING = "<missing>"
_STANDARD_ORIGINS = "built-in", "frozen", sys.base_prefix
Parts = tuple[Any, ...]


def fingerprint(value: object) -> str:
    """Digest the code and the values that `value` reaches, as they are in memory now.

    It follows bytecode, defaults, closures, the globals that the code names, attributes of modules,
    classes, and what objects hold. Docstrings, comments, line numbers and file paths do not count.
    An installed library counts by its name and version. What the code reads or imports as it runs
    is not seen, nor is code registered elsewhere, such as a numba overload.

    Args:
        value: A function or any other object.

    Returns:
        32 hexadecimal digits, the same in every process. If anything reached cannot be read, such
        as a generator, they are random and so match nothing; `Reach.unreadable` then says why.
    """
    return Reach(value).digest


class Reach:
    """One walk over all that a value reaches.

    Args:
        value: Where the walk starts.
        by_name: Packages whose code counts by name alone, as an installed library's does.

    Attributes:
        digest: The fingerprint.
        unreadable: What could not be read. Unless this is empty, `digest` is random.
        readable_digest: The digest of all the rest.
        modules: The names of the modules whose code was followed.
        texts: The strings and paths that it met, and the names in the code's import statements.
    """

    def __init__(self, value: object, by_name: Collection[str] = ()) -> None:
        self.unreadable: list[str] = []
        self.modules: set[str] = set()
        self.texts: set[str] = set()
        self._by_name = by_name
        self.readable_digest: str = self._walk(value, {})
        self.digest: str = uuid.uuid4().hex if self.unreadable else self.readable_digest

    def _walk(self, start: object, seen: dict[int, tuple[int, object]]) -> str:
        """`seen` numbers the objects met so far, and keeps them alive so that ids stay unique."""
        tokens = []
        stack = [start]
        while stack:
            value = stack.pop()
            if type(value) in _ATOMS:
                tokens.append(hex(value) if type(value) is int else repr(value))
                if type(value) is str:
                    self.texts.add(value)
            elif id(value) in seen:
                tokens.append(f"@{seen[id(value)][0]}")
            else:
                if not isinstance(value, _WITHOUT_IDENTITY):
                    seen[id(value)] = len(seen), value
                try:
                    parts = self._parts(value, seen)
                except Exception as error:  # reading an object runs code of its own
                    parts = self._give_up(f"a {type(value).__name__} ({error})")
                tokens.append(f"({len(parts)}")
                stack += parts
        return hashlib.sha256("\n".join(tokens).encode()).hexdigest()[:32]

    def _give_up(self, what: str) -> Parts:
        self.unreadable.append(what)
        return ()

    def _library(self, module: str | None) -> str | None:
        """The name and version that stand for a module's code, or None if it must be followed."""
        package = (module or "__main__").partition(".")[0]
        library = package if package in self._by_name else _release(package)
        if module and not library:
            self.modules.add(module)
        return library

    def _parts(self, value: Any, seen: dict[int, tuple[int, object]]) -> Parts:
        kind = type(value)
        if kind is FunctionType:
            return self._function(value)
        if kind in (tuple, list):
            return kind.__name__, *value
        if kind in (dict, MappingProxyType):
            return "dict", *value, *value.values()
        if isinstance(value, set | frozenset):
            members = sorted(self._walk(member, dict(seen)) for member in value)
            return kind, getattr(value, "__dict__", None), *members
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, ModuleType):
            library = self._library(value.__name__)
            if library:
                return (f"<{value.__name__} of {library}>",)
            names = {*vars(value), *vars(value).get("__all__", ())}
            return "module", *((n, getattr(value, n)) for n in sorted(names) if n[:2] != "__")
        if kind is np.ndarray or isinstance(value, np.generic):
            form = kind.__name__, value.dtype, value.shape
            if value.dtype.hasobject:
                return *form, value.tolist()
            return *form, hashlib.sha256(value.tobytes()).hexdigest()
        return self._object(value)

    def _function(self, function: FunctionType) -> Parts:
        module = function.__globals__.get("__name__")
        code = function.__code__
        library = self._library(module)
        if library and _found(module, code.co_qualname) is function:
            return (f"<{module}.{code.co_qualname} of {library}>",)
        held = function.__defaults__, function.__kwdefaults__, function.__closure__
        summary = summarise(code)
        attributes = vars(function) or None
        if library:  # made by a library, perhaps round a user's function
            return library, summary.digest, *held, attributes
        self.texts |= summary.texts
        named = [self._global(function, path) for path in summary.paths]
        return summary.digest, *held, attributes, *named

    def _global(self, function: FunctionType, path: tuple[str, ...]) -> object:
        """The value of `name.attribute...`, followed for as long as it leads through modules."""
        scope = function.__globals__
        name, *attributes = path
        if name not in scope and name in ("globals", "eval", "exec"):
            return [(key, scope[key]) for key in sorted(scope) if key[:2] != "__"]
        value = scope.get(name, vars(builtins).get(name, _MISSING))
        while attributes and isinstance(value, ModuleType):
            if _is_installed(value.__name__.partition(".")[0]):
                break
            self._library(value.__name__)  # notes a module that is followed
            value = getattr(value, attributes.pop(0), _MISSING)
        return value

    def _class(self, kind: type) -> Parts:
        module, name = kind.__module__, kind.__qualname__
        library = self._library(module)
        if library and (kind.__flags__ & _IMMUTABLE_TYPE or _found(module, name) is kind):
            return (f"<{module}.{name} of {library}>",)
        if kind.__flags__ & _IMMUTABLE_TYPE:
            return self._give_up(f"the compiled class {name}")
        members = [
            (key, member)
            for key, member in sorted(vars(kind).items())
            if key not in _CLASS_BOOKKEEPING
            and not isinstance(member, GetSetDescriptorType | MemberDescriptorType)
        ]
        return kind.__name__, type(kind), kind.__bases__, *members

    def _object(self, value: Any) -> Parts:
        kind = type(value)
        maker = kind.__module__.partition(".")[0]
        match value:
            case np.dtype():
                return "dtype", repr(value)
            case CellType():
                return ("cell",) if value == CellType() else ("cell", value.cell_contents)
            case CodeType():
                return "code", summarise(value).digest
            case MethodType():
                return "method", value.__func__, value.__self__
            case staticmethod() | classmethod():
                return kind, value.__func__
            case property():
                return kind, value.fget, value.fset, value.fdel
            case cached_property():
                return kind, value.func
            case weakref.ref():
                return kind, value()
            case Enum():
                return kind, value.name, value.value
            case BuiltinFunctionType() if not isinstance(value.__self__, ModuleType | None):
                return "method", value.__name__, value.__self__
        if value is os.environ:
            return ("<os.environ>",)
        if kind in _LOCKS:
            return (kind,)
        if isinstance(value, Path):
            return kind, str(value)
        if maker in ("numba", "functools") and hasattr(value, "__wrapped__"):
            options = getattr(value, "targetoptions", None), getattr(value, "locals", None)
            return kind, value.__wrapped__, *options  # not what it has compiled or cached so far
        if any(base.__module__ == "numba.core.types.abstract" for base in kind.__mro__):
            return kind, str(value)  # its pickle holds a number that differs by process
        if maker == "torch" and hasattr(value, "tolist"):  # its pickle holds an address
            return kind, str(value.dtype), tuple(value.shape), value.tolist()
        reducer = copyreg.dispatch_table.get(kind)
        recipe = reducer(value) if reducer and kind is not np.ufunc else _recipe(value)
        if isinstance(recipe, str):
            return self._named(value, recipe)
        return kind, *(list(part) if isinstance(part, Iterator) else part for part in recipe)

    def _named(self, value: object, name: str) -> Parts:
        """An object that pickle would store as the name of a global."""
        kind = type(value)
        if not kind.__flags__ & _IMMUTABLE_TYPE and not self._library(kind.__module__):
            return kind, vars(value)
        home = getattr(value, "__module__", None)
        for module in [home] if home else sorted(sys.modules):
            if _found(module, name) is value and (library := self._library(module)):
                return (f"<{home}.{name} of {library}>",)
        return self._give_up(f"the compiled function {name}")


def _recipe(value: object) -> Any:
    """What pickle would store, with slots as plain attributes: a copied class may lack them."""
    recipe: Any = value.__name__ if isinstance(value, np.ufunc) else value.__reduce_ex__(4)
    match recipe:
        case (make, arguments, bytes(), *rest) if getattr(value, "__dict__", None):
            return make, arguments, vars(value), *rest  # in a pickle, a function is only a name
        case (make, arguments, tuple((dict() | None as attributes, dict() as slots)), *rest):
            return make, arguments, (attributes or {}) | slots, *rest
    return recipe


def _found(module: str | None, qualified_name: str) -> object:
    """Look only in `__dict__`s, so that no lazy module imports anything or warns."""
    return reduce(
        lambda owner, name: getattr(owner, "__dict__", {}).get(name),
        qualified_name.split("."),
        sys.modules.get(module or ""),
    )


def is_users_own(module: str | None) -> bool:
    """Whether a module is neither this distribution's, a library's nor the standard library's."""
    package = (module or "__main__").partition(".")[0]
    return package not in OWN_PACKAGES and not _is_installed(package)


def _is_installed(package: str) -> bool:
    """Whether it is a library or a part of the standard library. This imports nothing."""
    if package == "__main__" or package in OWN_PACKAGES:
        return False
    module = sys.modules.get(package)
    spec = getattr(module, "__spec__", None) if module else find_spec(package)
    if spec is None:
        return package in sys.stdlib_module_names
    origin = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
    if package in sys.stdlib_module_names and origin.startswith(_STANDARD_ORIGINS):
        return True
    return "site-packages" in origin or "dist-packages" in origin


def _release(package: str) -> str | None:
    """The name and version of an installed package."""
    return f"{package} {_version(package)}" if _is_installed(package) else None


@cache
def _version(package: str) -> object:
    if package in sys.stdlib_module_names:
        return sys.version_info[:2]
    if version := getattr(sys.modules.get(package), "__dict__", {}).get("__version__"):
        return version
    from importlib import metadata  # slow, and seldom needed

    return sorted(map(metadata.version, metadata.packages_distributions().get(package, ())))
