"""Which release of this project, and of its libraries, made a result."""

import hashlib
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import rover_envs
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
