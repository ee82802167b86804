"""Tests with real trainers. Run them as root: `bash .ci/loopback pytest -m trainers`."""

import re

import pytest


@pytest.fixture(params=["rover_heterogeneous_v0", "predator_prey_v0"])
def env_id(request):
    """Between them: one type of agent and two, both kinds of action, and both kinds of ending."""
    return request.param


def pytest_ignore_collect(collection_path, config):
    """These modules import torch or Ray, so a run that does not ask for them never loads them."""
    asked_for = re.findall(r"(?<!not )\b(?:trainers|benchmarl)", config.option.markexpr)
    needs = {"test_benchmarl": ["benchmarl"], "test_torchrl": ["benchmarl", "trainers"]}
    return None if set(asked_for) & set(needs.get(collection_path.stem, ["trainers"])) else True
