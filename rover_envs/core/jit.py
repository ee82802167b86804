"""How rules and kernels are compiled, cached and called."""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeAlias, TypeVar

import numba
import numpy as np

from rover_envs.core import code_cache, numba_internals
from rover_envs.core.fingerprint import fingerprint

Index: TypeAlias = Any  # an integer of any width. An unsigned one spares the test for a negative.
Function = TypeVar("Function", bound=Callable[..., object])

# These emit LLVM, so a kernel depends on them without naming them. Read while they are as imported.
_BACK_END_FILES = "numba_internals.py packed.py bitset.py simd/lanes.py simd/lowering.py"
_BACK_END = [(Path(__file__).parent / name).read_bytes() for name in _BACK_END_FILES.split()]


def jit(function: Function) -> Function:
    """Let kernels call `function`, inlined. It may not allocate.

    Args:
        function: Code that numba can compile.

    Returns:
        The same function, which from Python stays a plain one.
    """
    numba_internals.declare_helper(function)
    return function


@cache
def _back_end_digest() -> str:
    without_docstrings = [compile(source, "", "exec", optimize=2) for source in _BACK_END]
    return fingerprint(without_docstrings)


def _spelt_out(kind: Any) -> object:
    """A numba type, with the field names that its own name leaves out."""
    if hasattr(kind, "types"):
        return str(kind), getattr(kind, "fields", ()), list(map(_spelt_out, kind.types))
    return str(kind)


class Kernel:
    """A compiled entry point, called through `run`, that releases the GIL and may not allocate.

    The first call fixes the argument types and later calls are not checked against them: that
    check would cost more than stepping a small world. Always pass the same types, and arrays that
    are C-contiguous and writable. Keep kernels at module level, because they do not pickle.

    It is cached on disk under a digest of all the code and values that `function` reaches.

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
        self._variant, self._short_loops = variant, short_loops
        self.run: Callable[..., Any] = self._compile_and_run

    def _compile_and_run(self, *args: Any) -> Any:
        with numba_internals.COMPILER_LOCK:  # threads that arrive together compile once
            if self.run == self._compile_and_run:
                self.run = self._compile(tuple(map(numba.typeof, args)))
        return self.run(*args)

    def _compile(self, signature: numba_internals.Signature) -> Callable[..., Any]:
        source = self._function
        if numba_internals.compiler_is_off():
            return np.errstate(all="ignore")(source)
        environment = numba_internals.environment(), sys.implementation.cache_tag
        identity = (
            source.__module__,
            self._variant,
            self._short_loops,
            list(map(_spelt_out, signature)),
            environment,
        )
        name = f"{source.__name__.strip('<>')}-{fingerprint(identity)[:16]}"
        build = fingerprint((identity, source, _back_end_digest()))[:24]
        if stored := code_cache.load(name, build):
            self._compiled = numba_internals.deserialise(stored)
        else:
            # Symbols are named after the function, and those of two builds must not clash.
            renamed = FunctionType(source.__code__, source.__globals__, closure=source.__closure__)
            renamed.__qualname__ = f"kernel_{build}"
            self._compiled = numba_internals.compile_kernel(renamed, signature, self._short_loops)
            if data := numba_internals.serialise(self._compiled):
                code_cache.save(name, build, data)
        return self._compiled.entry_point
