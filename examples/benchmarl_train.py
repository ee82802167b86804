"""BenchMARL's algorithms on any id, scored in worlds that training never saw.

python examples/benchmarl_train.py --algorithm mappo
python examples/benchmarl_train.py --algorithm qmix
python examples/benchmarl_train.py --algorithm iql --reward-mode difference
"""

import json
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from benchmarl.algorithms import algorithm_config_registry
from benchmarl.experiment import Callback, Experiment, ExperimentConfig
from benchmarl.models import MlpConfig
from tensordict import TensorDictBase

from baselines.experiments.command_line import parse_flags
from rover_envs import evaluate, learning_settings
from rover_envs.api.benchmarl import BenchMARLTask
from rover_envs.toolkit import whole_number

N_WORLDS = 100
FRAMES_PER_ITERATION = 4000
ON_POLICY = ("mappo", "ippo")


@dataclass
class Args:
    algorithm: Literal["mappo", "ippo", "maddpg", "qmix", "vdn", "iql"] = "mappo"
    env_id: str = "rover_classic_v0"
    reward_mode: str = "system"
    """system, local, difference, any other mode, or module:name for a reward of your own"""
    settings: str = "{}"
    """more settings of the env, as JSON: '{"n_rovers": 10}'"""
    iterations: int = 40
    """each collects 4000 steps of whole worlds, and then trains"""
    epochs: int = 4
    """how often a step is learned from, on average"""
    seed: int = 1
    log_dir: Path = Path("results/benchmarl")
    """each run makes a folder here, for its logs and checkpoint"""
    num_evals: int = 8
    eval_episodes: int = 256

    def __post_init__(self) -> None:
        for name in ("iterations", "epochs", "num_evals", "eval_episodes"):
            whole_number(name, getattr(self, name), 1)


class TeamScores(Callback):
    """Notes the team's score against agent-steps, at each of BenchMARL's evaluations."""

    def __init__(self) -> None:
        super().__init__()
        self.curve: list[tuple[int, float]] = []

    def on_evaluation_end(self, rollouts: list[TensorDictBase]) -> None:
        scores = [episode["next", "info", "team_score_share"][-1] for episode in rollouts]
        n_agents = sum(map(len, self.experiment.group_map.values()))
        self.curve.append(
            (self.experiment.total_frames * n_agents, torch.stack(scores).mean().item())
        )


def experiment_config(args: Args) -> ExperimentConfig:
    """BenchMARL's defaults are for a GPU and hours. These are for one core and minutes."""
    config = ExperimentConfig.get_from_yaml()
    config.max_n_frames = args.iterations * FRAMES_PER_ITERATION
    config.lr, config.gamma = (2e-3, 0.95) if args.algorithm in ON_POLICY else (1e-3, 0.9)
    config.on_policy_n_envs_per_worker = config.off_policy_n_envs_per_worker = N_WORLDS
    config.on_policy_collected_frames_per_batch = FRAMES_PER_ITERATION
    config.off_policy_collected_frames_per_batch = FRAMES_PER_ITERATION
    config.on_policy_minibatch_size, config.on_policy_n_minibatch_iters = 400, args.epochs
    config.off_policy_train_batch_size = 128
    config.off_policy_n_optimizer_steps = args.epochs * FRAMES_PER_ITERATION // 128
    config.off_policy_memory_size = 25 * FRAMES_PER_ITERATION
    config.exploration_eps_end, config.polyak_tau = 0.05, 0.02

    config.evaluation_interval = max(args.iterations // args.num_evals, 1) * FRAMES_PER_ITERATION
    config.evaluation_episodes = args.eval_episodes
    config.loggers = ["csv"]  # by default it also reports to Weights & Biases
    config.save_folder = str(args.log_dir)
    config.checkpoint_at_end = config.exclude_buffer_from_checkpoint = True
    return config


def main(args: Args) -> dict[str, Any]:
    """Train and evaluate. Scores are shares of the available value, or of the prey."""
    torch.set_num_threads(1)
    settings: dict[str, Any] = learning_settings(args.env_id) | {"reward_mode": args.reward_mode}
    if args.algorithm not in ON_POLICY:
        settings.pop("scale_rewards", None)  # a new Q-network's errors would drown small rewards
    settings |= json.loads(args.settings)
    task, scores = BenchMARLTask(args.env_id, **settings), TeamScores()
    algorithm = algorithm_config_registry[args.algorithm].get_from_yaml()
    if args.algorithm == "qmix":
        algorithm.mixing_embed_dim = 8
    model = MlpConfig(
        num_cells=[64, 64], layer_class=torch.nn.Linear, activation_class=torch.nn.ReLU
    )
    args.log_dir.mkdir(parents=True, exist_ok=True)
    config = experiment_config(args)
    experiment = Experiment(task, algorithm, model, args.seed, config, callbacks=[scores])

    start = time.process_time()
    experiment.run()
    if experiment.total_frames % config.evaluation_interval:
        experiment.evaluate()
    as_played = vars(experiment.test_env.config)  # with the kind of action that BenchMARL chose
    random = float(evaluate(args.env_id, None, 1024, **as_played)["team_score_share"].mean())
    trained = scores.curve[-1][1]
    print(f"{time.process_time() - start:.0f} s of CPU; the logs are in {experiment.folder_name}")
    print(f"{args.eval_episodes} new worlds: {trained:.1%}, and at random {random:.1%}")
    return {"curve": scores.curve, "trained": trained, "random": random}


if __name__ == "__main__":
    sys.path.append(str(Path.cwd()))  # where the module of a reward of your own is likely to be
    main(parse_flags(Args, __doc__))
