"""What every id promises through `make_vec`. Separate `make_env` worlds are the oracle."""

import pickle
from copy import deepcopy

import gymnasium
import numpy as np
import pettingzoo
import pytest
from numpy.testing import assert_array_equal, assert_equal

from rover_envs import make_batch, make_env, make_vec
from tests.playing import play, vector_actions

SEEDS = [11, 12, 13]
AUTORESETS = ["NextStep", "SameStep"]


def stacked(by_agent):
    return np.array(list(by_agent.values()))


def slots_of(vec, world):
    return slice(world * vec.n_agents, (world + 1) * vec.n_agents)


def mask_of(vec, *worlds):
    return np.isin(np.arange(vec.n_worlds), worlds).repeat(vec.n_agents)


def assert_infos_match(info, slots, infos_by_agent):
    for name in next(iter(infos_by_agent.values())):
        assert_array_equal(info[name][slots], [each[name] for each in infos_by_agent.values()])
        assert info[f"_{name}"][slots].all()


def started(env_id, mode="NextStep", **settings):
    vec = make_vec(env_id, len(SEEDS), autoreset_mode=mode, **{"max_cycles": 4} | settings)
    vec.reset(seed=SEEDS)
    return vec


def run(vec, n_steps=10):
    return [(*vec.step(actions)[:4], vec.state()) for actions in vector_actions(vec, n_steps)]


@pytest.mark.parametrize("staggered", [False, True])
@pytest.mark.parametrize("mode", AUTORESETS)
def test_each_world_plays_as_an_env_of_its_own_would(env_id, mode, staggered):
    vec, envs = started(env_id, mode), [make_env(env_id, max_cycles=4) for _ in SEEDS]
    for env, seed in zip(envs, SEEDS, strict=True):
        env.reset(seed=seed)
    n_endings = 0
    for number, actions in enumerate(vector_actions(vec, 16)):
        if staggered and number == 1:
            vec.reset(options={"reset_mask": mask_of(vec, 1)})
            envs[1].reset()
        observations, rewards, terminated, truncated, info = vec.step(actions)
        assert observations in vec.observation_space and vec.state() in vec.state_space
        for world, env in enumerate(envs):
            slots = slots_of(vec, world)
            if env.agents:
                own_actions = dict(zip(env.agents, actions[slots], strict=True))
                expected, *outcome, infos = env.step(own_actions)
                for array, by_agent in zip((rewards, terminated, truncated), outcome, strict=True):
                    assert_array_equal(array[slots], stacked(by_agent))
            else:
                expected, infos = env.reset()
                assert not any(array[slots].any() for array in (rewards, terminated, truncated))
            n_endings += not env.agents
            if mode == "SameStep" and not env.agents:
                assert_array_equal(np.stack(info["final_obs"][slots]), stacked(expected))
                assert all((each == env.state()).all() for each in info["final_state"][slots])
                assert_infos_match(info["final_info"], slots, infos)
                expected, infos = env.reset()
            assert_array_equal(observations[slots], stacked(expected))
            assert_array_equal(vec.state()[world], env.state())
            assert_equal({name: all_[world] for name, all_ in vec.metrics().items()}, env.metrics())
            assert_infos_match(info, slots, infos)

        ended = terminated | truncated
        assert ("final_obs" in info) == (mode == "SameStep" and ended.any())
        if "final_obs" in info:
            for name in ("_final_obs", "_final_state", "_final_info"):
                assert_array_equal(info[name], ended)
            assert_array_equal(info["final_info"]["_team_score"], ended)
            assert all(each is None for each in info["final_obs"][~ended])
    assert n_endings >= 3 * len(SEEDS)


def test_one_seed_gives_the_worlds_of_the_batch(env_id):
    vec, batch = make_vec(env_id, 3, n_threads=2), make_batch(env_id, 3)
    expected = batch.reset(seed=7)[0]
    assert_array_equal(vec.reset(seed=np.int64(7))[0], np.concatenate(expected))
    assert vec.num_envs == 3 * len(vec.agents) and vec.agents == batch.agents


def test_max_cycles_applies_from_the_next_reset(env_id):
    vec = make_vec(env_id, len(SEEDS))
    vec.max_cycles = 4
    vec.reset(seed=SEEDS)
    assert_equal(run(vec), run(started(env_id)))


@pytest.mark.skipif(not hasattr(gymnasium.vector, "AutoresetMode"), reason="Gymnasium 1.0")
def test_generators_and_info_masks_are_those_of_gymnasiums_own_vector_env():
    vec = make_vec("rover_classic_v0", 3, n_rovers=3)
    own = gymnasium.make_vec("rover_classic_v0", vec.num_envs, n_rovers=3)
    for seed, worlds in [(5, (0, 1, 2)), (20, (1,)), (None, (0, 2))]:
        info, expected = (
            each.reset(seed=seed, options={"reset_mask": mask_of(vec, *worlds)})[1]
            for each in (vec, own)
        )
        for name in ("team_score", "_team_score"):
            assert_array_equal(info[name], expected[name])
        assert vec.np_random_seed == own.np_random_seed
        assert [each.random() for each in vec.np_random] == [g.random() for g in own.np_random]
        run(vec, 30)
    vec.reset(seed=SEEDS)
    assert vec.np_random_seed == (11, 11, 11, 12, 12, 12, 13, 13, 13)


