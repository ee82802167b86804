"""A user's own state and observations, in both domains."""

import copy
import pickle
from itertools import islice

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pettingzoo.test import parallel_api_test
from scipy import stats

import rover_envs
from rover_envs import credit, make_batch, make_config, make_env, make_vec, uniform_actions

CLASSIC, PREY = "rover_classic_v0", "predator_prey_v0"
SIZES = {CLASSIC: {"n_rovers": 5, "n_pois": 3}, PREY: {"n_predators": 5, "n_prey": 3}}
VARIABLES = {"fuel": ("agent", 10), "age": ("target", 0.5), "wind": ("world", [1, 2])}
FEATURES = {
    "fuel": lambda scene: scene.variables["fuel"] / 10,
    "wind": lambda scene: scene.variables["wind"][:, None].repeat(5, axis=1),
}


def weather(world):
    world.variables["fuel"] -= np.arange(5)
    world.variables["age"] = world.variables["age"] + 1
    world.variables["wind"] += world.random.normal(2)


OWN = {"variables": VARIABLES, "dynamics": weather, "features": FEATURES}


@pytest.fixture(params=[CLASSIC, PREY])
def domain(request):
    return request.param


def new(domain, n_worlds=3, seed=0, **settings):
    batch = make_batch(domain, n_worlds, **SIZES[domain] | {"max_cycles": 8} | settings)
    batch.reset(seed=seed)
    return batch


def play(batch, n_steps, seed=0):
    return [batch.step(actions) for actions in islice(uniform_actions(batch, seed), n_steps)]


def assert_same_steps(these, those):
    for this, that in zip(these, those, strict=True):
        for a, b in zip(this[:4], that[:4], strict=True):
            assert_array_equal(a, b)


def test_variables_start_change_and_start_again(domain):
    batch = new(domain, **OWN)
    start = batch.scene().variables
    assert {name: each.shape for name, each in start.items()} == {
        "fuel": (3, 5),
        "age": (3, 3),
        "wind": (3, 2),
    }
    play(batch, 2)
    later = batch.scene().variables
    assert_array_equal(later["fuel"], [[10, 8, 6, 4, 2]] * 3)
    assert_array_equal(later["age"], np.full((3, 3), 2.5))
    assert_array_equal(start["wind"], [[1, 2]] * 3)  # a scene is the caller's to keep

    observations, _ = batch.reset(worlds=[False, True, False])
    for name, now in batch.scene().variables.items():
        assert_array_equal(now, [later[name][0], start[name][1], later[name][2]])
    assert observations[:, 4, -3].tolist() == pytest.approx([0.2, 1, 0.2])
    for worlds in (slice(1, 3), slice(None, None, -2), slice(0, 0)):
        assert_array_equal(batch.scene(worlds).variables["wind"], now[worlds])


@pytest.mark.parametrize(
    ("domain", "settings"),
    [
        (CLASSIC, {}),
        (CLASSIC, {"memory_steps": 2, "observe_time": True, "signal_size": 2, "sensor_noise": 1}),
        (PREY, {}),
        (PREY, {"observation": "binary", "message_size": 2}),
        (PREY, {"n_prey": 14}),
    ],
)
def test_they_are_appended_and_change_nothing_else(domain, settings):
    plain = new(domain, **settings)
    own = new(domain, n_threads=2, reuse_buffers=True, **OWN, **settings)
    assert own.observation_names == (*plain.observation_names, "fuel", "wind_0", "wind_1")
    for number, actions in enumerate(islice(uniform_actions(plain, 0), 11)):
        if number == 4:  # so that the others end first, and stand still beside it
            plain.reset(worlds=[True, False, False])
            own.reset(worlds=[True, False, False])
        step, expected = own.step(actions), plain.step(actions)
        variables = own.scene().variables
        assert_array_equal(step.observations[..., :-3], expected.observations)
        assert_array_equal(step.observations[..., -3], np.float32(variables["fuel"] / 10))
        assert_array_equal(step.observations[:, 3, -2:], np.float32(variables["wind"]))
        assert_array_equal(step.rewards, expected.rewards)
        assert_array_equal(own.state(), np.float32(np.hstack([plain.state(), *variables.values()])))
        assert step.observations[1, 2] in own.observation_space
        assert own.state()[1] in own.state_space
    assert variables["age"][:, 0].tolist() == [7.5, 8.5, 8.5]


