"""`JaxEnv` against the batch that it stands for, and under JAX's transformations."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import cache, partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.errors import JaxRuntimeError
from numpy.testing import assert_array_equal, assert_equal

from rover_envs import TeamRule, credit, make_batch, make_env, register
from rover_envs.api.jax import JaxEnv
from tests.snippets import DOCS, run_page

pytestmark = pytest.mark.trainers

ROVERS, HUNT = "rover_classic_v0", "predator_prey_v0"
KEY = jax.random.key(0)
AS_IT_RUNS = (
    JaxRuntimeError,
    ValueError,
)  # JAX raises the second from a function that has run before
SMALL = {"n_rovers": 4, "max_cycles": 5}
SMALL_HUNT = {"grid_size": 4, "n_predators": 8, "n_prey": 1, "max_cycles": 6}


def ripen(world):
    world.poi_values += world.rover_positions[:, :1, 0] > 15


def drain(world):
    world.variables["battery"] -= world.random.uniform(4)


OPEN = {"team_range": (2, 4), "join_probability": 0.3, "leave_probability": 0.3}
BATTERY = {
    "variables": {"battery": ("agent", 2.0)},
    "dynamics": drain,
    "features": {"battery": lambda scene: scene.variables["battery"]},
}


def steps_taken(scene, objectives):
    return np.ones_like(objectives.local) * scene.step[:, None]


CASES = {
    "classic": (ROVERS, SMALL),
    "noisy": (ROVERS, SMALL | {"action_noise": 0.1, "sensor_noise": 0.1}),
    "symbols": (ROVERS, SMALL | {"actions": "discrete", "signal_size": 2}),
    "memory": (ROVERS, SMALL | {"actions": "discrete", "memory_steps": 2}),
    "vectors": ("rover_heterogeneous_v0", SMALL | {"vector_rewards": True}),
    "dynamics": (ROVERS, SMALL | {"dynamics": ripen, "scale_rewards": True}),
    "by episode": (ROVERS, SMALL | {"reward_mode": lambda run: run.objectives.local}),
    "open team with batteries": (ROVERS, SMALL | OPEN | BATTERY),
    "open hunt with batteries": (HUNT, SMALL_HUNT | OPEN | BATTERY | {"n_predators": 4}),
    "hunt": (HUNT, SMALL_HUNT | {"extras": ["active", "action_mask", "heard", "entities"]}),
    "own hunt": (
        HUNT,
        SMALL_HUNT | {"message_size": 2, "reward_mode": credit.Batched(steps_taken)},
    ),
}
every_case = pytest.mark.parametrize("case", CASES)
lucky_cases = pytest.mark.parametrize("case", ["noisy", "hunt"])


@cache
def env_of(case):
    env_id, settings = CASES[case]
    return JaxEnv(env_id, **settings)


@partial(jax.jit, static_argnums=0)
def sampled(env, key):
    keys = jax.random.split(key, env.num_agents)
    actions = jax.vmap(env.action_space(env.agents[0]).sample)(keys)
    return dict(zip(env.agents, actions, strict=True))


def rollout(env, key, n_steps=13):
    def step(state, key):
        results = env.step(key, state, sampled(env, jax.random.fold_in(key, 1)))
        return results[1], results

    return jax.lax.scan(step, env.reset(key)[1], jax.random.split(key, n_steps))[1]


def stacked(env, by_agent, axis=1):
    return np.stack([by_agent[agent] for agent in env.agents], axis)


def part(tree, index):
    return jax.tree.map(lambda leaf: np.asarray(leaf)[index], tree)


def assert_same(first, second):
    jax.tree.map(partial(assert_array_equal, strict=True), part(first, ...), part(second, ...))


@every_case
def test_it_plays_what_a_batch_plays_with_the_same_luck(case):
    env, (env_id, settings) = env_of(case), CASES[case]
    twin = make_batch(env_id, 20, **settings)
    words = jax.jit(jax.vmap(partial(jax.random.bits, shape=(8,), dtype=jnp.uint32)))
    keys = jax.random.split(KEY, (14, 20))
    observations, state = jax.vmap(env.reset)(keys[0])
    seeds = jax.vmap(partial(jax.random.bits, shape=(2,), dtype=jnp.uint32))(keys[0])
    expected, _ = twin.reset(seed=np.array(seeds).view(np.uint64)[:, 0])
    assert_array_equal(stacked(env, observations), expected)
    n_steps = np.zeros(20, int)
    endings = set()
    for each in keys[1:]:
        actions = jax.vmap(partial(sampled, env))(each)
        last, ended, *_ = jax.vmap(env.step_env)(each, state, actions)
        observations, state, rewards, dones, info = jax.vmap(env.step)(each, state, actions)

        twin._reseed(np.arange(20), np.array(words(each)).view(np.uint64))
        step = twin.step(stacked(env, actions))
        done = step.terminated | step.truncated
        assert_array_equal(stacked(env, last), step.observations)
        assert_array_equal(stacked(env, rewards), step.rewards.astype(np.float32), strict=True)
        assert_array_equal(stacked(env, dones), done, strict=True)
        assert_array_equal([dones["__all__"], ended.done], [done[:, 0]] * 2)
        assert_array_equal(info.pop("truncated"), step.truncated)
        assert info.keys() == step.info.keys()
        for name in twin.info_types:
            values = step.info[name].astype(info[name].dtype)
            assert_array_equal(info[name].T, [values] * env.num_agents)
        n_steps += 1
        assert_array_equal(ended.step, n_steps)
        endings |= set(n_steps[done[:, 0]])
        n_steps[done[:, 0]] = 0

        expected, _ = twin.reset(worlds=done[:, 0])
        assert_array_equal(stacked(env, observations), expected)
        assert_same(jax.vmap(env.get_obs)(state), observations)
        assert_array_equal(jax.vmap(env.get_world_state)(state), twin.state())
        assert_same({name: info[name] for name in twin.extra_spaces}, twin.extras())
        assert_same(jax.vmap(env.get_extras)(state), twin.extras())
        assert_array_equal(state.snapshot, twin.snapshot())
        assert_array_equal(state.step, n_steps)
        assert not state.done.any()
    assert env.max_cycles in endings
    assert len(endings) > 1 or case != "hunt"


@every_case
def test_a_world_plays_the_same_alone_and_in_nested_maps(case):
    play = jax.jit(partial(rollout, env_of(case)))
    keys = jax.random.split(KEY, (2, 9))
    together = jax.vmap(jax.vmap(play))(keys)
    for place in (0, 0), (0, 8), (1, 3):
        assert_same(part(together, place), play(keys[place]))


@lucky_cases
@pytest.mark.parametrize("axes", [(0, None, None), (None, 0, None), (None, None, 0)])
def test_any_one_argument_can_be_mapped_inside_a_map_of_the_others(case, axes):
    env = env_of(case)
    keys = jax.random.split(KEY, 3)
    arguments = keys, jax.vmap(env.reset)(keys)[1], jax.vmap(partial(sampled, env))(keys)
    others = tuple(0 if axis is None else None for axis in axes)
    results = jax.vmap(jax.vmap(env.step, axes), others)(*arguments)
    for outer, inner in np.ndindex(3, 3):
        own = [
            jax.tree.map(lambda leaf, at=outer if axis is None else inner: leaf[at], argument)
            for argument, axis in zip(arguments, axes, strict=True)
        ]
        assert_same(part(results, (outer, inner)), env.step(*own))
    observations = stacked(env, results[0], 2)
    assert (observations[0, 0] != observations[0, 1]).any()


@lucky_cases
def test_a_state_is_left_as_it_was_and_can_be_stepped_again(case):
    env = env_of(case)
    _, state = env.reset(KEY)
    before = np.array(state.snapshot)
    actions = sampled(env, KEY)
    first = env.step(KEY, state, actions)

    @jax.jit
    def twice(state):
        other = env.step(jax.random.key(1), state, actions)
        return other, env.get_obs(state), env.step(KEY, state, actions), state

    _, observations, again, returned = twice(state)
    assert_same(again, first)
    assert_same(observations, env.reset(KEY)[0])
    assert_array_equal([state.snapshot, returned.snapshot], [before] * 2)
    with jax.disable_jit():
        assert_same(env.step(KEY, state, actions), first)
    assert_array_equal(state.snapshot, before)


@lucky_cases
def test_threads_share_an_env(case):
    play = jax.jit(jax.vmap(partial(rollout, env_of(case), n_steps=60)))
    keys = list(jax.random.split(KEY, (8, 16)))
    expected = [jax.device_get(play(each)) for each in keys]
    with ThreadPoolExecutor(4) as pool:
        assert_same(list(pool.map(lambda each: jax.device_get(play(each)), keys)), expected)


@pytest.mark.parametrize("case", ["by episode", "hunt"])
def test_copies_and_more_threads_play_the_same(case):
    env, (env_id, settings) = env_of(case), CASES[case]
    keys = jax.random.split(KEY, 5)
    expected = jax.vmap(partial(rollout, env))(keys)
    threaded = JaxEnv(env_id, n_threads=2, **settings)
    for other in deepcopy(env), pickle.loads(pickle.dumps(env)), threaded:
        assert_same(jax.vmap(partial(rollout, other))(keys), expected)


@lucky_cases
def test_the_route_for_accelerators_plays_the_same(case, monkeypatch):
    env_id, settings = CASES[case]
    keys = jax.random.split(KEY, (2, 3))
    expected = jax.vmap(jax.vmap(partial(rollout, env_of(case))))(keys)
    monkeypatch.setattr(jax.lax, "platform_dependent", lambda *given, cpu, default: default(*given))
    assert_same(jax.vmap(jax.vmap(partial(rollout, JaxEnv(env_id, **settings))))(keys), expected)


@lucky_cases
def test_an_ended_world_stays_until_step_restarts_it(case):
    env = env_of(case)
    start = env.reset(jax.random.key(7))
    observations, state = env.reset(KEY)
    actions = sampled(env, KEY)
    while not state.done:
        restarted = env.step(KEY, state, actions, start[1])
        observations, state, rewards, dones, info = env.step_env(KEY, state, actions)
        onward = start if state.done else (observations, state)
        assert_same(restarted, (*onward, rewards, dones, info | env.get_extras(onward[1])))
    seen, after, rewards, dones, _ = env.step_env(jax.random.key(1), state, actions)
    assert_same((seen, after), (observations, state))
    assert not any(rewards.values()) and all(dones.values())
    first, second = (env.step(key, state, actions)[1] for key in jax.random.split(KEY))
    assert first.step == 0 and (env.get_world_state(first) != env.get_world_state(second)).any()


def test_the_next_episode_keeps_the_pois_that_the_task_keeps():
    settings = {"max_cycles": 1, "poi_change_fraction": 0.3}
    env, viewer = JaxEnv(ROVERS, **settings), make_env(ROVERS, **settings)
    _, first = env.reset(KEY)
    places = []
    for state in first, env.step(KEY, first, sampled(env, KEY))[1]:
        viewer.restore(state.snapshot)
        places.append(viewer.scene().poi_positions)
    assert (places[0] == places[1]).all(axis=1).sum() == 7


def test_a_rule_keeps_the_values_that_it_read_when_the_env_was_made():
    def pay(attendance, value, terms):
        return 1.0, worth, True

    layout = {"rover_positions": [[1, 1]], "poi_positions": [[1, 1]]}
    envs = []
    for worth in 2.0, 3.0:  # noqa: B007
        envs.append(JaxEnv(ROVERS, n_rovers=1, n_pois=1, layout=layout, team_rule=TeamRule(pay)))
    for env, expected in zip(envs, (2, 3), strict=True):
        info = jax.vmap(partial(rollout, env, n_steps=1))(jax.random.split(KEY))[4]
        assert_array_equal(info["team_score"], expected)


def test_an_id_of_ones_own():
    register("jax_pair_v0", "rover_heterogeneous_v0", n_rovers=4, actions="discrete")
    env = JaxEnv("jax_pair_v0")
    assert (env.name, env.num_agents, env.config.actions) == ("jax_pair_v0", 4, "discrete")
    assert env.agents == make_env("jax_pair_v0").possible_agents
    assert [agent for kind in env.agent_classes.values() for agent in kind] == env.agents
    assert len(env.agent_classes) == 2


@pytest.mark.parametrize(("case", "n_flags"), [("memory", 9), ("symbols", 11), ("hunt", 5)])
def test_every_discrete_action_is_available(case, n_flags):
    env = env_of(case)
    _, states = jax.vmap(env.reset)(jax.random.split(KEY, 3))
    flags = stacked(env, jax.vmap(env.get_avail_actions)(states))
    assert_array_equal(flags, np.ones((3, env.num_agents, n_flags), bool), strict=True)


def test_a_failed_rover_can_only_stay():
    layout = {"failure_steps": [1, np.inf]}
    env = JaxEnv(ROVERS, n_rovers=2, actions="discrete", layout=layout)
    state = env.step(KEY, env.reset(KEY)[1], sampled(env, KEY))[1]
    assert_array_equal(stacked(env, env.get_avail_actions(state), 0), [[1] + [0] * 8, [1] * 9])


@pytest.mark.parametrize("case", ["classic", "symbols", "hunt"])
def test_the_spaces_hold_what_the_batchs_hold(case):
    env, (env_id, settings) = env_of(case), CASES[case]
    agent = env.agents[0]
    space, plain = env.action_space(agent), make_batch(env_id, **settings).action_space
    draws = jax.vmap(space.sample)(jax.random.split(KEY, 200))
    assert (draws.shape[1:], draws.dtype) == (space.shape, space.dtype)
    for action in np.concatenate([draws - 1, draws, draws + 1]):
        assert space.contains(action) == plain.contains(action)
    assert jax.vmap(space.contains)(draws).all()
    assert not jax.vmap(space.contains)(draws + 1).all()
    assert not jax.vmap(space.contains)(draws - 1).all()
    assert not space.contains(draws[0] * np.nan)
    observations, state = env.reset(KEY)
    assert env.observation_space(agent).shape == observations[agent].shape
    assert env.observation_space(agent).contains(observations[agent])
    assert env.world_state_space.contains(env.get_world_state(state))


@pytest.mark.parametrize(
    ("case", "convert"),
    [
        ("classic", lambda action: action.tolist()),
        ("classic", lambda action: np.array(action, np.float64)),
        ("classic", lambda action: action.astype(jnp.bfloat16)),
        ("hunt", int),
        ("hunt", np.int64),
        ("hunt", np.float32),
        ("hunt", lambda action: action[None]),  # as JaxMARL's scripts pass them
    ],
)
def test_other_forms_of_an_action_and_a_key_act_the_same(case, convert):
    env = env_of(case)
    _, state = env.reset(KEY)
    actions = jax.tree.map(lambda each: jnp.round(each * 8) / 8, sampled(env, KEY))
    given = {agent: convert(action) for agent, action in actions.items()}
    assert_same(env.step(jax.random.PRNGKey(0), state, given), env.step(KEY, state, actions))


@pytest.mark.parametrize(
    ("case", "action", "error", "message"),
    [
        ("classic", [0.0, np.nan], AS_IT_RUNS, "the action of rover_1 is NaN or infinite"),
        ("classic", [0.0] * 3, ValueError, r"rover_1 must have shape \(2,\), not \(3,\)"),
        ("memory", 9, AS_IT_RUNS, "rover_1 must be a whole number from 0 to 8"),
        ("hunt", 1.5, AS_IT_RUNS, "predator_1 must be whole and lie in Discrete"),
        ("hunt", [1, 1], ValueError, r"predator_1 must have shape \(\), not \(2,\)"),
    ],
)
def test_a_bad_action_is_named_and_harms_no_later_call(case, action, error, message):
    env = env_of(case)
    _, state = env.reset(KEY)
    actions = sampled(env, KEY)
    expected = env.step(KEY, state, actions)
    with pytest.raises(error, match=message):
        jax.block_until_ready(env.step(KEY, state, actions | {env.agents[1]: action}))
    assert_same(env.step(KEY, state, actions), expected)


def test_other_bad_input_is_named():
    env = env_of("classic")
    observations, state = env.reset(KEY)
    actions = sampled(env, KEY)
    damaged = state._replace(snapshot=state.snapshot.at[20].add(1))
    many = jax.vmap(env.reset)(jax.random.split(KEY))[1]
    for given, error, message in [
        ((state, {"rover_0": actions["rover_0"]}), ValueError, "missing action for rover_1"),
        ((state, actions | {"rover_99": 0}), ValueError, "rover_99"),
        ((state, jnp.zeros((12, 2))), TypeError, "a dict by agent name"),
        ((observations, actions), TypeError, "must be a JaxState"),
        ((many, actions), ValueError, "use jax.vmap"),
        ((jax.tree.map(jnp.float32, state), actions), TypeError, "must stay uint32"),
        ((env_of("hunt").reset(KEY)[1], actions), ValueError, "other settings"),
        ((env_of("noisy").reset(KEY)[1], actions), AS_IT_RUNS, "other settings"),
        ((damaged, actions), AS_IT_RUNS, "damaged"),
    ]:
        with pytest.raises(error, match=message):
            jax.block_until_ready(env.step(KEY, *given))
    with pytest.raises(ValueError, match='set actions="discrete"'):
        env.get_avail_actions(state)
    with pytest.raises(ValueError, match="without bounds"):
        env.observation_space("rover_0").sample(KEY)
    with pytest.raises(AttributeError, match="max_cycles"):
        env.max_cycles = 3
    with pytest.raises(ValueError, match="n_worlds"):
        JaxEnv(ROVERS, n_worlds=4)
    with pytest.raises(ValueError, match=r"poi_values must have shape \(1, 10\)"):
        JaxEnv(ROVERS, layout={"poi_values": np.ones((4, 10))})


def test_a_policy_gradient_passes_round_the_env():
    env = env_of("classic")

    def loss(mean):
        actions = dict.fromkeys(env.agents, jax.lax.stop_gradient(mean))
        observations, *_ = env.step(KEY, env.reset(KEY)[1], actions)
        return observations["rover_0"][:2] @ mean, observations["rover_0"][:2]

    assert_array_equal(*jax.grad(loss, has_aux=True)(jnp.ones(2)))


def test_rewards_have_64_bits_where_jax_has():
    env, twin = JaxEnv(ROVERS), make_batch(ROVERS)
    actions = dict.fromkeys(env.agents, np.array([0.3, 0.1]))
    with jax.enable_x64():
        _, state = env.reset(KEY)
        rewards = jax.lax.scan(lambda now, _: env.step(KEY, now, actions)[1:3], state, length=40)[1]
    twin.restore(state.snapshot)
    expected = [twin.step([list(actions.values())]).rewards[0] for _ in range(40)]
    assert_array_equal(stacked(env, rewards), expected, strict=True)
    assert np.any(expected)


def test_the_page_scores_each_policy_in_each_world():
    page = run_page(DOCS / "jax.md")
    assert page["scores"].shape == (8, 32)
    assert len(np.unique(page["scores"].mean(axis=1))) == 8
    assert len(np.unique(page["scores"].mean(axis=0))) == 32


def test_bfloat16_acts_as_float32_does():
    batch, twin = make_batch("rover_classic_v0"), make_batch("rover_classic_v0")
    batch.reset(seed=0), twin.reset(seed=0)
    actions = jnp.linspace(-1, 1, 24, dtype=jnp.bfloat16).reshape(1, 12, 2)
    assert_equal(tuple(batch.step(actions)), tuple(twin.step(np.array(actions, np.float32))))
