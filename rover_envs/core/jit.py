"""How rules and kernels are compiled, cached and called."""

import sys
import warnings
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import Any, TypeAlias, TypeVar

import numba
import numpy as np

from rover_envs.core import code_cache, numba_support
from rover_envs.core.fingerprint import OWN_PACKAGES, fingerprint
from rover_envs.core.packed import Packed

Index: TypeAlias = Any  # an integer of any width. An unsigned one spares the test for a negative.
Function = TypeVar("Function", bound=Callable[..., object])

# These emit LLVM, so a kernel depends on them without naming them. Read while they are as imported.
_BACK_END_FILES = "numba_internals numba_support packed bitset simd/lanes simd/lowering"
_BACK_END = [
    (Path(__file__).parent / f"{name}.py").read_bytes() for name in _BACK_END_FILES.split()
]


def jit(function: Function) -> Function:
    """Let kernels call `function`, inlined. It may not allocate.

    Args:
        function: Code that numba can compile.

    Returns:
        The same function, which from Python stays a plain one.
    """
    declare_helper(function)
    return function


def declare_helper(function: object, supervise: Callable[..., object] | None = None) -> None:
    """As `jit`. A user's function may be compiled through `supervise(function, compile_it)`."""
    _compiler.declare_helper(function, supervise)


def _environment() -> tuple[object, ...]:
    """What machine code depends on, beside its source."""
    config: Any = numba.config
    versions = numba.__version__, sys.implementation.cache_tag
    return *versions, numba_support.processor(), config.BOUNDSCHECK, repr(config.OPT)


@cache
def _back_end_digest() -> str:
    without_docstrings = [compile(source, "", "exec", optimize=2) for source in _BACK_END]
    return fingerprint(without_docstrings)


def _spelt_out(kind: Any) -> object:
    """A numba type, with the field names that its own name leaves out."""
    if hasattr(kind, "types"):
        return str(kind), getattr(kind, "fields", ()), list(map(_spelt_out, kind.types))
    return str(kind)


def _kind(value: Any) -> object:
    """Two values of one kind have the same numba type, which takes far longer to find."""
    if isinstance(value, np.ndarray):
        return type(value), value.dtype, value.ndim, value.flags.num
    if isinstance(value, tuple):
        return type(value), *map(_kind, value)
    if isinstance(value, Packed):
        return value.numba_type
    return type(value) if type(value) in (int, float, bool) else numba.typeof(value)


class Kernel:
    """A compiled entry point, called through `run`, that releases the GIL and may not allocate.

    It checks no bounds. Keep kernels at module level, because they do not pickle. It is cached on
    disk under a digest of all the code and values that `function` reaches.

    A kernel that you make is compiled for each set of argument types that it is called with. Only
    those that this package makes are spared that check, since it always passes the same types.

    Args:
        function: What to compile. It may call functions marked `jit`.
        variant: Tells apart the kernels made from one function. Within a variant, a new build
            replaces the old on disk.
        short_loops: Its loops make only a few turns, so unrolling or vectorising them would cost
            more than it saves, in compiling and in running.

    Attributes:
        run: Calls the compiled function with its arguments. The first call compiles or loads it.
    """

    def __init__(
        self, function: Callable[..., object], variant: str = "", short_loops: bool = False
    ) -> None:
        self._function: Any = function
        self._variant = variant
        self._short_loops = short_loops
        maker = sys._getframe(1).f_globals.get("__name__")
        self._is_trusted = str(maker).partition(".")[0] in OWN_PACKAGES
        self._builds: dict[object, Any] = {}
        self.run: Callable[..., Any] = self._check_and_run
        if numba_support.compiler_is_off():
            self.run = np.errstate(all="ignore")(function)

    def _check_and_run(self, *args: Any) -> Any:
        kinds = _kind(args)
        if kinds not in self._builds:
            with numba_support.COMPILER_LOCK:  # threads that arrive together compile once
                if kinds not in self._builds:
                    self._builds[kinds] = self._build(tuple(map(numba.typeof, args)))
            if self._is_trusted:
                self.run = self._builds[kinds].entry_point
        return self._builds[kinds].entry_point(*args)

    def _build(self, signature: numba_support.Signature) -> Any:
        source = self._function
        if _compiler is numba_support:  # numba's own cache would miss an edit of a helper
            return _compiler.compile_kernel(source, signature, self._short_loops)
        identity = (
            source.__module__,
            self._variant,
            self._short_loops,
            list(map(_spelt_out, signature)),
            _environment(),
        )
        name = f"{source.__name__.strip('<>')}-{fingerprint(identity)[:16]}"
        build = fingerprint((identity, source, _back_end_digest()))[:24]
        if stored := code_cache.load(name, build):
            return _compiler.deserialise(stored)
        # Symbols are named after the function, and those of two builds must not clash.
        renamed = FunctionType(source.__code__, source.__globals__, closure=source.__closure__)
        renamed.__qualname__ = f"kernel_{build}"
        compiled = _compiler.compile_kernel(renamed, signature, self._short_loops)
        if data := _compiler.serialise(compiled):
            code_cache.save(name, build, data)
        return compiled


def _check_compiler() -> None:
    """Compile a kernel that reaches one helper through another, or load it from the cache."""
    inner = jit(lambda number: number + 1)
    outer = jit(lambda number: 2 * inner(number))

    def trial(number: int) -> int:
        return outer(number) + 1

    if Kernel(trial, short_loops=True).run(2) != 7:
        raise ArithmeticError("a trial kernel gave a wrong result")


# Helpers are declared to one compiler as their modules load, so the choice cannot wait.
try:
    _compiler = import_module("rover_envs.core.numba_internals")
    _check_compiler()
except Exception as error:  # whatever another numba raises
    _compiler = numba_support
    warnings.warn(
        f"numba {numba.__version__} is not as this package assumes ({error!r}), "
        "so kernels are compiled the ordinary way: slowly, and again in each process",
        stacklevel=1,
    )