def test_a_rover_vector_env_has_scenes_objectives_and_episodes():
    settings = {"record_trajectories": True, "max_cycles": 40}
    vec, batch = (
        started("rover_classic_v0", **settings),
        make_batch("rover_classic_v0", 3, **settings),
    )
    batch.reset(seed=SEEDS)
    for actions in vector_actions(vec, 20):
        vec.step(actions), batch.step(actions.reshape(3, -1, 2))
    assert_equal(tuple(vec.scene()), tuple(batch.scene()))
    assert_equal(tuple(vec.objectives()), tuple(batch.objectives()))
    assert_array_equal(vec.episode(2).rover_positions, batch.episode(2).rover_positions)


@pytest.mark.parametrize("mode", AUTORESETS)
def test_a_seeded_reset_forgets_a_pending_autoreset(env_id, mode):
    vec = started(env_id, mode)
    run(vec, 4)
    vec.reset(seed=SEEDS)
    assert_equal(run(vec), run(started(env_id, mode)))


def test_without_autoreset_an_ended_world_must_be_reset_by_hand(env_id):
    vec, twin = started(env_id, "Disabled"), started(env_id, "SameStep")
    run(vec, 4), run(twin, 4)
    vec.reset(options={"reset_mask": mask_of(vec, 0, 1)})
    with pytest.raises(RuntimeError, match="world 2 has ended"):
        run(vec, 1)
    options = {"reset_mask": mask_of(vec, 2)}
    vec.reset(options=options)
    assert "reset_mask" in options
    assert_equal(run(vec, 3), run(twin, 3))


@pytest.mark.parametrize("copy", [deepcopy, lambda vec: pickle.loads(pickle.dumps(vec))])
def test_a_copy_made_while_worlds_wait_carries_on_alike(env_id, copy):
    vec = started(env_id)
    run(vec, 4)
    assert_equal(run(copy(vec)), run(vec))


@pytest.mark.parametrize("mode", AUTORESETS)
def test_what_is_returned_is_the_callers(env_id, mode):
    vec, twin = started(env_id, mode), started(env_id, mode)
    for actions in vector_actions(vec, 10):
        *arrays, info = vec.step(actions)
        *expected, expected_info = twin.step(actions)
        assert_equal([arrays, info["_team_score"]], [expected, expected_info["_team_score"]])
        for array in (*arrays, info["team_score"], info["_team_score"]):
            array[...] = 0
    kept = deepcopy(returned := run(vec, 1))
    run(vec)
    assert_equal(returned, kept)


def test_lists_and_float64_give_the_same(env_id):
    actions = vector_actions(started(env_id), 1)[0]
    for form in (actions.tolist(), actions.astype(np.float64), np.asfortranarray(actions)):
        assert_equal(started(env_id).step(form), started(env_id).step(actions))


def test_bad_input_is_named_and_changes_nothing(env_id):
    vec, twin = started(env_id), started(env_id)
    for each in (vec, twin):  # world 1 still runs, and the others wait for their reset
        run(each, 1)
        each.reset(options={"reset_mask": mask_of(vec, 1)})
        run(each, 3)
    actions = vector_actions(vec, 1)[0]
    for call, message in [
        (lambda: vec.step(actions[1:]), rf"actions must have shape \({vec.num_envs},"),
        (lambda: vec.step(actions * np.nan), "(?i)nan"),
        (lambda: vec.reset(seed=-1), "seed must be at least 0"),
        (lambda: vec.reset(seed=[1, 2]), "2 seeds for 3 worlds"),
        (lambda: vec.reset(options={"reset_mask": [True] * 3}), "reset_mask must be a boolean"),
        (lambda: vec.reset(options={"reset_mask": np.arange(vec.num_envs) < 1}), "of world 0"),
        (lambda: make_vec(env_id, autoreset_mode="same_step"), "did you mean 'SameStep'"),
        (lambda: make_vec(env_id, render_mode="rgb"), "rgb_array"),
        (lambda: make_vec(env_id, max_cycle=3), "did you mean 'max_cycles'"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert_equal(run(vec), run(twin))
    with pytest.raises(RuntimeError, match="before reset"):
        make_vec(env_id, 3).step(actions)


def test_each_slot_is_shown_its_world(env_id):
    vec, env = started(env_id, render_mode="rgb_array"), make_env(env_id, render_mode="rgb_array")
    env.max_cycles = 4
    env.reset(seed=SEEDS[2])
    for actions in vector_actions(vec, 3):
        vec.step(actions)
        env.step(dict(zip(env.agents, actions[slots_of(vec, 2)], strict=True)))
    frames = vec.render()
    assert len(frames) == vec.num_envs
    assert_array_equal(frames[-1], env.render())
    assert not np.array_equal(frames[0], frames[-1])
    with pytest.warns(UserWarning, match="render_mode"):
        assert started(env_id).render() is None


@pytest.mark.skipif(not hasattr(gymnasium.vector, "AutoresetMode"), reason="Gymnasium 1.0")
def test_gymnasiums_own_modes_are_taken_and_declared(env_id):
    for mode in gymnasium.vector.AutoresetMode:
        assert make_vec(env_id, autoreset_mode=mode).metadata["autoreset_mode"] is mode


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="PettingZoo before 1.27")
def test_pettingzoo_makes_every_id(env_id):
    made, own = pettingzoo.make("parallel", env_id, max_cycles=7), make_env(env_id, max_cycles=7)
    assert_equal(made.reset(seed=0), own.reset(seed=0))
    assert_array_equal(play(made), play(own))
    turn_based = pettingzoo.make("aec", env_id)
    turn_based.reset(seed=0)
    assert_array_equal(turn_based.last()[0], own.reset(seed=0)[0][own.agents[0]])
