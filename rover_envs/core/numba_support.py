"""What any way of compiling needs of numba, and the ordinary way, which takes no shortcuts."""

from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import caching, errors
from numba.core import cgutils as cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate as AttributeTemplate
from numba.extending import overload
from numba.np.numpy_support import as_dtype as as_dtype

Signature = tuple[numba.types.Type, ...]
CompileError = errors.NumbaError
COMPILER_LOCK = global_compiler_lock  # hold it to compile, serialise or deserialise
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}  # so nothing may allocate


def declare_helper(function: Any, supervise: object = None) -> None:
    """Let kernels call `function`. One that is to be supervised has its indices checked."""
    options: Any = _OPTIONS | {"forceinline": True, "boundscheck": bool(supervise)}
    overload(function, jit_options=options, strict=False)(lambda *_, **__: able_to_print(function))


def compile_kernel(function: Any, signature: Signature, short_loops: bool) -> Any:
    """Machine code whose `entry_point` releases the GIL, and checks no types."""
    dispatcher = numba.njit(signature, nogil=True, **_OPTIONS)(able_to_print(function))
    return dispatcher.overloads[signature]


@numba.njit(_nrt=True)  # type: ignore[call-overload]
def _print(*values: object) -> None:
    print(*values)


def able_to_print(function: FunctionType) -> FunctionType:
    """A copy that leaves printing to a function with numba's runtime, which kernels lack."""
    scope = {"print": _print} | function.__globals__
    copy = FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
    copy.__qualname__ = function.__qualname__
    return copy


def processor() -> tuple[str, str, str]:
    """The platform, processor and features that the code is for."""
    return cpu_target.target_context.codegen().magic_tuple()


def compiler_is_off() -> bool:
    return bool(numba.config.DISABLE_JIT)  # type: ignore[attr-defined]


def cache_folder() -> Path | None:
    """Where numba would cache this package's code, if it can write anywhere."""
    try:
        return Path(caching.FunctionCache(cache_folder).cache_path)
    except RuntimeError:
        return None


def python_function(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function inside one that `numba.njit` has wrapped; any other as it is."""
    return getattr(function, "py_func", function)
