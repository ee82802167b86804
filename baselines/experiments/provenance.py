"""What made a result: the versions in use, and the record that stands beside its files."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import rover_envs
from baselines.storage import Json, replacing
from rover_envs.toolkit import OWN_PACKAGES

_LIBRARIES = ("numba", "numpy")


def _sources(package: str) -> list[Path]:
    """Only what can be imported, so not an editor's `.#motion.py`."""
    spec = find_spec(package)
    assert spec and spec.origin
    paths = Path(spec.origin).parent.rglob("*.py")
    return sorted(path for path in paths if path.stem.isidentifier() and path.is_file())


def _source_digest(package: str) -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, _sources(package)))).hexdigest()[:12]


_AS_IMPORTED = {f"{package} source": _source_digest(package) for package in OWN_PACKAGES}


def versions() -> dict[str, str]:
    """The versions in use, by name, with digests that tell apart two checkouts of one version."""
    libraries = {name: import_module(name).__version__ for name in _LIBRARIES}
    return {"rover-envs": rover_envs.__version__, **libraries, **_AS_IMPORTED}


class Record:
    """A JSON file that says what made the files beside it, so that no other run replaces them.

    Args:
        path: The JSON file.
        files: The names of the files that it speaks for.
        made_from: JSON data. A run in which any of this differs is another run.
    """

    def __init__(self, path: Path, files: Iterable[str], made_from: Mapping[str, Json]) -> None:
        self.path = path
        self._files = list(files)
        self._made_from = {"format_version": 1, **made_from}

    def obstacle(self) -> str:
        """Why this run may not write its files, or "" if it may."""
        if not any(self.path.with_name(name).exists() for name in (self.path.name, *self._files)):
            return ""
        if not (earlier := self._earlier()):
            return f"{self.path} is missing or damaged, so the files beside it may be another run's"
        changed = [key for key, value in self._made_from.items() if earlier.get(key) != value]
        return f"{self.path} records a run with other {', '.join(changed)}" if changed else ""

    def refuse_to_overwrite(self) -> None:
        """Raise if another run's files are in the way."""
        if obstacle := self.obstacle():
            raise FileExistsError(f"{obstacle}. Choose another --out, or pass --overwrite.")

    def write(self, **notes: Json) -> None:
        """Call this just before writing the files: an earlier run's must not stand beside it."""
        for name in (*self._files, *self._earlier().get("files", ())):
            (self.path.parent / Path(name).name).unlink(missing_ok=True)
        with replacing(self.path) as file:
            file.write(json.dumps(self._made_from | notes, indent=1).encode())

    def _earlier(self) -> dict[str, Json]:
        try:
            record = dict(json.loads(self.path.read_bytes()))
        except (OSError, TypeError, ValueError):
            return {}
        return record if "format_version" in record else {}
