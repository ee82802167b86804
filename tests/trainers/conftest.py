"""Tests with real trainers. Run them as root: `bash .ci/loopback pytest -m trainers`."""

import os
import socket

import pytest


def pytest_ignore_collect(config):
    """These modules import torch or Ray, so a run that does not ask for them never loads them."""
    asked_for = "trainers" in config.option.markexpr.replace("not trainers", "")
    return None if asked_for else True


@pytest.fixture(scope="session")
def loopback_only():
    """Every test that may start Ray depends on this, because Ray calls outside addresses."""
    others = [name for _, name in socket.if_nameindex() if name != "lo"]
    if others:
        refuse = pytest.fail if os.environ.get("CI") else pytest.skip
        refuse(f"Ray starts only with loopback alone, but {others} exist: use .ci/loopback")