def test_a_recording_has_the_variables(domain):
    batch = new(domain, record_trajectories=True, **OWN)
    winds = [batch.scene().variables["wind"][2]]
    for _ in range(3):
        play(batch, 1)
        winds.append(batch.scene().variables["wind"][2])
    batch.reset(worlds=[True, False, False])
    batch.max_cycles = 300  # which moves the arrays
    recorded = pickle.loads(pickle.dumps(batch.episode(2).scenes)).variables
    assert_array_equal(recorded["wind"], winds)
    assert recorded["fuel"][:, 1].tolist() == [10, 9, 8, 7]
    assert not batch.episode(2).scenes.variables["fuel"].flags.writeable
    play(batch, 1)
    assert batch.episode(0).scenes.variables["fuel"][:, 1].tolist() == [10, 9]


def test_a_reward_can_read_them(domain):
    reward = credit.Batched(lambda scene, objectives: scene.variables["fuel"] - 10)
    (_, second) = play(new(domain, reward_mode=reward, **OWN), 2)
    assert_array_equal(second.rewards, [-np.arange(5)] * 3)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
@pytest.mark.parametrize("dynamics", [weather, None])
def test_a_copy_goes_on_alone(domain, copied, dynamics):
    batch = new(domain, **OWN | {"dynamics": dynamics})
    play(batch, 2)
    twin = copied(batch)
    assert_same_steps(play(batch, 3), play(twin, 3))
    assert_array_equal(batch.state(), twin.state())


@pytest.mark.parametrize("recorded", [False, True])
def test_they_come_through_a_snapshot(domain, recorded):
    settings = OWN | {"record_trajectories": recorded}
    batch = new(domain, **settings)
    last = play(batch, 3)[-1]
    many = make_batch(domain, 7, n_threads=2, max_cycles=8, **SIZES[domain], **settings)
    observations, _ = many.restore(batch.snapshot()[[2] * 7])
    assert_array_equal(observations[6], last.observations[2])
    for actions in islice(uniform_actions(batch, 1), 9):
        if not batch.n_running:
            assert_array_equal(many.reset()[0][6], batch.reset()[0][2])
        step = many.step(actions[[2] * 7])
        assert_array_equal(step.observations[6], batch.step(actions).observations[2])
        assert_array_equal(many.state()[6], batch.state()[2])
        if recorded:
            winds = many.episode(6).scenes.variables["wind"]
            assert_array_equal(winds, batch.episode(2).scenes.variables["wind"])

    many.restore(batch.snapshot()[2], seed=0)
    assert len(np.unique(many.scene().variables["wind"][:, 0])) == 1
    play(many, 1)
    assert len(np.unique(many.scene().variables["wind"][:, 0])) == 7


@pytest.mark.parametrize(
    "change",
    [
        {"variables": dict(reversed(VARIABLES.items()))},
        {"features": dict(reversed(FEATURES.items()))},
        {"features": FEATURES | {"fuel": lambda scene: scene.variables["fuel"]}},
    ],
)
def test_a_snapshot_with_others_is_refused(domain, change):
    with pytest.raises(ValueError, match="other settings"):
        new(domain, **OWN | change).restore(new(domain, **OWN).snapshot())


def draws_of(domain, n_worlds, seed, n_steps=3, **settings):
    drawn = []

    def draw(world):
        drawn.append(np.hstack([world.random.uniform(2), world.random.uniform()[:, None]]))

    batch = new(domain, n_worlds, seed, variables=VARIABLES, dynamics=draw, **settings)
    for _ in range(2):
        for _ in range(n_steps):
            batch.step(np.zeros((n_worlds, 5, *batch.action_space.shape)))
        batch.reset()
    return np.array(drawn)


def test_a_worlds_draws_follow_from_its_own_seed(domain):
    many = draws_of(domain, 4, [7, 8, 9, 10], n_threads=2)
    assert_array_equal(draws_of(domain, 1, 9), many[:, 2:3])
    assert len(np.unique(many)) == many.size


