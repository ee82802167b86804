import os
import socket

import pytest

from rover_envs import list_envs

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")


@pytest.fixture(params=list_envs())
def env_id(request):
    return request.param


@pytest.fixture(scope="session")
def loopback_only():
    """Every test that may start Ray depends on this, because Ray calls outside addresses."""
    others = [name for _, name in socket.if_nameindex() if name != "lo"]
    if others:
        refuse = pytest.fail if os.environ.get("CI") else pytest.skip
        refuse(f"Ray starts only with loopback alone, but {others} exist: use .ci/loopback")
