"""The one-file PPO example."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from examples import cleanrl_ppo
from examples.cleanrl_ppo import Agent, Args, Collector, advantages_of, main
from rover_envs import make_vec
from tests.snippets import DOCS, run_page

pytestmark = pytest.mark.trainers


def short_run(folder, env_id, centralised_critic=False, **settings):
    return Args(
        env_id=env_id,
        settings=json.dumps({"max_cycles": 12} | settings),
        centralised_critic=centralised_critic,
        log_dir=folder,
        total_timesteps=12_000,
        num_envs=120,
        num_minibatches=4,
        eval_episodes=4,
    )


def weights_in(folder):
    return torch.load(next(folder.glob("*/agent.pt")), weights_only=True)


@pytest.mark.parametrize("centralised_critic", [False, True])
def test_training_moves_every_weight_and_is_logged(env_id, centralised_critic, tmp_path):
    args = short_run(tmp_path / "trained", env_id, centralised_critic)
    results = main(args)
    main(replace(args, log_dir=tmp_path / "frozen", learning_rate=0.0))
    trained, frozen = weights_in(tmp_path / "trained"), weights_in(tmp_path / "frozen")
    assert ("state_input.weight" in trained) == centralised_critic
    for name, weights in trained.items():
        assert weights.isfinite().all() and not weights.equal(frozen[name]), name

    log = EventAccumulator(str(next(args.log_dir.iterdir()))).Reload()
    assert len(log.Scalars("losses/value_loss")) == len(log.Scalars("charts/team_score_share")) == 2
    assert log.Scalars("eval/team_score_share")[-1].value == pytest.approx(results["trained"])


def test_it_takes_discrete_rovers_that_end_early_but_no_vector_rewards(tmp_path):
    easy = {"n_pois": 1, "team_size": 1, "observation_radius": 10, "actions": "discrete"}
    assert main(short_run(tmp_path, "rover_depleting_v0", **easy))["trained"] > 0.3
    with pytest.raises(ValueError, match="vector_rewards=False"):
        main(short_run(tmp_path, "rover_classic_v0", vector_rewards=True))


def test_the_command_line_takes_a_reward_from_the_working_folder(tmp_path):
    source = "def mine(episode):\n    open('called', 'w').close()\n    return [0] * 12\n"
    (tmp_path / "my_rewards.py").write_text(source)
    flags = "--env-id rover_classic_v0 --reward-mode my_rewards:mine --total-timesteps 1"
    flags += " --num-envs 12 --eval-episodes 1"
    subprocess.run([sys.executable, cleanrl_ppo.__file__, *flags.split()], cwd=tmp_path, check=True)
    assert (tmp_path / "called").exists() and list(tmp_path.glob("results/cleanrl/*/agent.pt"))


def test_a_seed_decides_the_run_however_often_it_is_evaluated(tmp_path):
    args = short_run(tmp_path / "one", "predator_prey_v0", message_size=3)  # MultiDiscrete
    main(args)
    main(replace(args, log_dir=tmp_path / "other", num_evals=1))
    torch.testing.assert_close(
        weights_in(tmp_path / "one"), weights_in(tmp_path / "other"), rtol=0, atol=0
    )


@pytest.mark.parametrize(("terminates", "last"), [(True, 2 - 20), (False, 2 + 0.5 * 30 - 20)])
def test_advantages_stop_at_an_ending_and_bootstrap_only_a_truncation(terminates, last):
    rewards, values = torch.tensor([1.0, 2, 0, 4]), torch.tensor([10.0, 20, 30, 40, 50])
    ended = torch.tensor([False, True, False, False])
    args = Args(gamma=0.5, gae_lambda=0.5)
    advantages = advantages_of(rewards, values, ended & terminates, ended, args).tolist()
    assert advantages[:2] == [1 + 0.5 * 20 - 10 + 0.25 * last, last]
    assert advantages[3] == 4 + 0.5 * 50 - 40


@pytest.mark.parametrize(
    ("env_id", "truncates"), [("rover_required_v0", False), ("predator_prey_v0", True)]
)
def test_the_collector_drops_the_autoreset_step_even_between_rollouts(env_id, truncates):
    args, envs = Args(num_steps=3, seed=4), make_vec(env_id, max_cycles=3)
    agent = Agent(envs, 8, centralised_critic=False)
    collector, twin = Collector(envs, agent, args), make_vec(env_id, max_cycles=3)
    first, scores = collector.collect()
    twin.reset(seed=4)
    for actions in first.actions:
        final, rewards, *_, info = twin.step(actions.reshape(twin.action_space.shape))
    bootstrap = agent.value(torch.from_numpy(final), None).detach() * truncates
    expected = torch.from_numpy(rewards).float() + args.gamma * bootstrap
    torch.testing.assert_close(first.returns[-1], expected, rtol=1e-4, atol=1e-4)
    assert scores == [info["team_score_share"][0]]

    second, _ = collector.collect()
    assert len(second.observations) == 2
    assert second.observations[0].equal(torch.from_numpy(twin.reset()[0]))


@pytest.mark.parametrize("env_id", ["rover_required_v0", "predator_prey_v0"])
def test_it_learns(env_id, tmp_path):
    args = Args(env_id, total_timesteps=1_600_000, num_evals=1, eval_episodes=64, log_dir=tmp_path)
    results = main(args)
    assert results["trained"] > 0.4 and results["random"] < 0.2


def test_the_command_line_names_a_bad_setting_and_writes_nothing(tmp_path):
    command = [sys.executable, cleanrl_ppo.__file__, "--log-dir", tmp_path]
    run = subprocess.run([*command, "--settings", '{"n_rover": 3}'], capture_output=True, text=True)
    assert run.returncode and "did you mean 'n_rovers'" in run.stderr
    assert not any(tmp_path.iterdir())


def test_the_docs_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = run_page(DOCS / "cleanrl.md")["results"]
    assert results["trained"] > results["random"]
