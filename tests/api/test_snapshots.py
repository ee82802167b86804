"""A restored world goes on as the original does, and nothing else is restored."""

from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal, assert_equal

import rover_envs
from rover_envs import credit, make_batch, make_env, make_vec
from tests.playing import play, random_actions, vector_actions
from tests.predator_prey.test_properties import worlds as hunts
from tests.rovers.random_scenarios import TEAM_RULES, random_scoring, with_every_feature
from tests.rovers.test_scenarios_against_reference import SENSORS
from tests.sampling import sampled

CLASSIC, HUNT = "rover_classic_v0", "predator_prey_v0"
BOTH_DOMAINS = pytest.mark.parametrize("env_id", [CLASSIC, HUNT])
LUCK_AND_MEMORY = {
    "action_noise": 0.2,
    "sensor_noise": 0.1,
    "signal_size": 2,
    "loss_probability": 0.3,
    "memory_steps": 2,
    "poi_change_fraction": 0.5,
}

TURNOVER = {"team_range": (2, 6), "join_probability": 0.3, "leave_probability": 0.2}


def report(batch, worlds):
    """All that can be read of some worlds."""
    parts = [batch.state(), *batch.objectives(), *batch.scene(), *batch.metrics().values()]
    if hasattr(batch, "beliefs"):
        parts += [*batch.beliefs(), batch.heard()]
    recorded = worlds if batch.config.record_trajectories else []
    return [part[worlds] for part in parts], [batch.episode(world).scenes for world in recorded]


def assert_same_future(original, copy, origins):
    """Through the ending and the whole next episode. Copy i is of world `origins[i]`."""
    every = list(range(copy.n_worlds))
    for episode in range(2):
        for actions in random_actions(original, 2 * original.max_cycles, seed=episode):
            assert_equal(report(copy, every), report(original, origins))
            if not copy.n_running:
                break
            expected, step = original.step(actions), copy.step(actions[origins])
            assert_equal(step[:4], [part[origins] for part in expected[:4]])
        assert not copy.n_running
        assert_array_equal(copy.reset()[0], original.reset()[0][origins])


def assert_restores(env_id, chosen, seed):
    rng = np.random.default_rng(seed)
    original = make_batch(env_id, 3, **chosen)
    original.reset(seed=seed)
    observations, info = original.reset()
    for actions in random_actions(original, rng.integers(original.max_cycles + 1), seed):
        if original.n_running:
            observations, *_, info = original.step(actions)
    origins = rng.integers(3, size=rng.choice([1, 2, 7])).tolist()
    copy = make_batch(env_id, len(origins), n_threads=2, **chosen)
    if seed % 2:  # with a past of its own
        copy.reset(seed=seed + 1)
        copy.step(random_actions(copy, 1)[0])
    restored = copy.restore(original.snapshot()[origins])
    assert_equal(restored, (observations[origins], {k: v[origins] for k, v in info.items()}))
    assert_same_future(original, copy, origins)


@BOTH_DOMAINS
@pytest.mark.parametrize("seed", range(3))
def test_open_teams(env_id, seed):
    own = LUCK_AND_MEMORY if env_id == CLASSIC else {"message_delay": 1, "grid_size": 5}
    n_agents = len(make_batch(env_id).agents)
    layout = {"join_steps": np.arange(n_agents), "leave_steps": np.arange(n_agents) + 6}
    assert_restores(env_id, own | TURNOVER | {"layout": layout, "max_cycles": 9}, seed)


@pytest.mark.parametrize("seed", range(3))
def test_a_range_for_each_predator_with_messages_on_their_way(seed):
    radio = {"comm_range": range(8), "message_delay": 2, "grid_size": 9, "max_cycles": 9}
    assert_restores(HUNT, radio | TURNOVER, seed)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("mode", sampled(["dpp", "standing_still", "indirect_trajectory"], "dpp"))
def test_a_random_rover_scenario_goes_on_with_the_same_bits(mode, seed):
    scenario = with_every_feature(random_scoring(seed, TEAM_RULES[:5])) | SENSORS
    assert_restores(CLASSIC, scenario | LUCK_AND_MEMORY | {"reward_mode": mode}, seed)


@settings(max_examples=25, deadline=None)
@given(hunts(), st.integers(0, 1000), st.booleans())
def test_a_random_hunt_goes_on_with_the_same_bits(hunt, seed, recorded):
    assert_restores(HUNT, hunt[0] | {"record_trajectories": recorded}, seed)


def test_every_id_goes_on_with_the_same_bits(env_id):
    assert_restores(env_id, {}, seed=3)


@BOTH_DOMAINS
def test_a_users_reward_is_not_paid_twice(env_id):
    def by_step():
        return credit.Batched(lambda scene, objectives: objectives.local + scene.step[:, None])

    original, copy = (make_batch(env_id, 2, reward_mode=by_step(), max_cycles=5) for _ in range(2))
    original.reset(seed=0)
    original.step(random_actions(original, 1)[0])
    copy.restore(original.snapshot())
    assert_same_future(original, copy, [0, 1])


@pytest.mark.parametrize("grown", ["original", "copy", "each in one way"])
def test_a_batch_that_once_had_longer_episodes_or_moving_pois_is_no_stranger(grown):
    chosen = {"time_window": 30, "observation_radius": 12, "max_cycles": 4}
    original, copy = (make_batch(CLASSIC, 2, record_trajectories=True, **chosen) for _ in range(2))
    longer = copy if grown == "copy" else original
    moving = original if grown == "original" else copy
    longer.max_cycles = 7
    for batch in (original, copy):
        layout = {"poi_velocities": [(0.5, 0)] * 10} if batch is moving else {}
        batch.reset(seed=1, options={"layout": layout})
        for actions in random_actions(batch, 2):
            batch.step(actions)
    longer.max_cycles = 4
    copy.restore(original.snapshot()[::-1])
    assert original.objectives().system.all()
    assert_same_future(original, copy, [1, 0])


