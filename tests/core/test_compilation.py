"""The traps of numba's cache, each in a fresh process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MAIN = (
    "from toy.kernel import KERNEL; print(KERNEL.run(1), len(KERNEL._dispatcher.stats.cache_hits))"
)
RULE = "from rover_envs.core.jit import jit\n@jit\ndef rule(x): return x + {}\n"
KERNEL = """
from rover_envs.core.jit import Kernel
from toy.rule import rule
def kernel(x): return rule(x)
KERNEL = Kernel(kernel)
"""


@pytest.fixture
def toy(tmp_path):
    package = tmp_path / "toy"
    package.mkdir()
    (package / "kernel.py").write_text(KERNEL)
    (package / "rule.py").write_text(RULE.format(1))
    return package


def start(toy, **variables):
    inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    environment = inherited | {"PYTHONPATH": f"{toy.parent}{os.pathsep}{ROOT}"} | variables
    command = [sys.executable, "-c", MAIN]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def result_and_hits(process):
    return process.communicate()[0].split()


def test_the_cache_is_used_until_a_callees_file_changes(toy):
    assert result_and_hits(start(toy)) == ["2", "0"]
    assert result_and_hits(start(toy)) == ["2", "1"]
    assert result_and_hits(start(toy, NUMBA_BOUNDSCHECK="1")) == ["2", "0"]
    (toy / "rule.py").write_text(RULE.format(10))
    assert result_and_hits(start(toy)) == ["11", "0"]
