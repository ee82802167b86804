"""A faster way to compile, on numba's private behaviour. `jit.py` uses it only if it works.

Left to itself, numba optimises each function and makes machine code of it, and does so again inside
each of its callers. Here a helper is only translated to LLVM. Its kernel links all its helpers, and
is optimised once.
"""

import gc
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

from numba import types
from numba.core import codegen, compiler, serialize, typed_passes, untyped_passes
from numba.core.registry import cpu_target
from numba.core.typing import fold_arguments, templates
from numba.extending import lower_builtin

from rover_envs.core.fingerprint import OWN_PACKAGES
from rover_envs.core.numba_support import Signature, able_to_print

Compiled: TypeAlias = Any  # a `compiler.CompileResult`

# These fuse whole-array expressions, release references, and annotate the source for display.
_NOT_NEEDED = typed_passes.NopythonRewrites, typed_passes.IRLegalization, typed_passes.AnnotateTypes
# These serve inner functions, `with` and literals, which only a user's code may have.
_NOT_NEEDED_BY_OURS = (
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.InlineOverloads,
)
_FOR_SHORT_LOOPS = {"opt": 2, "loop_vectorize": False}
# Cleared after each kernel, so that the next one sees globals that have changed since.
_helpers: dict[tuple[Any, Signature], Compiled] = {}


class _KernelLibrary(codegen.JITCodeLibrary):
    tuning: dict[str, Any]

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        # numba makes two rounds. The first only helps it to count references.
        passes, builder = self._codegen._module_pass_manager(**self.tuning)
        passes.run(self._final_module, builder)

    def add_linking_library(self, library: Any) -> None:
        unlinked = library._linking_libraries if isinstance(library, _HelperLibrary) else []
        for each in (library, *unlinked):
            if each not in self._linking_libraries:
                super().add_linking_library(each)


class _HelperLibrary(_KernelLibrary):
    def finalize(self) -> None:
        self._finalized = True


class _Pipeline(compiler.Compiler):
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        is_ours = self.state.func_id.modname.partition(".")[0] in OWN_PACKAGES
        skipped = _NOT_NEEDED + _NOT_NEEDED_BY_OURS * is_ours
        pipeline.passes = [each for each in pipeline.passes if each[0] not in skipped]
        pipeline._ENFORCING = False  # it would analyse the whole function again after each pass
        pipeline.finalize()
        return [pipeline]


def _translate(
    function: Any, signature: Signature, library_type: Any, checked: bool, **tuning: Any
) -> Compiled:
    is_helper = library_type is _HelperLibrary
    flags: Any = compiler.Flags()
    flags.nrt = False  # so compiled code may not allocate, and counts no references
    flags.error_model = "numpy"
    flags.enable_ssa = flags.no_cfunc_wrapper = True
    flags.no_compile = flags.no_cpython_wrapper = flags.forceinline = is_helper
    flags.release_gil = not is_helper
    flags.boundscheck = checked
    target = cpu_target.target_context
    library = library_type(target.codegen(), function.__name__)
    library.tuning = tuning
    library.enable_object_caching()
    typing = cpu_target.typing_context
    pipeline = _Pipeline(typing, target, library, signature, None, flags, {})
    return pipeline.compile_extra(able_to_print(function))


def declare_helper(function: Any, supervise: Callable[..., Compiled] | None = None) -> None:
    """Let kernels call `function`.

    A user's is compiled with its indices checked, through `supervise(function, compile_it)`.
    """

    class Template(templates.AbstractTemplate):
        key = function

        def generic(self, args: Any, keywords: Any) -> Any:
            parameters = inspect.signature(function)
            signature = fold_arguments(
                parameters,
                args,
                keywords,
                normal_handler=lambda index, parameter, kind: types.unliteral(kind),
                default_handler=lambda index, parameter, default: types.Omitted(default),
                stararg_handler=lambda index, parameter, kinds: types.StarArgTuple(kinds),
            )
            if (function, signature) not in _helpers:
                build = partial(_translate, function, signature, _HelperLibrary, bool(supervise))
                _helpers[function, signature] = supervise(function, build) if supervise else build()
            return _helpers[function, signature].signature.replace(pysig=parameters)

    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        helper = _helpers[function, signature.args]
        context.add_linking_libs([helper.library])
        return context.call_internal(builder, helper.fndesc, signature, args)

    templates.infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(call)


def compile_kernel(function: Any, signature: Signature, short_loops: bool) -> Compiled:
    """Machine code whose `entry_point` releases the GIL, and checks no types."""
    tuning = _FOR_SHORT_LOOPS if short_loops else {}
    try:
        with _without_collecting(), _remembering_calls():
            return _translate(function, signature, _KernelLibrary, False, **tuning)
    finally:
        _helpers.clear()


@contextmanager
def _without_collecting() -> Iterator[None]:
    """The compiler's millions of objects would be scanned over and over."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # marks them old, so that no scan follows at once
            gc.freeze()
            gc.unfreeze()
        if collecting:
            gc.enable()


@contextmanager
def _remembering_calls() -> Iterator[None]:
    """numba searches all overloads of an operator at each use, in each round of inference.

    No other thread compiles meanwhile, because of the lock.
    """
    owner: Any = types.BaseFunction
    search = owner.get_call_type
    found = {}

    def remembered(callee: Any, context: Any, args: Any, keywords: Any) -> Any:
        key = id(callee), id(context), tuple(args), tuple(dict(keywords).items())
        if key not in found:
            found[key] = search(callee, context, args, keywords), callee  # so its id is not reused
        return found[key][0]

    owner.get_call_type = remembered
    try:
        yield
    finally:
        owner.get_call_type = search


def serialise(compiled: Compiled) -> bytes:
    """Empty if the code needs this process: for a large global array, or numba's runtime."""
    library = compiled.library
    needs_runtime = any(each.name.startswith("NRT_") for each in library._final_module.functions)
    if needs_runtime or library.has_dynamic_globals:
        return b""
    return serialize.dumps(compiled._reduce())


def deserialise(data: bytes) -> Compiled:
    """Unlike numba's own cache, this does not load the compiler, which takes 0.3 seconds."""
    return compiler.CompileResult._rebuild(cpu_target.target_context, *serialize.loads(data))
