"""PettingZoo's and Gymnasium's forms of the extras."""

from copy import deepcopy
from functools import partial

import gymnasium
import numpy as np
import pettingzoo.test as conformance
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import DictInfoToList
from numpy.testing import assert_array_equal, assert_equal

from rover_envs import make_aec_env, make_batch, make_env, make_vec
from tests.api.test_extras import ALL, BOTH_DOMAINS, CLASSIC, FAILING
from tests.playing import random_actions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@BOTH_DOMAINS
@pytest.mark.parametrize("extra", ALL)
def test_pettingzoos_own_checks(env_id, settings, extra):
    settings = settings | {"extras": [extra]}
    conformance.parallel_api_test(make_env(env_id, **settings), num_cycles=20)
    conformance.api_test(make_aec_env(env_id, **settings), num_cycles=20)
    conformance.parallel_seed_test(partial(make_env, env_id, **settings))
    conformance.seed_test(partial(make_aec_env, env_id, **settings), num_cycles=50)


@BOTH_DOMAINS
def test_each_agents_info_has_its_own_part_to_keep(env_id, settings):
    env, batch = (make(env_id, extras=ALL, **settings) for make in (make_env, make_batch))
    played = [(env.reset(seed=1)[1], batch.reset(seed=1)[1])]
    saved = env.snapshot()
    for actions in random_actions(batch, 8):
        infos = env.step(dict(zip(env.agents, actions[0], strict=True)))[4]
        played.append((infos, batch.step(actions).info))
    played.append((env.restore(saved)[1], played[0][1]))
    for infos, info in played:
        for number, own in enumerate(infos.values()):
            assert type(own["active"]) is bool
            assert tuple(map(len, own["action_mask"])) == tuple(batch.action_space.nvec)
            joined = own | {"action_mask": np.concatenate(own["action_mask"])}
            for name in env.extra_spaces:
                assert_array_equal(joined[name], info[name][0, number])


def test_a_failed_rover_samples_only_staying():
    env = make_aec_env(CLASSIC, extras=["active", "action_mask"], **FAILING)
    env.reset(seed=0)
    sampled = {True: set(), False: set()}
    for agent in env.agent_iter(8 * 12):
        info = env.last()[4]
        action = env.action_space(agent).sample(info["action_mask"])
        sampled[info["active"]].add(action)
        env.step(action)
    assert sampled[False] == {0} and len(sampled[True]) > 4


@BOTH_DOMAINS
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_each_slot_has_its_part_through_autoresets(env_id, settings, mode):
    settings = settings | {"extras": ALL, "max_cycles": 4}
    vec = make_vec(env_id, 3, autoreset_mode=mode, **settings)
    batch = make_batch(env_id, 3, **settings)

    def assert_same(by_slot, info):
        for name in batch.extra_spaces:
            assert_array_equal(by_slot[name], np.concatenate(info[name]), strict=True)
            assert by_slot[f"_{name}"].all()

    first, expected = vec.reset(seed=0)[1], batch.reset(seed=0)[1]
    for actions in random_actions(batch, 4):
        last, info = vec.step(np.concatenate(actions))[4], batch.step(actions).info
    assert_same(first, expected)
    assert_same(last.get("final_info", last), info)
    if mode == "NextStep":
        last = vec.step(np.concatenate(actions))[4]
    assert_same(last, batch.reset()[1])

    slots = np.repeat([False, True, False], vec.n_agents)
    partly = vec.reset(options={"reset_mask": slots})[1]
    assert_array_equal(partly["active"], slots)
    assert_array_equal(partly["_entities"], slots)
    assert not partly["entities"][~slots].any()
    assert DictInfoToList(vec).reset()[1][0]["heard"].shape == (vec.n_agents,)


@BOTH_DOMAINS
def test_a_team_has_a_row_for_each_agent(env_id, settings):
    env = gymnasium.make(env_id, extras=ALL, **settings).unwrapped
    check_env(deepcopy(env), skip_render_check=True)
    batch = make_batch(env_id, extras=ALL, **settings)
    env.reset(seed=1)
    batch.reset(seed=1)
    (actions,) = random_actions(batch, 1)
    info, expected = env.step(actions[0])[4], batch.step(actions).info
    assert_equal(
        info, {name: each[0] for name, each in expected.items()} | {"episode_limit": False}
    )
