"""Takes a user's code to workers as it is loaded here, whatever its files say by now."""

import io
import os
import pickle
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

import cloudpickle

from rover_envs.toolkit import OWN_PACKAGES, Reach, is_users_own

Cargo = TypeVar("Cargo")
_CACHED: type[Any] = type(cache(len))
_CLOUDPICKLE_REGISTRY = threading.Lock()


class Loaded(Generic[Cargo]):
    """A value, with the user's loaded code that it only names, as in an import or "module:name".

    This project's own code counts by its sources instead: its caches fill as it runs.

    Attributes:
        named: Each such module or attribute, by the text that names it.
        reach: The walk over all of it.
        digest: The same in every process.
    """

    def __init__(self, value: Cargo) -> None:
        self.value = value
        self.named: dict[str, object] = {}
        while True:
            self.reach = _reach((value, self.named))
            named = dict(_named_by(self.reach.texts))
            if named.keys() <= self.named.keys():
                break
            self.named = named
        self.digest = self.reach.readable_digest


def _reach(value: object) -> Reach:
    return Reach(value, by_name=OWN_PACKAGES)


def _named_by(texts: set[str]) -> Iterator[tuple[str, object]]:
    """What is not loaded here is left out. A worker takes that from its file."""
    whole = set()
    for text in sorted(texts):
        module, _, name = text.partition(":")
        name = name.partition(".")[0]
        if not name:
            whole.add(module.rpartition(".")[2])  # the last part, since an import may be relative
        elif module in sys.modules and is_users_own(module) and hasattr(sys.modules[module], name):
            yield f"{module}:{name}", getattr(sys.modules[module], name)
    for module in sorted(sys.modules.keys() - {"__main__"}):
        if module.rpartition(".")[2] in whole and is_users_own(module):
            yield module, sys.modules[module]


def _install(named: dict[str, Any]) -> None:
    for text, value in named.items():
        module, _, name = text.partition(":")
        if name:
            setattr(resolve_name(module), name, value)
        else:
            sys.modules[module] = value


class Mismatch(Exception):
    """A worker cannot get the code that is loaded in the calling process."""


class Shipment(Generic[Cargo]):
    """Carries functions and values, and lets a worker have them only if their digest holds.

    A worker first imports the user's modules. If they differ from those loaded here, as after an
    edit or an assignment to a global, it takes copies of the loaded ones.

    Args:
        cargo: What to carry.
    """

    def __init__(self, cargo: Cargo) -> None:
        loaded = Loaded(cargo)
        self._digest = loaded.digest
        self._pickles = []
        for copied in ((), loaded.reach.modules):
            with suppress(Exception):  # whatever the user's objects raise
                self._pickles.append(pickled((cargo, loaded.named), copied))

    def open(self) -> Cargo:
        """The cargo, for a worker. Raises `Mismatch` if it cannot have it."""
        cause = "it holds something that does not pickle, such as a lock or an open file"
        for data in self._pickles:
            try:
                cargo, named = pickle.loads(data)
            except Exception as error:  # unpickling runs the user's imports
                cause = repr(error)
                continue
            if _reach((cargo, named)).readable_digest == self._digest:
                _install(named)
                return cargo
            cause = "it uses globals(), or a changed value inside a package"
        raise Mismatch(cause)


def _cached(function: Any, parameters: dict[str, Any]) -> object:
    return lru_cache(**parameters)(function)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if value is os.environ:  # the worker's own, in which lookups are noted
            return resolve_name, ("os:environ",)
        copied = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
        if type(value) is _CACHED and value.__module__ in copied:  # it would go by name
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def pickled(value: object, copied: Collection[str] = ()) -> bytes:
    """Code of the script and of the `copied` modules goes whole, without what it has cached."""
    with _CLOUDPICKLE_REGISTRY:
        names = (sys.modules.keys() & copied) - cloudpickle.list_registry_pickle_by_value()
        modules = [sys.modules[name] for name in names]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            data = io.BytesIO()
            _Pickler(data).dump(value)
            return data.getvalue()
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
