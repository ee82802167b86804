"""What every id promises through `make_env`."""

import pickle
from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from rover_envs import make_aec_env, make_env
from tests.playing import action_dict, play

COPIERS = [deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


def started(env_id, seed=3, **settings):
    env = make_env(env_id, **settings)
    env.reset(seed=seed)
    return env


def test_a_seed_decides_the_episode_whatever_came_before(env_id):
    used = started(env_id, seed=8)
    play(used)
    used.reset()
    used.reset(seed=np.int64(3))
    assert_array_equal(play(used), play(started(env_id)))
    assert not np.array_equal(play(started(env_id, seed=4)), play(started(env_id)))


@pytest.mark.parametrize("copy", COPIERS)
def test_a_copy_made_in_mid_episode_carries_on_alike(env_id, copy):
    env = started(env_id, render_mode="rgb_array")
    play(env)
    env.render()
    twin = copy(env)
    assert_array_equal(play(twin), play(env))
    assert_array_equal(twin.render(), env.render())
    assert_equal(twin.reset(), env.reset())


@pytest.mark.parametrize("copy", COPIERS)
def test_copies_of_an_unseeded_env_differ(env_id, copy):
    env = make_env(env_id)
    twin = copy(env)
    env.reset()
    twin.reset()
    assert not np.array_equal(env.state(), twin.state())


def test_what_was_returned_never_changes(env_id):
    env = make_env(env_id)
    returned = [env.reset(seed=0), env.step(action_dict(env)), env.state(), env.metrics()]
    kept = deepcopy(returned)
    play(env)
    env.reset()
    assert_equal(returned, kept)


def test_writing_into_what_was_returned_changes_nothing(env_id):
    env, twin = started(env_id), started(env_id)
    twin.step(action_dict(twin))
    observations, *others = env.step(action_dict(env))
    for array in (*observations.values(), env.state()):
        array[...] = 1
    for mapping in (others[-1][env.agents[0]], *others):
        mapping["__all__"] = True
    assert_equal(env.step(action_dict(env)), twin.step(action_dict(twin)))


def test_infos_are_flat_numbers_with_the_same_keys_throughout(env_id):
    env = make_env(env_id, extras=[])
    _, first = env.reset(seed=0)
    *_, later = env.step(action_dict(env))
    for agent in env.possible_agents:
        assert {"team_score", "team_score_share"} <= first[agent].keys() == later[agent].keys()
        assert {type(value) for value in later[agent].values()} <= {int, float}


def test_observations_and_state_stay_in_their_spaces(env_id):
    env = started(env_id, max_cycles=30)
    for step in range(30):
        observations, *_ = env.step(action_dict(env, step))
        assert all(each in env.observation_space(agent) for agent, each in observations.items())
        assert env.state() in env.state_space
    assert env.agents == []


def test_actions_may_come_in_any_order_and_as_lists(env_id):
    env, twin = started(env_id), started(env_id)
    actions = action_dict(env)
    as_lists = {agent: actions[agent].tolist() for agent in reversed(actions)}
    assert_equal(env.step(as_lists), twin.step(actions))


def test_max_cycles_applies_from_the_next_reset(env_id):
    env = started(env_id, max_cycles=5)
    env.max_cycles = 2
    play(env, 4)
    assert env.agents
    env.reset()
    play(env, 2)
    assert not env.agents


def test_max_cycles_can_be_set_on_the_turn_based_form(env_id):
    env = make_aec_env(env_id)
    env.max_cycles = 2
    env.reset(seed=0)
    for agent in env.agent_iter():
        _, _, *ended, _ = env.last()
        env.step(None if any(ended) else action_dict(env.unwrapped)[agent])
    twin = started(env_id, seed=0, max_cycles=2)
    twin.step(action_dict(twin)), twin.step(action_dict(twin))
    assert_array_equal(env.state(), twin.state())
    assert env.config == twin.config


@pytest.mark.parametrize("name", ["agents", "agent_selection", "rewards", "terminations", "infos"])
def test_the_turn_based_form_has_no_turn_before_a_reset(name):
    with pytest.raises(AttributeError, match="before reset"):
        getattr(make_aec_env("rover_classic_v0"), name)


def test_np_random_follows_the_seed_and_leaves_the_world_alone():
    env, twin = started("rover_classic_v0"), started("rover_classic_v0")
    first, second = env.np_random.random(), env.np_random.random()
    assert first == np.random.default_rng(3).random() != second
    assert_equal(env.reset(), twin.reset())
    assert env.np_random.random() not in (first, second)
    env.reset(seed=np.int64(3))
    assert env.np_random.random() == first


def test_predators_have_a_scene_too():
    assert started("predator_prey_v0").scene().prey_positions.shape == (2, 2)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda actions, last: actions.pop(last), "missing action for {last}"),
        (lambda actions, last: actions.update(nobody=actions[last]), "unknown agent 'nobody'"),
        (lambda actions, last: actions.update({last: np.zeros(7)}), "{last} must have shape"),
        (lambda actions, last: actions.update({last: None}), "{last} must hold real numbers"),
        (lambda actions, last: actions.update({last: actions[last] * np.nan}), "(?i)nan|whole"),
    ],
)
def test_a_bad_action_is_named_and_changes_nothing(env_id, spoil, message):
    env = started(env_id)
    actions, last = action_dict(env), env.agents[-1]
    spoil(actions, last)
    with pytest.raises((TypeError, ValueError), match=message.format(last=last)):
        env.step(actions)
    assert_array_equal(play(env), play(started(env_id)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": -1}, "seed must be at least 0"),
        ({"seed": "7"}, "seed must be a whole number"),
        ({"seed": 1, "options": {"layout": {"nothing": []}}}, "unknown layout key 'nothing'"),
        ({"options": []}, "options must be a dict"),
    ],
)
def test_a_bad_reset_is_named_and_changes_nothing(env_id, arguments, message):
    env, twin = started(env_id), started(env_id)
    with pytest.raises((TypeError, ValueError), match=message):
        env.reset(**arguments)
    assert_array_equal(play(env), play(twin))
    assert_equal(env.reset(), twin.reset())


