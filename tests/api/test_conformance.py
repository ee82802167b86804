"""PettingZoo's own tests, on every id."""

from functools import partial
from types import SimpleNamespace

import pettingzoo.test as conformance
import pytest
from pettingzoo.test.state_test import state_test
from pettingzoo.utils import parallel_to_aec

from rover_envs import make_env

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def make_aec(env_id, **settings):
    return parallel_to_aec(make_env(env_id, **settings))


def test_parallel_api(env_id):
    conformance.parallel_api_test(make_env(env_id), num_cycles=100)


def test_aec_api(env_id):
    conformance.api_test(make_aec(env_id, max_cycles=12), num_cycles=20)


def test_seeds(env_id):
    conformance.parallel_seed_test(partial(make_env, env_id))
    conformance.seed_test(partial(make_aec, env_id), num_cycles=200)


def test_state(env_id):
    state_test(make_aec(env_id), make_env(env_id))


def test_render(env_id):
    conformance.render_test(partial(make_aec, env_id))


def test_max_cycles(env_id):
    module = SimpleNamespace(env=partial(make_aec, env_id), parallel_env=partial(make_env, env_id))
    conformance.max_cycles_test(module)
