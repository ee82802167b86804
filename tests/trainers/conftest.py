"""Tests with real trainers. Run them as root: `bash .ci/loopback pytest -m trainers`."""


def pytest_ignore_collect(config):
    """These modules import torch or Ray, so a run that does not ask for them never loads them."""
    asked_for = "trainers" in config.option.markexpr.replace("not trainers", "")
    return None if asked_for else True