@pytest.mark.parametrize(
    ("key", "message"),
    [("layuot", "did you mean 'layout'"), ("mask", "'mask'"), ("poi_values", "go inside")],
)
def test_an_unknown_option_raises_and_changes_nothing(env_id, key, message):
    env = started(env_id)
    with pytest.raises(ValueError, match=message):
        env.reset(options={key: [True]})
    assert_array_equal(play(env), play(started(env_id)))


def test_stepping_outside_an_episode_raises(env_id):
    env = make_env(env_id, max_cycles=1)
    for call in (lambda: env.step({}), env.state, env.metrics):
        with pytest.raises(RuntimeError, match="before reset"):
            call()
    env.reset()
    env.step(action_dict(env))
    with pytest.raises(RuntimeError, match="after the episode ended"):
        env.step(action_dict(env))


def test_misspellings_name_the_nearest_right_one(env_id):
    for make, nearest in [
        (lambda: make_env(env_id[:-1] + "9"), env_id),
        (lambda: make_env(env_id, max_cycle=3), "max_cycles"),
        (lambda: make_env(env_id, reward_mode="diference"), "difference"),
        (lambda: make_env(env_id, render_mode="rgb"), "rgb_array"),
    ]:
        with pytest.raises(ValueError, match=nearest):
            make()
    with pytest.raises(ValueError, match="unknown agent"):
        make_env(env_id).action_space("nobody")


def test_render_without_a_mode_warns_and_gives_none(env_id):
    with pytest.warns(UserWarning, match="render_mode"):
        assert started(env_id).render() is None


def test_the_window_shows_the_frame(env_id):
    import pygame

    env = started(env_id, render_mode="human")
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert_array_equal(shown, started(env_id, render_mode="rgb_array").render())
    env.close()
    assert pygame.display.get_surface() is None


def test_the_close_button_closes_the_window_and_the_run_goes_on():
    import pygame

    env, twin = started("rover_classic_v0", render_mode="human"), started("rover_classic_v0")
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    assert_array_equal(play(env), play(twin))
    env.reset(), env.render()
    assert pygame.display.get_surface() is None
    env.close()