def test_draws_have_their_distributions(domain):
    drawn = {}

    def draw(world):
        drawn.update(uniform=world.random.uniform((20, 3)), normal=world.random.normal([60]))

    play(new(domain, 200, variables=VARIABLES, dynamics=draw), 1)
    uniform, normal = drawn["uniform"].ravel(), drawn["normal"].ravel()
    assert drawn["uniform"].shape == (200, 20, 3)
    assert stats.kstest(uniform, "uniform").pvalue > 1e-3
    assert stats.kstest(normal, "norm").pvalue > 1e-3
    assert abs(np.corrcoef(uniform, normal)[0, 1]) < 0.04
    assert abs(np.corrcoef(uniform[1:], uniform[:-1])[0, 1]) < 0.04


def assign(name, value):
    return lambda world: world.variables.update({name: value})


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        (lambda world: 1 / 0, ZeroDivisionError, "zero"),
        (lambda world: world.variables["wind"].fill(np.nan), ValueError, r"faulty.*'wind'.*nan"),
        (assign("age", np.full((3, 3), 1e31)), ValueError, r"faulty.*'age'\]\[0, 0\]"),
        (assign("fuel", 0), ValueError, r"faulty.*'fuel'.*shape \(3, 5\)"),
        (assign("fuel", [["a"] * 5] * 3), TypeError, r"faulty.*'fuel'.*real numbers"),
        (assign("feul", 0), ValueError, "did you mean 'fuel'"),
        (lambda world: world.variables["feul"], KeyError, "did you mean 'fuel'"),
        (lambda world: world.variables.clear(), ValueError, "faulty.*lacks 'age'"),
        (lambda world: setattr(world, "variables", None), TypeError, "dict of variables"),
        (lambda world: setattr(world, "fuel", 0), AttributeError, "fuel"),
        (lambda world: world.variables["fuel"] - 1, TypeError, "faulty must change its argument"),
        (lambda world: world.random.uniform(-1), ValueError, "shape"),
    ],
)
def test_a_step_whose_dynamics_fail_can_be_taken_again(domain, fault, error, words):
    faults = []

    def faulty(world):
        weather(world)
        return faults.pop()(world) if faults else None

    batch, twin = new(domain, **OWN | {"dynamics": faulty}), new(domain, **OWN)
    assert_same_steps(play(batch, 2), play(twin, 2))
    faults.append(fault)
    with pytest.raises(error, match=words):
        play(batch, 1, seed=5)
    assert_array_equal(batch.state(), twin.state())
    assert_same_steps(play(batch, 6), play(twin, 6))
    assert_array_equal(batch.reset()[0], twin.reset()[0])


def test_what_dynamics_writes_in_an_ended_world_is_ignored(domain):
    def spoil(world):
        world.variables["fuel"] = np.where(world.step[:, None] == 8, np.nan, np.ones(5, bool))

    batch = new(domain, 2, variables=VARIABLES, dynamics=lambda world: spoil(world) if on else None)
    on = False
    play(batch, 8)
    batch.reset(worlds=[True, False])
    on = True
    play(batch, 1)
    assert batch.scene().variables["fuel"].tolist() == [[1] * 5, [10] * 5]


def test_a_failed_difference_undoes_the_variables():
    def edit(scene):
        return {"positions": scene.rover_positions * (np.nan if scene.step[0] == 2 else 1)}

    batch = new(CLASSIC, reward_mode=credit.Difference(edit), **OWN)
    play(batch, 1)
    before = batch.state()
    with pytest.raises(ValueError, match="edit"):
        play(batch, 1)
    assert_array_equal(batch.state(), before)


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        (lambda fuel: fuel * np.nan, ValueError, r"features\['x'\]\[0, 0\].*nan"),
        (lambda fuel: fuel * 1e300, ValueError, r"features\['x'\]\[0, 0\]"),
        (lambda fuel: fuel[..., None], ValueError, r"features\['x'\].*shape \(3, 5\)"),
        (lambda fuel: None, TypeError, r"features\['x'\]"),
        (lambda fuel: fuel.fill(0), ValueError, "read-only"),
        (lambda fuel: 1 / 0, ZeroDivisionError, "zero"),
    ],
)
def test_after_a_feature_fails_the_batch_needs_a_reset(domain, fault, error, words):
    def feature(scene):
        return (fault if scene.step[0] == 2 else np.copy)(scene.variables["fuel"])

    batch = new(domain, **OWN | {"features": {"x": feature}})
    first = play(batch, 1)
    with pytest.raises(error, match=words):
        play(batch, 1)
    with pytest.raises(RuntimeError, match="call reset"):
        play(batch, 1)
    batch.reset(seed=0)
    assert_same_steps(play(batch, 1), first)


