"""Runs the files named interpreted_*.py, with the kernels as plain Python.

Their cases need dozens of kernels, at seconds each. To run one file compiled, give pytest its path;
to try more random scenarios, set RANDOM_SCENARIOS to how many.
"""

import os
from pathlib import Path

import pytest

from tests.processes import start
from tests.sampling import sampled

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("n_scenarios", sampled(["1", "5"], "1"))
def test_the_cases_that_need_many_kernels(n_scenarios):
    variables = {"RANDOM_SCENARIOS": os.environ.get("RANDOM_SCENARIOS", n_scenarios)}
    files = sorted(map(str, ROOT.glob("tests/**/interpreted_*.py")))
    code = "import pytest; raise SystemExit(pytest.main())"
    process = start(ROOT, code, "--quiet", "--tb=short", *files, NUMBA_DISABLE_JIT="1", **variables)
    report, _ = process.communicate()
    assert files
    assert process.returncode == 0, report.decode()
