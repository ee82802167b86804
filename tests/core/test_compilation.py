"""The traps of numba's cache, each in a fresh process."""

from pathlib import Path

import pytest

from tests.processes import printed, start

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


def result_and_hits(toy, **variables):
    return printed(start(toy.parent, MAIN, PYTHONPATH=str(ROOT), **variables)).decode().split()


def test_the_cache_is_used_until_a_callees_file_changes(toy):
    assert result_and_hits(toy) == ["2", "0"]
    assert result_and_hits(toy) == ["2", "1"]
    assert result_and_hits(toy, NUMBA_BOUNDSCHECK="1") == ["2", "0"]
    (toy / "rule.py").write_text(RULE.format(10))
    assert result_and_hits(toy) == ["11", "0"]
