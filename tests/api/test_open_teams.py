"""Agents that join and leave, on both domains. The references check each step of such worlds."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from rover_envs import counterfactual, credit, make_batch, make_config, make_env, make_vec
from tests.playing import random_actions

CLASSIC, HUNT = "rover_classic_v0", "predator_prey_v0"
BOTH_DOMAINS = pytest.mark.parametrize("env_id", [CLASSIC, HUNT])
NEVER = np.inf
CROWDS = {
    CLASSIC: {"n_rovers": 10, "world_size": 8, "max_cycles": 12},
    HUNT: {"n_predators": 10, "grid_size": 4, "max_cycles": 12},
}
TURNOVER = {"team_range": (4, 8), "join_probability": 0.3, "leave_probability": 0.2}


def crowd(env_id, n_worlds=3, **settings):
    return make_batch(env_id, n_worlds, **CROWDS[env_id] | settings)


def active(batch):
    scene = batch.scene()
    return scene.rover_active if hasattr(scene, "rover_active") else scene.predator_active


def played(batch, seed=0, actions=None, **layout):
    """Who was there and what they observed, from the reset on, and the rewards."""
    observations = [batch.reset(seed, {"layout": layout})[0]]
    there, rewards = [active(batch)], []
    for each in random_actions(batch, batch.max_cycles) if actions is None else actions:
        if batch.n_running:
            step = batch.step(each)
            there.append(active(batch))
            observations.append(step.observations)
            rewards.append(step.rewards)
    return np.array(there), np.array(observations), np.array(rewards)


def uncaught(env_id):
    """Settings under which no episode ends early."""
    return {"grid_size": 30} if env_id == HUNT else {}


@BOTH_DOMAINS
@pytest.mark.parametrize("as_setting", [False, True])
def test_a_schedule_says_who_is_there(env_id, as_setting):
    join, leave = np.random.default_rng(0).integers(-6, 14, (2, 3, 10)).clip(0)
    layout = {"join_steps": join.tolist(), "leave_steps": np.where(leave > 9, NEVER, leave)}
    batch = crowd(env_id, n_threads=2, layout=layout if as_setting else None, **uncaught(env_id))
    there, observations, _ = played(batch, **{} if as_setting else layout)
    steps = np.arange(13)[:, None, None]
    assert_array_equal(there, (join <= steps) & (steps < layout["leave_steps"]))
    assert_array_equal(observations.any(axis=-1), there)


@BOTH_DOMAINS
def test_a_schedule_in_the_options_lasts_one_episode_and_spares_the_other_worlds(env_id):
    batch, plain = crowd(env_id), crowd(env_id)
    actions = random_actions(batch, 4)
    for each in batch, plain:
        each.reset(seed=0)
        each.step(actions[0])
    first = np.array([True, False, False])
    batch.reset(options={"layout": {"leave_steps": np.zeros(10)}}, worlds=first)
    assert_array_equal(batch.step(actions[1])[0][1:], plain.step(actions[1])[0][1:])
    assert_array_equal(active(batch).sum(axis=1), [0, 10, 10])
    assert_equal(played(batch), played(plain))


@BOTH_DOMAINS
def test_the_later_join_and_the_earlier_leave_hold(env_id):
    own = {"join_steps": [3] * 10, "leave_steps": [8] * 10}
    batch = crowd(env_id, layout=own, **uncaught(env_id))
    there, *_ = played(batch, join_steps=[0, 5] * 5, leave_steps=[NEVER, 6] * 5)
    assert there[:, 0, 0].nonzero()[0].tolist() == [3, 4, 5, 6, 7]
    assert there[:, 0, 1].nonzero()[0].tolist() == [5]


@BOTH_DOMAINS
def test_taking_an_agent_out_changes_nothing_else_that_a_seed_decides(env_id):
    luck = {"failure_fraction": 0.3} if env_id == CLASSIC else uncaught(env_id)
    batch = crowd(env_id, **TURNOVER, **luck)
    without = {"leave_steps": [0] + [NEVER] * 9}
    assert_array_equal(played(batch)[0][..., 1:], played(batch, **without)[0][..., 1:])

    batch = crowd(env_id)
    batch.reset(seed=1)
    whole = batch.state()
    batch.reset(seed=1, options={"layout": without})
    assert np.flatnonzero((batch.state() != whole).any(axis=0)).tolist() in ([5], [0, 1])


@pytest.mark.parametrize(
    ("env_id", "mode"),
    [(each, mode) for each in (CLASSIC, HUNT) for mode in ("system", "local", "difference")]
    + [(CLASSIC, "dpp")],
)
def test_absent_agents_are_as_if_the_world_were_made_without_them(env_id, mode):
    stay = np.array([1, 2, 3, 5, 6, 7, 8, 9])
    batch = crowd(env_id, 64, reward_mode=mode)
    batch.reset(seed=0)
    scene = batch.scene()
    if env_id == CLASSIC:
        agents = {"rover_positions": scene.rover_positions, "rover_headings": np.zeros((64, 10))}
        targets = {"poi_positions": scene.poi_positions, "poi_values": scene.poi_values}
        smaller = crowd(env_id, 64, reward_mode=mode, n_rovers=8)
    else:
        agents = {"predator_positions": scene.predator_positions}
        targets = {"prey_positions": scene.prey_positions}
        smaller = crowd(env_id, 64, reward_mode=mode, n_predators=8)

    actions = np.array(random_actions(batch, 12))
    leave = np.where(np.isin(range(10), stay), NEVER, 0)
    *_, rewards = played(batch, 0, actions, leave_steps=leave, **agents, **targets)
    fewer = {key: rows[:, stay] for key, rows in agents.items()}
    *_, expected = played(smaller, 0, actions[:, :, stay], **fewer, **targets)
    assert expected.max() > 0.1
    assert_array_equal(rewards[..., stay], expected)
    assert mode == "system" or not rewards[..., leave == 0].any()


def test_difference_and_shapley_values_equal_those_of_playing_without():
    settings = {"record_trajectories": True, "n_rovers": 4, "team_size": 2}
    chance = {"team_range": (2, 4), "join_probability": 0.3, "leave_probability": 0.3}
    batch = crowd(CLASSIC, 1, layout={"join_steps": [0, 0, 3, 6]}, **settings, **chance)
    played(batch)
    episode = batch.episode()
    worth = {}
    for members in np.ndindex(2, 2, 2, 2):
        played(batch, leave_steps=np.where(members, NEVER, 0))
        worth[members] = batch.metrics()["team_score"].item()
        removed = np.flatnonzero(np.logical_not(members))
        assert counterfactual(episode, remove=removed) == pytest.approx(worth[members])

    worth = np.reshape(list(worth.values()), (2, 2, 2, 2))
    gains = [np.diff(worth, axis=rover).ravel() for rover in range(4)]
    assert np.count_nonzero([gain[-1] for gain in gains]) > 1
    assert_allclose(episode.objectives.difference, [gain[-1] for gain in gains], atol=1e-6)
    weights = np.array([3, 1, 1, 1, 1, 1, 1, 3]) / 12
    assert_allclose(credit.shapley(episode)[0], np.dot(gains, weights), atol=1e-6)


def test_a_rover_that_joins_has_sent_nothing_and_remembers_nothing():
    batch = crowd(CLASSIC, signal_size=1, memory_steps=2)
    _, observations, _ = played(batch, join_steps=[4] * 10)
    later = np.array(["ago" in name or "signal" in name for name in batch.observation_names])
    assert observations[4].any(axis=-1).all()
    assert not observations[4][..., later].any()
    assert observations[5][..., later].any(axis=-1).all()


def test_failing_is_leaving():
    steps = [NEVER, 1, 5, 9, 30] * 2
    batch = crowd(CLASSIC, announce_headings=True, action_noise=0.1)
    assert_equal(played(batch, failure_steps=steps), played(batch, leave_steps=steps))


def test_a_rover_that_has_failed_never_comes_back():
    batch = crowd(CLASSIC, layout={"failure_steps": [4, NEVER] * 5}, **TURNOVER)
    there, *_ = played(batch)
    assert there[:4, :, ::2].any()
    assert not there[4:, :, ::2].any()


def test_a_rover_that_dynamics_stopped_never_comes_back():
    def stop(world):
        world.rover_active[world.step == 3] = False

    there, *_ = played(crowd(CLASSIC, **TURNOVER))
    stopped = there[3] & (np.arange(13) >= 3)[:, None, None]
    assert (np.diff(there[3:, there[3]].astype(int), axis=0) > 0).any()  # some would return
    assert_array_equal(played(crowd(CLASSIC, dynamics=stop, **TURNOVER))[0], there & ~stopped)


@BOTH_DOMAINS
def test_a_step_that_is_undone_leaves_the_team_as_it_was(env_id):
    faults = [ZeroDivisionError]

    def faulty(world):
        if faults:
            raise faults.pop()

    own = {"dynamics": faulty, "variables": {"rain": ("world", 0)}}
    batch, plain = crowd(env_id, **TURNOVER, **own), crowd(env_id, **TURNOVER)
    batch.reset(seed=0)
    plain.reset(seed=0)
    actions = random_actions(batch, 3)
    with pytest.raises(ZeroDivisionError):
        batch.step(actions[0])
    for each in actions:
        assert_equal(batch.step(each), plain.step(each))


@BOTH_DOMAINS
def test_what_an_agent_chooses_while_it_is_away_is_ignored(env_id):
    talk = {"signal_size": 2, "memory_steps": 2} if env_id == CLASSIC else {"message_size": 2}
    features = {"one": lambda scene: np.ones((3, 10))}
    batch = crowd(env_id, features=features, **TURNOVER, **talk, **uncaught(env_id))
    actions, others = (np.array(random_actions(batch, 12, seed)) for seed in (0, 1))
    there, observations, rewards = played(batch, 0, actions)
    assert not observations[~there].any()
    actions[~there[:-1]] = others[~there[:-1]]
    assert_equal(played(batch, 0, actions), (there, observations, rewards))


@BOTH_DOMAINS
def test_chance_keeps_to_its_rates_and_its_range(env_id):
    free = TURNOVER | {"team_range": (0, 10)}
    there, *_ = played(crowd(env_id, 2000, **free, **uncaught(env_id)))
    assert_allclose(np.bincount(there[0].sum(axis=1)) / 2000, 1 / 11, atol=0.025)
    assert there[1:][~there[:-1]].mean() == pytest.approx(0.3, abs=0.01)
    assert there[1:][there[:-1]].mean() == pytest.approx(0.8, abs=0.01)

    there, *_ = played(crowd(env_id, 2000, **TURNOVER | {"team_range": (4, 5)}))
    assert set(there.sum(axis=2).ravel()) == {4, 5}
    assert_allclose(there.mean(axis=(0, 1)), there.mean(), atol=0.025)  # no slot is favoured


@BOTH_DOMAINS
def test_a_snapshot_of_an_open_team_goes_into_a_batch_that_was_never_open(env_id):
    batch, other = crowd(env_id), crowd(env_id)
    closed = other.reset(seed=1)[0], other.snapshot()
    batch.reset(seed=0, options={"layout": {"join_steps": np.arange(10)}})
    other.restore(batch.snapshot())
    copy = pickle.loads(pickle.dumps(batch))
    for actions in random_actions(batch, 5):
        expected = batch.step(actions)
        assert_equal(other.step(actions), expected)
        assert_equal(copy.step(actions), expected)
    assert_array_equal(batch.restore(closed[1])[0], closed[0])
    batch.step(actions)
    assert active(batch).all()


@BOTH_DOMAINS
def test_a_new_seed_for_a_snapshot_changes_who_comes_next(env_id):
    batch = crowd(env_id, **TURNOVER)
    batch.reset(seed=0)
    batch.restore(batch.snapshot()[0], seed=1)
    assert len(np.unique(active(batch), axis=0)) == 1
    batch.step(random_actions(batch, 1)[0])
    assert len(np.unique(active(batch), axis=0)) == 3


@BOTH_DOMAINS
def test_those_who_are_away_stay_among_the_agents(env_id):
    env = make_env(env_id, **CROWDS[env_id], **TURNOVER)
    observations, _ = env.reset(seed=0)
    assert list(observations) == env.agents == env.possible_agents
    assert env.state() in env.state_space

    vec = make_vec(env_id, 50, **CROWDS[env_id], team_range=(1, 10))
    first, second = vec.reset(seed=0)[0].any(axis=1), vec.reset()[0].any(axis=1)
    assert (first != second).any()


@BOTH_DOMAINS
def test_the_extras_leave_out_those_who_are_away(env_id):
    talk = {"signal_size": 1} if env_id == CLASSIC else {"message_delay": 1}
    batch = crowd(env_id, extras=["active", "heard", "entities"], **TURNOVER, **talk)
    there = played(batch)[0][-1]
    extras = batch.extras()
    assert_array_equal(extras["active"], there)
    for name in ("heard", "entities", "entity_mask"):
        assert extras[name][there].any()
        assert not extras[name][~there].any()


def test_a_hunts_state_says_who_is_there():
    batch = crowd(HUNT, prey_strategy="linear", **TURNOVER)
    played(batch)
    state, there = batch.state(), active(batch)
    assert_array_equal(state[:, -11:-1], there)
    assert not state[:, :20].reshape(3, 10, 2)[~there].any()


def test_a_predator_whose_cell_is_taken_enters_at_the_nearest_empty_one():
    layout = {"predator_positions": [(3, 3), (2, 3)], "prey_positions": [(6, 6)]}
    batch = make_batch(HUNT, n_predators=2, n_prey=1, layout=layout | {"join_steps": [2, 0]})
    batch.reset(seed=0)
    batch.step([[0, 3]])
    assert batch.scene().predator_positions.tolist() == [[[-1, -1], [3, 3]]]
    batch.step([[1, 0]])
    assert batch.scene().predator_positions.tolist() == [[[2, 3], [3, 3]]]


def test_live_beliefs_follow_a_team_that_opens():
    batch = crowd(HUNT)
    batch.reset(seed=0)
    live = batch.live_beliefs()
    played(batch, leave_steps=np.arange(10))
    assert_equal(live, batch.beliefs())


@BOTH_DOMAINS
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"team_range": 3}, r"must be \(least, greatest\)"),
        ({"team_range": (5, 4)}, r"team_range\[1\]"),
        ({"team_range": (1, 11)}, "there are 10 agents"),
        ({"leave_probability": 1.5}, "leave_probability"),
        ({"join_probability": 0.5}, "nobody leaves"),
        ({"team_range": (4, 4), "leave_probability": 0.5}, "must always have 4"),
        ({"layout": {"join_steps": [-1] * 10}}, r"join_steps\[0\]"),
        ({"layout": {"leave_steps": [np.nan] * 10}}, r"leave_steps\[0\]"),
        ({"layout": {"leave_steps": [1, 2]}}, "leave_steps must have shape"),
    ],
)
def test_bad_settings_are_refused(env_id, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make_config(env_id, CROWDS[env_id] | settings)
