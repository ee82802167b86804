import os

import pytest

from rover_envs import list_envs

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")


@pytest.fixture(params=list_envs())
def env_id(request):
    return request.param