@pytest.mark.parametrize(
    "convert",
    [np.ndarray.tolist, np.asfortranarray, np.bool_, np.float16, lambda a: a.astype(">i2")],
)
def test_a_feature_may_give_any_kind_of_array(domain, convert):
    expected = np.random.default_rng(0).integers(2, size=(3, 5, 2))
    batch = new(domain, features={"x": lambda scene: convert(expected)})
    assert_array_equal(batch.reset()[0][..., -2:], expected)


def giving(shape):
    return lambda scene: np.ones(shape)


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"variables": ["fuel"]}, TypeError, "variables must be a dict"),
        ({"variables": {"fuel": 30}}, TypeError, r"variables\['fuel'\] must be \(\"agent\""),
        ({"variables": {"a b": ("agent", 0)}}, ValueError, "a name in variables"),
        ({"variables": {"fuel": ("agents", 0)}}, ValueError, "did you mean 'agent'"),
        ({"variables": {"fuel": ("agent", np.inf)}}, ValueError, r"variables\['fuel'\].*inf"),
        ({"variables": {"fuel": ("agent", "full")}}, TypeError, r"variables\['fuel'\].*numbers"),
        ({"variables": {"fuel": ("agent", [])}}, ValueError, r"variables\['fuel'\] is empty"),
        ({"features": giving((3, 5))}, TypeError, "features must be a dict"),
        ({"features": {"x": 1}}, TypeError, r"features\['x'\] must be a function"),
        ({"features": {"x": lambda scene: None}}, TypeError, "must return an array"),
        ({"features": {"x": giving(3)}}, ValueError, r"features\['x'\].*\(3, 5\), not \(3,\)"),
        ({"features": {"x": giving((3, 5, 2, 2))}}, ValueError, r"\(worlds, agents, k\)"),
        ({"features": {"x": giving((3, 5, 0))}}, ValueError, r"\(worlds, agents, k\)"),
        ({"features": {"x": giving((3, 5, 2)), "x_1": giving((3, 5))}}, ValueError, "has 'x_1'"),
        ({"features": FEATURES}, KeyError, "no variable 'fuel'.*`variables`"),
    ],
)
def test_bad_settings_are_refused_when_the_env_is_made(domain, settings, error, words):
    with pytest.raises(error, match=words):
        make_batch(domain, 3, **SIZES[domain], **settings)


def test_the_settings_are_held_as_plain_values(domain):
    given = {
        "fuel": ["agent", np.int32(10)],
        "age": ["target", 0.5],
        "wind": ["world", np.r_[1, 2]],
    }
    config = make_config(domain, {"variables": given})
    assert config == make_config(domain, {"variables": VARIABLES})
    assert hash(config) == hash(make_config(domain, {"variables": VARIABLES}))
    assert make_config(domain, {"variables": {}, "features": {}}) == make_config(domain, {})
    assert make_config(domain, OWN).interface["features"] == FEATURES


def test_the_adapters_follow(domain, own_id):
    rover_envs.register(own_id, domain, **SIZES[domain], **OWN, max_cycles=4)
    env = make_env(own_id)
    parallel_api_test(env, 10)
    observations, _ = env.reset(seed=0)
    assert observations[env.agents[0]][-3:].tolist() == [1, 1, 2]
    assert env.scene().variables["fuel"].tolist() == [10] * 5
    assert env.observation_names[-1] == "wind_1"
    team = gymnasium.make(own_id)
    assert team.reset(seed=0)[0] in team.observation_space

    vector = make_vec(own_id, 2, autoreset_mode="SameStep")
    vector.reset(seed=0)
    for _ in range(4):
        observations, *_, info = vector.step(vector.action_space.sample())
    assert observations in vector.observation_space
    assert observations[1, -3] == 1
    assert info["final_obs"][1][-3] == pytest.approx(0.6)


