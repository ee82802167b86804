"""MOMAland's own test and wrappers, on vector rewards."""

import pytest
from mo_gymnasium.wrappers.vector import MORecordEpisodeStatistics
from momaland.test import api_test
from momaland.utils.conversions import mo_parallel_to_aec
from momaland.utils.parallel_wrappers import LinearizeReward
from numpy.testing import assert_allclose

from rover_envs import make_aec_env, make_env, make_vec
from tests.playing import action_dict

pytestmark = [pytest.mark.trainers, pytest.mark.filterwarnings("ignore::UserWarning")]
SETTINGS = {"vector_rewards": True, "observation_radius": 12, "max_cycles": 12}


@pytest.mark.parametrize("env_id", ["rover_classic_v0", "rover_typed_v0"])
def test_its_api_test_passes(env_id):
    api_test(mo_parallel_to_aec(make_env(env_id, **SETTINGS)), num_cycles=20)
    api_test(make_aec_env(env_id, **SETTINGS), num_cycles=20)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_mo_gymnasium_records_each_slots_returns(mode):
    vec = make_vec("rover_typed_v0", 2, autoreset_mode=mode, **SETTINGS)
    recorded = MORecordEpisodeStatistics(vec)
    recorded.reset(seed=0)
    for _ in range(2):
        steps = [recorded.step(vec.action_space.sample())]
        while not steps[-1][2].any():
            steps.append(recorded.step(vec.action_space.sample()))
        returns = steps[-1][-1]["episode"]["r"]
        assert returns.shape == (24, 3) and returns.any()
        assert_allclose(returns, sum(step[1] for step in steps), atol=1e-5)


def test_its_wrapper_weighs_the_poi_types():
    env, twin = (make_env("rover_typed_v0", reward_mode="system", **SETTINGS) for _ in range(2))
    weighed = LinearizeReward(env, dict.fromkeys(env.possible_agents, (1, 10, 100)))
    weighed.reset(seed=0), twin.reset(seed=0)
    rewards = twin.step(action_dict(twin))[1]["scout_0"]
    assert weighed.step(action_dict(twin))[1]["scout_0"] == pytest.approx(rewards @ (1, 10, 100))
    assert rewards.any()
