"""Runs the files named interpreted_*.py, with the kernels as plain Python.

Their cases need dozens of kernels, at seconds each. To run one file compiled, give pytest its path;
to try more random scenarios, set RANDOM_SCENARIOS to how many.
"""

from pathlib import Path

from tests.processes import start

ROOT = Path(__file__).parents[2]


def test_the_cases_that_need_many_kernels():
    files = sorted(map(str, ROOT.glob("tests/**/interpreted_*.py")))
    code = "import pytest; raise SystemExit(pytest.main())"
    process = start(ROOT, code, "--quiet", "--tb=short", *files, NUMBA_DISABLE_JIT="1")
    report, _ = process.communicate()
    assert files
    assert process.returncode == 0, report.decode()
