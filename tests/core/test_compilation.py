"""The cache of kernels, each case in a fresh process."""

from pathlib import Path

import pytest

from rover_envs.core import code_cache
from tests.processes import printed, start

ROOT = Path(__file__).parents[2]
MAIN = """
from rover_envs.core import jit, numba_internals
compiles, compile_kernel = [], numba_internals.compile_kernel
numba_internals.compile_kernel = lambda *args: compiles.append(1) or compile_kernel(*args)
from toy.kernel import KERNEL
print(KERNEL.run(1), len(compiles))
"""
RULE = "from rover_envs.toolkit import jit\n{}\n@jit\ndef rule(x):\n    {}\n    return x + STEP\n"
KERNEL = """
from rover_envs.toolkit import Kernel
from toy.rule import rule
def kernel(x): return rule(x)
KERNEL = Kernel(kernel)
"""


@pytest.fixture
def toy(tmp_path):
    package = tmp_path / "toy"
    package.mkdir()
    (package / "kernel.py").write_text(KERNEL)
    (package / "rule.py").write_text(RULE.format("STEP = 1", ""))
    return package


def result_and_compiles(toy, prelude="", **variables):
    variables |= {"PYTHONPATH": str(ROOT), "NUMBA_CACHE_DIR": str(toy.parent / "cache")}
    process = start(toy.parent, prelude + MAIN, PYTHONDONTWRITEBYTECODE="1", **variables)
    return list(map(int, printed(process).split()))


def cached(toy):
    return [
        path
        for path in (toy.parent / "cache").rglob("*")
        if path.is_file() and "trial" not in path.name
    ]


def test_only_an_edit_to_what_it_reaches_compiles_again_and_leaves_no_stale_file(toy):
    assert result_and_compiles(toy) == [2, 1]
    (toy / "rule.py").write_text(RULE.format("# Note\nUNUSED = 3\nSTEP = 1", '"""Adds."""'))
    assert result_and_compiles(toy) == [2, 0]
    (toy / "rule.py").write_text(RULE.format("STEP = 10", ""))
    assert result_and_compiles(toy) == [11, 1]
    assert len(cached(toy)) == 1
    assert result_and_compiles(toy, NUMBA_BOUNDSCHECK="1") == [11, 1]


@pytest.mark.thorough
def test_a_damaged_file_only_costs_a_compile(toy):
    result_and_compiles(toy)
    (path,) = cached(toy)
    for damage in (b"", path.read_bytes()[:-9]):
        path.write_bytes(damage)
        assert result_and_compiles(toy) == [2, 1]
    assert result_and_compiles(toy) == [2, 0]


@pytest.mark.thorough
def test_so_does_a_disk_with_no_room(toy):
    pytest.importorskip("resource")
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert result_and_compiles(toy, no_room) == [2, 1]
    assert cached(toy) == []


def test_the_files_used_longest_ago_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr(code_cache, "_folder", lambda: tmp_path)
    monkeypatch.setattr(code_cache, "MAX_FILES", 3)
    for age, name in enumerate("abc"):
        code_cache.save(name, "build", name.encode())
        code_cache.os.utime(next(tmp_path.glob(f"{name}-*")), (age, age))
    code_cache.load("a", "build")
    code_cache.save("d", "build", b"d")
    assert [code_cache.load(name, "build") for name in "abcd"] == [b"a", b"", b"c", b"d"]
