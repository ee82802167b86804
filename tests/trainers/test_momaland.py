"""MOMAland's own test and wrappers, on vector rewards."""

import pytest
from momaland.test import api_test
from momaland.utils.conversions import mo_parallel_to_aec
from momaland.utils.parallel_wrappers import LinearizeReward

from rover_envs import make_aec_env, make_env
from tests.playing import action_dict

pytestmark = [pytest.mark.trainers, pytest.mark.filterwarnings("ignore::UserWarning")]
SETTINGS = {"vector_rewards": True, "observation_radius": 12, "max_cycles": 12}


@pytest.mark.parametrize("env_id", ["rover_classic_v0", "rover_typed_v0"])
def test_its_api_test_passes(env_id):
    api_test(mo_parallel_to_aec(make_env(env_id, **SETTINGS)), num_cycles=20)
    api_test(make_aec_env(env_id, **SETTINGS), num_cycles=20)


def test_its_wrapper_weighs_the_poi_types():
    env, twin = (make_env("rover_typed_v0", reward_mode="system", **SETTINGS) for _ in range(2))
    weighed = LinearizeReward(env, dict.fromkeys(env.possible_agents, (1, 10, 100)))
    weighed.reset(seed=0), twin.reset(seed=0)
    rewards = twin.step(action_dict(twin))[1]["scout_0"]
    assert weighed.step(action_dict(twin))[1]["scout_0"] == pytest.approx(rewards @ (1, 10, 100))
    assert rewards.any()
