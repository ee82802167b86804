"""Which code made a result."""

from functools import cache
from importlib import import_module

import rover_envs
from rover_envs.core.jit import source_digest

_LIBRARIES = ("numba", "numpy")
_PACKAGES = ("rover_envs", "predator_prey_env", "baselines")


@cache
def versions() -> dict[str, str]:
    """The digests tell apart two checkouts that carry the same version number."""
    libraries = {name: import_module(name).__version__ for name in _LIBRARIES}
    digests = {f"{name} source": source_digest(name)[:12] for name in _PACKAGES}
    return {"rover-envs": rover_envs.__version__, **libraries, **digests}
