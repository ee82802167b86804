"""What the adapters make of the settings that change an interface, and of a user's own ids."""

import pickle
from functools import partial

import gymnasium
import numpy as np
import pettingzoo
import pettingzoo.test as conformance
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import rover_envs
from rover_envs import evaluate, learning_settings, make_aec_env, make_batch, make_env, make_vec
from rover_envs.api.display import Display
from tests.playing import action_dict, play, random_actions, vector_actions
from tests.processes import printed, start
from tests.snippets import DOCS

CLASSIC = "rover_classic_v0"
TWO_TYPES = {"pois": {"near": {"count": 4}, "far": {"count": 6}}, "observation_radius": 12}
MAKERS = {
    "parallel": make_env,
    "aec": make_aec_env,
    "vector": partial(make_vec, n_worlds=2),
    "team": lambda env_id, **settings: gymnasium.make(env_id, **settings).unwrapped,
}


def fixed_actions(env):
    if isinstance(env, pettingzoo.ParallelEnv):
        return action_dict(env)
    env.action_space.seed(0)
    return env.action_space.sample()


@pytest.mark.parametrize("form", MAKERS)
def test_every_form_names_the_observations(env_id, form):
    batch = make_batch(env_id)
    assert MAKERS[form](env_id).observation_names == batch.observation_names
    assert len(set(batch.observation_names)) == batch.observation_space.shape[0]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_discrete_actions_pass_through_every_form():
    settings = {"actions": "discrete", "max_cycles": 12}
    conformance.api_test(make_aec_env(CLASSIC, **settings), num_cycles=20)
    batch = make_batch(CLASSIC, **settings)
    env, vec, team = (make(CLASSIC, **settings) for make in (make_env, make_vec, gymnasium.make))
    assert env.action_space("rover_0") == team.action_space[0] == gymnasium.spaces.Discrete(9)
    for each in (batch, env, vec, team):
        each.reset(seed=1)
    for (actions,) in random_actions(batch, 5):
        expected = batch.step([actions]).observations[0]
        by_name = dict(zip(env.agents, actions.tolist(), strict=True))
        assert_array_equal(list(env.step(by_name)[0].values()), expected)
        assert_array_equal(vec.step(actions)[0], expected)
        assert_array_equal(team.step(tuple(actions))[0], expected)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_worlds_that_finish_early_restart_alone_on_their_own_lasting_maps(mode):
    places = np.array([[[15, 15]], [[18, 15]], [[1, 1]]])  # reached at once, on step 3, and never
    layout = {"poi_positions": places, "rover_positions": [[14.5, 15]]}
    settings = {"n_rovers": 1, "n_pois": 1, "team_size": 1, "observation_radius": 1}
    settings |= {"frame": "world", "end_when_done": True, "max_cycles": 8, "layout": layout}
    vec = make_vec(CLASSIC, 3, autoreset_mode=mode, **settings)
    vec.reset(seed=0)
    terminated = np.array([vec.step([[1, 0]] * 3)[2] for _ in range(8)])
    expected = {
        "NextStep": [[1, 3, 5, 7], [3, 7], [8]],
        "SameStep": [[1, 2, 3, 4, 5, 6, 7, 8], [3, 6], [8]],
    }
    assert [(np.flatnonzero(each) + 1).tolist() for each in terminated.T] == expected[mode]
    assert_array_equal(vec.scene().poi_positions, places)

    ahead = evaluate(CLASSIC, lambda _: [[[1, 0]]] * 3, 3, **learning_settings(CLASSIC) | settings)
    assert ahead["pois_observed"].tolist() == [1, 1, 0]


def test_a_layout_per_world_in_the_options_lasts_one_episode():
    vec, values = make_vec(CLASSIC, 2, max_cycles=1), [[1] * 10, [2] * 10]
    vec.reset(seed=0, options={"layout": {"poi_values": values}})
    assert_array_equal(vec.scene().poi_values, values)
    for actions in vector_actions(vec, 2):
        vec.step(actions)
    assert (vec.scene().poi_values != values).all()