@BOTH_DOMAINS
def test_a_mask_takes_and_replaces_only_its_worlds(env_id):
    batch = make_batch(env_id, 4, max_cycles=5)
    batch.reset(seed=0)
    before = deepcopy(batch)
    saved = batch.snapshot(worlds=[False, True, False, True])
    assert_array_equal(saved, batch.snapshot()[1::2])
    batch.restore(saved[:0], worlds=[False] * 4)
    batch.restore(saved.tolist(), worlds=[True, False, True, False])
    assert_same_future(deepcopy(before), deepcopy(batch), [1, 1, 3, 3])
    batch.restore(saved[1].astype(float))
    assert_same_future(before, batch, [3] * 4)
    with pytest.raises(RuntimeError, match="must cover all worlds"):
        make_batch(env_id, 2, max_cycles=5).restore(saved[0], worlds=[True, False])
    with pytest.raises(RuntimeError, match="before reset"):
        make_batch(env_id).snapshot()


@pytest.mark.parametrize(("env_id", "chosen"), [(CLASSIC, {"action_noise": 0.3}), (HUNT, {})])
def test_a_seed_gives_each_copy_luck_of_its_own(env_id, chosen):
    batch = make_batch(env_id, 3, **chosen)
    batch.reset(seed=0)
    saved, start = batch.snapshot()[0], batch.state()[0]
    batch.restore(saved, seed=[5, 6, 5])
    assert (batch.state() == start).all()
    for actions in random_actions(batch, 10):
        batch.step(actions[[0, 0, 0]])
    for _ in range(2):
        one, other, same = batch.state()
        assert (one == same).all() and (one != other).any()
        batch.reset()


@BOTH_DOMAINS
def test_damage_to_any_word_is_refused_and_changes_nothing(env_id):
    batch = make_batch(env_id, 2)
    batch.reset(seed=0)
    saved = batch.snapshot()
    batch.step(random_actions(batch, 1)[0])
    before = batch.snapshot()
    for word in range(saved.shape[1]):
        damaged = saved.copy()
        damaged[1, word] ^= np.uint32(1 << word % 32)
        with pytest.raises(ValueError, match="row 1 of the snapshot is damaged"):
            batch.restore(damaged)
    spliced = np.where(np.arange(saved.shape[1]) < 40, saved, before)
    cut = saved[:, :-1], saved[:, :3], saved[:1], saved[None], 7, np.pad(saved, ((0, 0), (0, 1)))
    for bad in (spliced, saved.astype(np.float32), 0 * saved, saved * np.nan, batch.state(), *cut):
        with pytest.raises(ValueError, match="snapshot"):
            batch.restore(bad)
    with pytest.raises(TypeError, match="snapshot"):
        batch.restore(saved.astype(str))
    assert_array_equal(batch.snapshot(), before)


@pytest.mark.parametrize(
    ("env_id", "other"),
    [
        (HUNT, {}),
        (CLASSIC, {"n_pois": 11}),
        (CLASSIC, {"observation_radius": 3.5}),
        (CLASSIC, {"max_cycles": 7}),
        (CLASSIC, {"dynamics": lambda world: world.poi_values.fill(2)}),
    ],
)
def test_a_row_of_other_settings_is_refused(env_id, other):
    batch = make_batch(CLASSIC, dynamics=lambda world: world.poi_values.fill(1))
    own = {"dynamics": batch.config.dynamics} if env_id == CLASSIC else {}
    stranger = make_batch(env_id, **own | other)
    stranger.reset(seed=0)
    with pytest.raises(ValueError, match="other settings"):
        batch.restore(stranger.snapshot())


def test_a_row_of_another_version_is_refused(monkeypatch):
    batch = make_batch(CLASSIC)
    batch.reset(seed=0)
    saved = batch.snapshot()
    monkeypatch.setattr(rover_envs, "__version__", "0.0.1")
    with pytest.raises(ValueError, match="another version"):
        make_batch(CLASSIC).restore(saved)


@BOTH_DOMAINS
def test_a_pettingzoo_env_goes_back_and_forth(env_id):
    env, fresh = (make_env(env_id, max_cycles=5, render_mode="rgb_array") for _ in range(2))
    first, start, picture = env.reset(seed=0), env.snapshot(), env.render()
    played, end = play(env), env.snapshot()
    assert_equal(env.restore(start), first)
    assert_array_equal(play(env), played)
    fresh.restore(end)
    assert fresh.agents == []
    fresh.restore(start)
    assert_array_equal(fresh.render(), picture)


@BOTH_DOMAINS
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("n_steps", [2, 3])
def test_a_vector_env_goes_on_through_its_autoresets(env_id, mode, n_steps):
    vec, copy = (make_vec(env_id, 2, autoreset_mode=mode, max_cycles=3) for _ in range(2))
    vec.reset(seed=0)
    actions = vector_actions(vec, 10)
    for each in actions[:n_steps]:
        observations = vec.step(each)[0]
    assert_array_equal(copy.restore(vec.snapshot())[0], observations)
    for each in actions[n_steps:]:
        assert_equal(copy.step(each)[:4], vec.step(each)[:4])
