import os
import socket

import pytest

from rover_envs import list_envs
from rover_envs.api import registry
from tests.sampling import sampled

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")


@pytest.fixture(
    params=sampled(list_envs(), "rover_heterogeneous_v0", "rover_depleting_v0", "predator_prey_v0")
)
def env_id(request):
    """Every id. A plain run takes these: one type of agent and two, and each way to end."""
    return request.param


@pytest.fixture(params=list_envs())
def every_id(request):
    """Every id, even in a plain run."""
    return request.param


@pytest.fixture
def own_id(monkeypatch):
    """An id for a test to register, which is gone from `list_envs()` afterwards."""
    monkeypatch.setattr(registry, "_REGISTRY", dict(registry._REGISTRY))
    return "my_rovers_v0"


@pytest.fixture(scope="session")
def loopback_only():
    """Every test that may start Ray depends on this, because Ray calls outside addresses."""
    others = [name for _, name in socket.if_nameindex() if name != "lo"]
    if others:
        refuse = pytest.fail if os.environ.get("CI") else pytest.skip
        refuse(f"Ray starts only with loopback alone, but {others} exist: use .ci/loopback")
