"""Which release of this project, and of its libraries, made a result."""

import hashlib
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import rover_envs
from rover_envs.toolkit import LOADED_AT, OWN_PACKAGES

_LIBRARIES = ("numba", "numpy")


def _sources(package: str) -> list[Path]:
    """Only what can be imported, so not an editor's `.#motion.py`."""
    spec = find_spec(package)
    assert spec and spec.origin
    paths = Path(spec.origin).parent.rglob("*.py")
    return sorted(path for path in paths if path.stem.isidentifier() and path.is_file())


def _source_digests() -> dict[str, str]:
    texts = {name: b"".join(map(Path.read_bytes, _sources(name))) for name in OWN_PACKAGES}
    return {f"{name} source": hashlib.sha256(text).hexdigest()[:12] for name, text in texts.items()}


_AS_IMPORTED = _source_digests()
_EDITED_BEFORE_THAT = any(
    LOADED_AT < path.stat().st_mtime <= time.time()
    for package in OWN_PACKAGES
    for path in _sources(package)
)


def versions() -> dict[str, str]:
    """The versions in use, by name, with digests that tell apart two checkouts of one version."""
    libraries = {name: import_module(name).__version__ for name in _LIBRARIES}
    return {"rover-envs": rover_envs.__version__, **libraries, **_AS_IMPORTED}


def require_unedited() -> None:
    """Raise if this project's files have changed, so that no digest describes what is loaded."""
    if _EDITED_BEFORE_THAT or _source_digests() != _AS_IMPORTED:
        raise RuntimeError("the files of rover-envs were edited after their import: restart Python")
