"""PettingZoo's and Gymnasium's own tests, on every id."""

from functools import partial

import gymnasium
import pettingzoo.test as conformance
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test.state_test import state_test

import rover_envs
from rover_envs import make_aec_env, make_env

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_parallel_api(every_id):
    conformance.parallel_api_test(make_env(every_id), num_cycles=100)


def test_aec_api(env_id):
    conformance.api_test(make_aec_env(env_id, max_cycles=12), num_cycles=20)


def test_seeds(env_id):
    conformance.parallel_seed_test(partial(make_env, env_id))
    conformance.seed_test(partial(make_aec_env, env_id), num_cycles=200)


def test_state(env_id):
    state_test(make_aec_env(env_id), make_env(env_id))


def test_render(env_id):
    conformance.render_test(partial(make_aec_env, env_id))


def test_max_cycles(env_id):
    conformance.max_cycles_test(getattr(rover_envs, env_id))


@pytest.mark.filterwarnings("ignore:.*infinity")
def test_gymnasiums_check(env_id):
    check_env(gymnasium.make(f"rover_envs:{env_id}", max_cycles=12).unwrapped)
