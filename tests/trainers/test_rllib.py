"""RLlib: the adapter under its real env runner, the example, and the docs page."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from ray.cluster_utils import Cluster
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule

from examples.rllib_ppo import Args, main
from rover_envs import make_batch, make_env, register
from rover_envs.api.rllib import RLlibEnv, TeamScore, agent_type, register_envs
from tests.api.test_extras import ALL, BOTH_DOMAINS, FAILING
from tests.snippets import DOCS, run_page
from tests.trainers.rewards import one_a_step

pytestmark = [pytest.mark.trainers, pytest.mark.usefixtures("loopback_only")]


def runner_of(env_id, seed=1, worker_index=0, n_envs=1, **settings):
    register_envs()
    types = sorted(set(map(agent_type, make_env(env_id).possible_agents)))
    config = (
        PPOConfig()
        .environment(env_id, env_config=settings, normalize_actions=False)  # which would round
        .multi_agent(policies=types, policy_mapping_fn=agent_type)
        .env_runners(num_env_runners=2 * bool(worker_index), num_envs_per_env_runner=n_envs)
        .callbacks(TeamScore)
        .debugging(seed=seed)
    )
    return MultiAgentEnvRunner(config, worker_index=worker_index)


def pois_in(runner):
    runner.sample(num_timesteps=1)
    return [env.unwrapped.env.scene().poi_positions for env in runner.env.envs]


def test_an_episode_ends_as_in_make_env_and_its_score_is_logged(env_id):
    runner, twin = runner_of(env_id, max_cycles=20, reward_scale=3), make_env(env_id, max_cycles=20)
    (episode,) = runner.sample(num_episodes=1)
    twin.reset(seed=1)
    for step in range(20):
        observations, rewards, terminated, truncated, infos = twin.step(episode.get_actions(step))
        assert episode.get_rewards(step) == {agent: 3 * each for agent, each in rewards.items()}
    for agent, own in episode.agent_episodes.items():
        assert (own.is_terminated, own.is_truncated) == (terminated[agent], truncated[agent])
        assert_array_equal(own.get_observations(-1), observations[agent])
    assert (episode.is_terminated, episode.is_truncated) == (terminated[agent], truncated[agent])
    assert runner.metrics.peek("team_score") == pytest.approx(infos[agent]["team_score"])


@pytest.mark.parametrize("seed", [None, 1])
def test_no_two_envs_of_a_run_share_a_world(seed):
    runners = [runner_of("rover_required_v0", seed, index, n_envs=2) for index in (1, 2)]
    pois = [each for runner in runners for each in pois_in(runner)]
    assert len(np.unique(pois, axis=0)) == 4


def test_a_bad_setting_is_named():
    with pytest.raises(ValueError, match="did you mean 'n_rovers'"):
        runner_of("rover_required_v0", n_rover=3)
    with pytest.raises(ValueError, match="reward_scale"):
        runner_of("rover_required_v0", reward_scale=0)
    with pytest.raises(ValueError, match="vector_rewards=False"):
        runner_of("rover_classic_v0", vector_rewards=True)


@pytest.mark.parametrize("reward", [one_a_step, "tests.trainers.rewards:one_a_step"])
def test_a_reward_of_ones_own_goes_in_the_env_config(reward):
    runner = runner_of("rover_classic_v0", reward_mode=reward, actions="discrete", max_cycles=5)
    (episode,) = runner.sample(num_episodes=1)
    assert episode.get_return() == 12 * 5


def test_remote_runners_get_a_registered_id_and_a_reward_by_name(own_id, tmp_path):
    register_envs()
    register(own_id, "rover_depleting_v0", n_rovers=3, max_cycles=10)
    reward = "tests.trainers.rewards:one_a_step"
    args = Args(own_id, reward, iterations=1, batch_size=600, num_env_runners=1, log_dir=tmp_path)
    assert [steps for steps, _ in main(args)["curve"]] == [600]


def test_the_example_learns_a_policy_per_type_and_restores_them(tmp_path):
    results = main(Args("rover_heterogeneous_v0", iterations=10, log_dir=tmp_path))
    assert [steps for steps, _ in results["curve"]] == [9600 * (i + 1) for i in range(10)]
    assert results["trained"] > 1.5 * results["random"]
    modules = next(tmp_path.glob("*/learner_group/learner/rl_module"))
    assert {path.name for path in modules.iterdir() if path.is_dir()} == {"blue", "green"}


def test_the_example_trains_predators_on_a_cluster_of_two_nodes(tmp_path):
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 200_000_000}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        cluster.add_node(**node)  # a CPU each, so that the two runners must spread over both
        args = Args(
            "predator_prey_v0",
            settings=json.dumps({"max_cycles": 30, "message_size": 2}),
            share_policy=True,
            iterations=2,
            batch_size=960,
            address=cluster.address,
            log_dir=tmp_path,
            eval_episodes=4,
        )
        results = main(args)
    finally:
        cluster.shutdown()
    assert [steps for steps, _ in results["curve"]] == [960, 1920]
    assert next(tmp_path.glob("*/learner_group/learner/rl_module/shared")).is_dir()


def test_the_docs_page():
    metrics = run_page(DOCS / "rllib.md")["metrics"]
    assert metrics["num_episodes"] == 4 and 0 < metrics["team_score_share"] < 1


@BOTH_DOMAINS
def test_extras_join_the_observations(env_id, settings):
    env = RLlibEnv(env_id, settings | {"extras": ALL})
    batch = make_batch(env_id, extras=ALL, **settings)
    env.reset(seed=1)
    batch.reset(seed=1)
    actions = {agent: env.action_spaces[agent].sample() for agent in env.agents}
    observations, *_, infos = env.step(actions)
    seen, *_, info = batch.step([list(actions.values())])
    assert env.observation_space.contains(observations)
    for number, agent in enumerate(env.agents):
        assert observations[agent].keys() == {"observations", *batch.extra_spaces} - {"active"}
        for name, own in observations[agent].items():
            assert_array_equal(own, info.get(name, seen)[0, number])
        assert infos[agent]["active"] == info["active"][0, number]


def test_rllibs_masking_module_keeps_failed_rovers_still():
    register_envs()
    modules = MultiRLModuleSpec(rl_module_specs={"rover": RLModuleSpec(ActionMaskingTorchRLModule)})
    config = (
        PPOConfig()
        .environment("rover_classic_v0", env_config=FAILING | {"extras": ["active", "action_mask"]})
        .multi_agent(policies=["rover"], policy_mapping_fn=agent_type)
        .rl_module(rl_module_spec=modules)
        .env_runners(num_env_runners=0)
        .callbacks(TeamScore)
        .debugging(seed=1)
    )
    runner = MultiAgentEnvRunner(config, worker_index=0)
    (episode,) = runner.sample(num_episodes=1)
    taken = {True: set(), False: set()}
    for own in episode.agent_episodes.values():
        for info, action in zip(own.get_infos(), own.get_actions(), strict=False):
            taken[info["active"]].add(int(action))
    assert taken[False] == {0} and len(taken[True]) > 4
    assert runner.metrics.peek("team_score") >= 0
