"""Takes a user's code to workers as it is loaded here, whatever its files say by now."""

import io
import pickle
import pkgutil
import re
import sys
import threading
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Generic, TypeVar

import cloudpickle

from rover_envs.toolkit import OWN_PACKAGES, Reach

Cargo = TypeVar("Cargo")
_REFERENCE = re.compile(r"([^\W\d]\w*(?:\.\w+)*):(\w*)(?:\.\w+)*")
_CACHED: type[Any] = type(cache(len))
_CLOUDPICKLE_REGISTRY = threading.Lock()
_unpacked: dict[str, object] = {}  # in a worker: the latest cargo, by its digest


def users_code(value: object) -> Reach:
    """All that `value` reaches outside this project, also through "module:name" strings.

    This project's own code counts by its sources instead: its caches fill as it runs.
    """
    named: dict[str, object] = {}
    while True:
        reach = Reach((value, sorted(named.items())), by_name=OWN_PACKAGES)
        # A bare "module:" is the start of a name that the code goes on to build.
        whole = "reward_mode" in reach.texts
        more = [text for text in reach.texts - named.keys() if _names_code(text, whole)]
        if not more:
            return reach
        named |= {text: pkgutil.resolve_name(text) for text in more}


def _names_code(text: str, whole_modules: bool) -> bool:
    """Tell "rewards:shaped" from a label with a colon in it, without importing anything."""
    match = _REFERENCE.fullmatch(text)
    if not match or not (match[2] or whole_modules):
        return False
    module, name = match.groups()
    if module in sys.modules:
        return not name or hasattr(sys.modules[module], name)
    package, *inner = module.split(".")
    spec = (
        getattr(sys.modules[package], "__spec__", None)
        if package in sys.modules
        else find_spec(package)
    )
    for part in inner:
        folders = list(spec.submodule_search_locations or ()) if spec else []
        spec = PathFinder.find_spec(part, folders)
    source = Path(spec.origin).read_bytes() if spec and spec.origin and spec.has_location else b""
    return re.search(rb"\b%b\b|import \*|__getattr__" % name.encode(), source) is not None


class Mismatch(Exception):
    """A worker cannot get the code that is loaded in the calling process."""


class Shipment(Generic[Cargo]):
    """Carries functions and values, and lets a worker have them only if their fingerprint holds.

    A worker first imports the user's modules. If they differ from those loaded here, as after an
    edit or an assignment to a global, it takes copies of the loaded ones.

    Args:
        cargo: What to carry.
    """

    def __init__(self, cargo: Cargo) -> None:
        reach = users_code(cargo)
        self.digest, self._expected = reach.digest, reach.readable_digest
        self._cargo, self._modules = [cargo], reach.modules

    def __getstate__(self) -> dict[str, object]:
        kept = {"digest": self.digest, "_expected": self._expected, "_pickles": self._pickles}
        return kept | {"_cargo": []}

    def open(self) -> Cargo:
        """The cargo. Raises `Mismatch` in a worker that cannot have it."""
        if self._cargo:
            return self._cargo[0]
        if self.digest not in _unpacked:
            _unpacked.clear()
            _unpacked[self.digest] = self._unpack()
        return _unpacked[self.digest]  # type: ignore[return-value]

    def _unpack(self) -> object:
        cause = "it does not pickle"
        for data in self._pickles:
            try:
                cargo = pickle.loads(data)
                if users_code(cargo).readable_digest == self._expected:
                    return cargo
                cause = "a module that it imports differs there"
            except Exception as error:  # unpickling runs the user's imports
                cause = repr(error)
        raise Mismatch(cause)

    @cached_property
    def _pickles(self) -> list[bytes]:
        pickles = []
        for copied in (set(), self._modules):
            with suppress(Exception):  # whatever the user's objects raise
                pickles.append(_pickled(self._cargo[0], copied))
        return list(dict.fromkeys(pickles))


def _cached(function: Any, parameters: dict[str, Any]) -> object:
    return lru_cache(**parameters)(function)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A cached function would go by name, which a worker cannot find in a script."""
        if type(value) is _CACHED and value.__module__ == "__main__":
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _pickled(cargo: object, copied: set[str]) -> bytes:
    with _CLOUDPICKLE_REGISTRY:
        names = (copied & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value()
        modules = [sys.modules[name] for name in names]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            data = io.BytesIO()
            _Pickler(data).dump(cargo)
            return data.getvalue()
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