def test_draws_repeat_so_that_rewards_can_be_measured():
    def gusts(world):
        world.rover_positions += world.random.normal((12, 2))

    assert credit.measure(CLASSIC, dynamics=gusts, n_worlds=8).alignment.value == 1


# Rovers that stop.


@pytest.mark.parametrize("mode", ["difference", "dpp"])
def test_a_rover_that_is_stopped_is_one_that_failed(mode):
    steps = np.random.default_rng(0).integers(1, 12, (16, 5))

    def stop(world):
        stopped = world.step[:, None] >= steps
        world.rover_positions[stopped] = world.previous_rover_positions[stopped]
        world.rover_active = world.rover_active & ~stopped

    settings = {"reward_mode": mode, "world_size": 10, "team_size": 2, "frame": "world"}
    settings |= {"record_trajectories": True, "features": {"one": giving((16, 5))}}
    stopped = new(CLASSIC, 16, dynamics=stop, **settings)
    failed = new(CLASSIC, 16, layout={"failure_steps": steps}, **settings)
    played = play(stopped, 8)
    assert_same_steps(played, play(failed, 8))
    assert_array_equal(played[-1].observations.any(axis=2), steps > 8)
    episode = stopped.episode(3)
    assert_array_equal(episode.rover_active, np.arange(9)[:, None] < steps[3])
    without = [rover_envs.counterfactual(episode, remove=[rover]) for rover in range(5)]
    assert episode.objectives.difference == pytest.approx(episode.objectives.system - without)
    assert episode.objectives.difference.any()


def test_a_rover_ends_its_last_move_and_is_back_after_a_reset():
    batch = new(CLASSIC, 1, frame="world", dynamics=lambda world: world.rover_active.fill(False))
    start = batch.scene().rover_positions
    for _ in range(3):
        batch.step(np.ones((1, 5, 2)))
    assert_array_equal(batch.scene().rover_positions, start + 1)
    twin = make_batch(CLASSIC, **vars(batch.config))
    assert not twin.restore(batch.snapshot())[0].any()
    batch.reset()
    assert batch.scene().rover_active.all()


def test_a_feature_of_a_failed_rover_may_be_anything():
    features = {"x": lambda scene: np.where(scene.rover_active, 2, np.nan)}
    layout = {"failure_steps": [1, 9, 9, 1, 9]}
    (step,) = play(new(CLASSIC, 1, features=features, layout=layout), 1)
    assert step.observations[0, :, -1].tolist() == [0, 2, 2, 0, 2]


@pytest.mark.parametrize(
    ("active", "words"),
    [(np.ones((3, 5), bool), "for good"), (np.zeros((3, 5)), "boolean"), (False, r"\(3, 5\)")],
)
def test_rover_active_is_checked(active, words):
    def revive(world):
        world.rover_active = active

    batch = new(CLASSIC, dynamics=revive, failure_fraction=1, failure_step=1)
    with pytest.raises(ValueError, match=f"revive, rover_active.*{words}"):
        play(batch, 1)
    assert batch.scene().rover_active.all()


# Predators.


def test_predators_dynamics_see_the_step_and_its_start():
    def walk(world):
        moved = (world.predator_positions != world.previous_predator_positions).any(axis=-1)
        world.variables["fuel"] -= moved

    batch = new(PREY, variables=VARIABLES, dynamics=walk, record_trajectories=True)
    play(batch, 8)
    scenes = batch.episode(1).scenes
    moves = np.diff(scenes.predator_positions, axis=0).any(axis=-1).cumsum(axis=0)
    assert moves.any()
    assert_array_equal(scenes.variables["fuel"][1:], 10 - moves)


def test_predators_dynamics_can_change_only_variables():
    with pytest.raises(ValueError, match=r"'dynamics' does not apply.*variables"):
        make_batch(PREY, dynamics=weather)
    with pytest.raises(ValueError, match="read-only"):
        play(new(PREY, variables=VARIABLES, dynamics=lambda w: w.prey_positions.fill(1)), 1)
    with pytest.raises(AttributeError, match="but not prey_positions"):
        play(new(PREY, variables=VARIABLES, dynamics=lambda w: setattr(w, "prey_positions", 1)), 1)
