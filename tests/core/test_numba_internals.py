"""What we assume of numba's private behaviour. If this fails, mend numba_internals.py."""

import gc
import pickle
from typing import NamedTuple

import numba
import numpy as np
import pytest
from numba.core import codegen, compiler

from rover_envs.core import numba_internals
from rover_envs.core.jit import Kernel, jit
from rover_envs.core.packed import pack


@jit
def inner(x, step=2):
    if x < 0:
        raise ValueError("below zero")
    return x + step


@jit
def outer(x):
    return inner(x) * inner(x, step=3)


def kernel(x):
    return outer(x) + min(x, 0)


def compiled(function, *args):
    with numba_internals.COMPILER_LOCK:
        return numba_internals.compile_kernel(function, tuple(map(numba.typeof, args)), False)


def test_what_we_override_is_still_there():
    for name in (
        "_optimize_functions",
        "_optimize_final_module",
        "add_linking_library",
        "finalize",
    ):
        assert callable(getattr(codegen.JITCodeLibrary, name))
    assert "define_pipelines" in vars(compiler.Compiler)


def test_helpers_are_inlined_and_only_their_kernel_becomes_machine_code(monkeypatch):
    finished, finish = [], numba_internals._KernelLibrary._finalize_final_module
    monkeypatch.setattr(
        numba_internals._KernelLibrary,
        "_finalize_final_module",
        lambda self: finished.append(self.name) or finish(self),
    )
    search = numba.types.BaseFunction.get_call_type
    result = compiled(kernel, 1)
    assert numba.types.BaseFunction.get_call_type is search
    assert finished == ["kernel"] and gc.isenabled()
    names = [function.name for function in result.library.get_defined_functions()]
    assert not any("inner" in name or "outer" in name for name in names)
    assert result.entry_point(1) == 12
    with pytest.raises(ValueError, match="below zero"):
        result.entry_point(-1)


def test_machine_code_survives_serialising_unless_it_holds_an_address():
    table = np.arange(10**6.0)
    with numba_internals.COMPILER_LOCK:
        data = numba_internals.serialise(compiled(kernel, 1))
        assert numba_internals.deserialise(data).entry_point(2) == 20
        assert numba_internals.serialise(compiled(lambda index: table[index], 1)) == b""


def test_compiled_code_may_not_allocate():
    with pytest.raises(Exception, match="NRT"):
        compiled(lambda size: np.zeros(size).sum(), 3)


class Inner(NamedTuple):
    flag: bool
    cube: np.ndarray


class Outer(NamedTuple):
    scale: np.float32
    inner: Inner
    count: int
    empty: np.ndarray


def test_a_packed_tuple_reads_as_the_tuple_does():
    def read(state):
        cube = state.inner.cube
        cube[1, -1, 2] = 99
        return cube[:, 1, 3].sum() * state.scale, state.inner.flag, state.count, state.empty.shape

    cube = np.arange(24, dtype=np.int16).reshape(2, 3, 4)
    state = Outer(np.float32(0.5), Inner(True, cube), -7, np.empty((3, 0)))
    assert Kernel(read).run(pack(state)) == ((7 + 19) / 2, True, -7, (3, 0))
    assert cube[1, 2, 2] == 99


def test_packing_refuses_what_a_kernel_could_not_write_to_and_an_address_is_never_copied():
    for array in (np.zeros((4, 4))[:, 0], np.broadcast_to(np.zeros(4), 4)):
        with pytest.raises(ValueError, match="contiguous, aligned and writable"):
            pack(Inner(True, array))
    with pytest.raises(TypeError, match="cannot be copied"):
        pickle.dumps(pack(Inner(True, np.zeros(1))))
