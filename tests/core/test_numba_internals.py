"""What we assume of numba's private behaviour. If this fails, mend numba_internals.py."""

import gc
import pickle
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest
from numba.core import codegen, compiler

from rover_envs.core import numba_internals
from rover_envs.core.jit import Kernel, jit
from rover_envs.core.numba_support import COMPILER_LOCK
from rover_envs.core.packed import pack
from rover_envs.toolkit import seed_streams, uniform
from tests.processes import printed, start

ROOT = Path(__file__).parents[2]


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
    with COMPILER_LOCK:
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
    with COMPILER_LOCK:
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


def total(values, scale):
    result = 0.0
    for value in values.flat:
        result += value * scale
    return result


def test_a_users_kernel_reads_each_argument_as_what_it_is():
    run, values = Kernel(total).run, np.arange(6, dtype=np.float32)
    for given in (values, values.astype(np.int32), values.reshape(2, 3), values[::2], values):
        assert (run(given, 2), run(given, 0.5)) == (2 * given.sum(), given.sum() / 2)

    def first(state):
        return state.cube.flat[0]

    run = Kernel(first).run
    for wrap in (pack, lambda state: state):
        for number in (np.float32(1.5), np.int32(3)):
            assert run(wrap(Inner(True, np.full(2, number)))) == number


def test_a_users_kernel_round_a_function_of_the_package_checks_its_arguments():
    run, streams = Kernel(uniform).run, seed_streams(0, 1)
    expected = run(streams[0].copy())
    assert run(streams.repeat(2)[::2]) == expected
    with pytest.raises(numba.TypingError):
        run(streams[0].astype(float))


def test_a_users_kernel_never_writes_to_a_read_only_array():
    def clear(values):
        values[0] = 0

    run, values = Kernel(clear).run, np.ones(2)
    run(np.ones(2))
    values.flags.writeable = False
    with pytest.raises(numba.TypingError, match="readonly"):
        run(values)


PRINTING = """
import faulthandler
import numpy as np
from rover_envs import TeamRule, make_env
from rover_envs.toolkit import Kernel, jit
faulthandler.dump_traceback_later(300, exit=True)  # a hang fails the test

@jit
def show(row):
    print("row", row, row[0])

def show_rows(table):
    print(table[0])
    show(table[1])

def rule(attendance, value, terms):
    print("size", attendance.size, attendance.types)
    return 1.0, value, True

Kernel(show_rows).run(np.arange(4).reshape(2, 2))
sizes = {"n_rovers": 2, "n_pois": 1, "observation_radius": 99}
env = make_env("rover_classic_v0", team_rule=TeamRule(rule), **sizes)
env.reset(seed=0)
env.step(dict.fromkeys(env.agents, (0, 0)))
"""


def test_compiled_code_prints_numbers_and_arrays_in_a_second_process_too():
    for _ in range(2):
        lines = printed(start(ROOT, PRINTING)).decode().splitlines()
        assert lines[:3] == ["[0 1]", "row [2 3] 2", "size 2 [0 0]"]


# Neither change matters to numba's ordinary way of compiling.
OTHER_NUMBAS = {
    "a pass is gone": "import numba.core.typed_passes as passes; del passes.AnnotateTypes",
    "a method is gone": "import numba.core.compiler as c; del c.CompileResult._reduce",
}
WARNED = """
import warnings
with warnings.catch_warnings(record=True) as caught:
    from rover_envs.toolkit import Kernel, jit
print(any("the ordinary way" in str(each.message) for each in caught))
"""
ADDING = """
add = jit(lambda x, step=2: x + step)
print(Kernel(lambda x: add(x) * add(x, step=3)).run(1))
"""
PLAYING = """
from rover_envs import TeamRule, evaluate
rule = TeamRule(lambda attendance, value, terms: (1.0, value / attendance.distances[0], True))
for env_id, settings in [
    ("rover_classic_v0", {"team_rule": rule, "reward_mode": "dpp"}),
    ("rover_moving_v0", {}),
    ("predator_prey_v0", {}),
]:
    print({name: each.tolist() for name, each in evaluate(env_id, None, 3, **settings).items()})
"""


@pytest.mark.parametrize("change", OTHER_NUMBAS)
def test_another_numba_compiles_the_ordinary_way(change, tmp_path):
    process = start(ROOT, OTHER_NUMBAS[change] + WARNED + ADDING, NUMBA_CACHE_DIR=str(tmp_path))
    assert printed(process).split() == [b"True", b"12"]


@pytest.mark.slow
def test_the_ordinary_way_plays_the_same_episodes():
    usual, ordinary = (
        printed(start(ROOT, change + WARNED + PLAYING)).split(maxsplit=1)
        for change in ("", OTHER_NUMBAS["a pass is gone"])
    )
    assert (usual[0], ordinary) == (b"False", [b"True", usual[1]])