def test_vector_rewards_lie_in_their_space_and_sum_to_the_scalar_ones():
    settings = TWO_TYPES | {"reward_mode": "system", "max_cycles": 6}
    plain, env, vec, team = (
        make(CLASSIC, vector_rewards=vectors, **settings)
        for make, vectors in [
            (make_vec, False),
            (make_env, True),
            (make_vec, True),
            (gymnasium.make, True),
        ]
    )
    for each in (plain, env, vec, team):
        each.reset(seed=0)
    assert env.reward_spaces["rover_3"] is env.reward_space("rover_3") == vec.single_reward_space
    paid = 0
    for actions in vector_actions(plain, 9):  # through an autoreset
        rewards = vec.step(actions)[1]
        assert rewards.shape == (12, 2) and all(row in vec.reward_space for row in rewards)
        assert_allclose(rewards.sum(1), plain.step(actions)[1], rtol=1e-5)
        if env.agents:
            by_agent = env.step(dict(zip(env.agents, actions, strict=True)))[1]
            assert all(each in env.reward_space(agent) for agent, each in by_agent.items())
            assert_array_equal(list(by_agent.values()), rewards)
            assert_array_equal(team.step(actions)[1], rewards[0])
            paid += rewards[0]
    assert_allclose(paid, env.objectives().system_by_type, rtol=1e-5)
    assert paid.all()
    with pytest.raises(ValueError, match="vector_rewards=True"):
        make_env(CLASSIC).reward_space("rover_0")


@pytest.mark.parametrize("form", ["parallel", "vector", "team"])
@pytest.mark.parametrize("env_id", [CLASSIC, "predator_prey_v0"])
@pytest.mark.parametrize("writeable", [False, True])
def test_a_copy_made_from_shared_buffers_moves_on_its_own(env_id, form, writeable):
    env, twin = (MAKERS[form](env_id, max_cycles=3, render_mode="rgb_array") for _ in range(2))
    for each in (env, twin):
        each.reset(seed=0)
        each.step(fixed_actions(each))
    buffers = []
    pickled = pickle.dumps(env, protocol=5, buffer_callback=buffers.append)
    views = [each.raw() if writeable else each.raw().toreadonly() for each in buffers]
    before, copy = [bytes(each) for each in views], pickle.loads(pickled, buffers=views)
    for _ in range(2):
        assert_equal(copy.step(fixed_actions(copy)), twin.step(fixed_actions(twin)))
    assert_equal(copy.reset(), twin.reset())
    assert_equal(copy.render(), twin.render())
    assert [bytes(each) for each in views] == before


@pytest.mark.parametrize("form", ["parallel", "vector", "team"])
@pytest.mark.parametrize("max_cycles", [1, 5])
def test_after_ctrl_c_in_drawing_an_env_waits_for_a_reset(form, max_cycles, monkeypatch):
    def interrupt(display):
        raise KeyboardInterrupt

    env = MAKERS[form](CLASSIC, max_cycles=max_cycles, render_mode="rgb_array")
    env.reset(seed=0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Display, "update", interrupt)
        env.step(fixed_actions(env))
    with pytest.raises(RuntimeError, match="cut a step or a reset short"):
        env.step(fixed_actions(env))
    twin = MAKERS[form](CLASSIC, max_cycles=max_cycles)
    assert_equal(env.reset(seed=1), twin.reset(seed=1))
    assert_equal(env.step(fixed_actions(env)), twin.step(fixed_actions(twin)))


@pytest.mark.filterwarnings("error")
def test_a_registered_id_is_served_everywhere_as_it_last_stood(own_id):
    for n_rovers in (3, 5):
        rover_envs.register(own_id, CLASSIC, n_rovers=n_rovers)
        envs = [getattr(rover_envs, own_id).parallel_env(), *(m(own_id) for m in MAKERS.values())]
        if hasattr(pettingzoo, "make"):
            envs += [pettingzoo.make(form, own_id) for form in ("parallel", "aec")]
        assert {env.config.n_rovers for env in envs} == {n_rovers}
    own, base = make_env(own_id), make_env(CLASSIC, n_rovers=5)
    own.reset(seed=0), base.reset(seed=0)
    assert_array_equal(play(own), play(base))


def test_a_registered_id_reaches_a_process_that_never_registered_it(own_id):
    rover_envs.register(own_id, CLASSIC, n_rovers=3, dynamics=lambda things: None)
    code = """
import pickle, sys, gymnasium
team = gymnasium.make(pickle.loads(bytes.fromhex(sys.argv[1])))
print(team.unwrapped.n_agents, callable(team.unwrapped.config.dynamics))
"""
    spec = pickle.dumps(gymnasium.spec(own_id)).hex()  # as Gymnasium's workers receive it
    assert printed(start(DOCS.parent, code, spec)).split() == [b"3", b"True"]
