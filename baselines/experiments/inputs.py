"""What a run can read besides its code and its cell, and a digest of each such input."""

import hashlib
import os
import sys
from collections.abc import Mapping
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from rover_envs.toolkit import fingerprint, is_users_own

Reads = dict[str, str]
"""A digest for each input, whose name is such as "file data.csv" or "variable SCALE"."""
THREAD_LIMITS = [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")]
"""A worker has its own values of these variables."""


class Inputs:
    """The inputs as they are now. Each is looked at once.

    Args:
        ids: A digest of each id that the user has registered.
    """

    def __init__(self, ids: Mapping[str, str]) -> None:
        self._ids = ids
        self._arguments = list(sys.argv)
        self._variables = {k: v for k, v in os.environ.items() if k not in THREAD_LIMITS}
        self._digests: Reads = {}
        self._stamps: dict[str, object] = {}

    def changed(self, reads: Reads) -> list[str]:
        """The inputs that are not, or cannot be shown to be, as a run found them."""
        return [name for name, digest in reads.items() if self.digest(name) != digest]

    def edited(self) -> set[str]:
        """The files and folders that have been written to since they were looked at."""
        return {name for name, stamp in self._stamps.items() if _stamp(name) != stamp}

    def digest(self, name: str) -> str:
        """Stands for the input's value, which may be large or secret."""
        if name not in self._digests:
            if name.startswith(("file ", "folder ")):
                self._stamps[name] = _stamp(name)
            try:
                value = self._value(*name.partition(" ")[::2])
            except (OSError, SyntaxError, ValueError) as error:
                value = type(error).__name__
            self._digests[name] = fingerprint(value)[:16]
        return self._digests[name]

    def _value(self, kind: str, name: str) -> object:
        match kind:
            case "file" if Path(name).is_file():
                with open(name, "rb") as file:
                    return hashlib.file_digest(file, "sha256").digest()
            case "file" | "path":
                return Path(name).is_file(), Path(name).is_dir()
            case "folder":
                return sorted(os.listdir(name))
            case "variable":
                return self._variables.get(name)
            case "environment":
                return sorted(self._variables.items())
            case "sys.argv":
                return self._arguments
            case "id":
                return self._ids.get(name)
            case "module":
                return _module(name)
        return None


def _stamp(name: str) -> object:
    try:
        status = os.stat(name.partition(" ")[2])
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


def _module(name: str) -> object:
    """What importing this name would give, found without running any of it."""
    package, *inner = name.split(".")
    if not is_users_own(package):
        return sorted(map(metadata.version, metadata.packages_distributions().get(package, ())))
    spec = find_spec(package)
    for part in inner:
        folders = spec and spec.submodule_search_locations
        spec = PathFinder.find_spec(part, list(folders or ()))
    if not spec or not spec.origin:
        return spec is None
    content = Path(spec.origin).read_bytes()
    if not spec.origin.endswith(".py"):
        return content
    # A module that knows where it is may read other files than its copy in another folder.
    place = spec.origin if b"__file__" in content else None
    return place, compile(content, name, "exec", dont_inherit=True)
