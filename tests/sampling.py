"""Splits a test's cases between a plain `pytest` and `pytest -m thorough`."""

import pytest


def sampled(cases, *always):
    """The cases for `parametrize`, with all but those in `always` marked `thorough`."""
    cases = list(cases)
    assert all(each in cases for each in always)
    return [
        pytest.param(
            *(case if isinstance(case, tuple) else [case]),
            marks=[] if case in always else [pytest.mark.thorough],
        )
        for case in cases
    ]
