"""How rules and kernels are compiled, cached and called."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_name
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code may not allocate, which spares it all reference counting.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# Any kernel may have the code or the constants of these compiled into it.
_DOMAINS = ("rover_envs", "predator_prey_env")


def jit(function: Function) -> Function:
    """Let kernels call `function`, inlined. From Python it stays a plain function."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def jit_foreign(function: Any) -> Any:
    """Let kernels call a user's function, with its array indices checked."""
    plain = getattr(function, "py_func", function)
    return numba.njit(boundscheck=True, forceinline=True, **_OPTIONS)(plain)


@cache
def source_digest(package: str) -> str:
    folder = Path(import_module(package).__path__[0])
    sources = b"".join(path.read_bytes() for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(sources).hexdigest()


class Kernel:
    """A compiled entry point, called through `run`, that releases the GIL.

    The first call fixes the argument types and later calls are not checked against them: that
    check would cost more than stepping a small world. Always pass the same types, and arrays that
    are C-contiguous. Keep kernels at module level, because they do not pickle.

    `variant` tells apart kernels made from one function. Code from outside this distribution must
    set `cached=False`, since its edits would go unnoticed.
    """

    def __init__(self, function: Any, variant: str = "", cached: bool = True) -> None:
        self._function = function
        self._variant = variant
        self._cached = cached
        # Read now, while the files are still the ones that were imported.
        packages = (*_DOMAINS, function.__module__.partition(".")[0]) if cached else ()
        self._sources = [source_digest(package) for package in packages]
        self.run: Callable[..., Any] = self._compile_and_run

    def _compile_and_run(self, *args: Any) -> Any:
        self.run = self._compile(args)
        return self.run(*args)

    def _compile(self, args: tuple[Any, ...]) -> Callable[..., Any]:
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            return np.errstate(all="ignore")(self._function)
        signature = tuple(map(numba.typeof, args))
        dispatcher = numba.njit(nogil=True, **_OPTIONS)(self._named_for_cache(signature))
        if self._cached:
            with suppress(RuntimeError):  # raised when no cache folder is writable
                dispatcher.enable_caching()
        self._dispatcher = dispatcher  # owns the machine code
        return dispatcher.compile(signature)

    def _named_for_cache(self, signature: tuple[Any, ...]) -> FunctionType:
        """Copy the function under a name that covers everything its machine code depends on.

        numba names cache files after the function, and by itself notices neither edits to the
        files of its callees nor the bounds-check switch. One file per build also means that
        processes compiling at once cannot mix up their entries.
        """
        source = self._function
        build = (
            self._sources,
            [str(argument) for argument in signature],
            self._variant,
            numba.__version__,
            numba.config.BOUNDSCHECK,  # type: ignore[attr-defined]
            get_host_cpu_name(),
        )
        copy = FunctionType(source.__code__, source.__globals__, closure=source.__closure__)
        digest = hashlib.sha256(repr(build).encode()).hexdigest()[:16]
        copy.__qualname__ = f"{source.__name__}_{digest}"
        return copy
