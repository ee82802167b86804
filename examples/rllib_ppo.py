"""RLlib's PPO on any id, with remote env runners and one policy per type of agent.

python examples/rllib_ppo.py --env-id rover_heterogeneous_v0
python examples/rllib_ppo.py --address auto --num-env-runners 30   # on a Ray cluster
"""

import json
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import MultiRLModule
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
from tqdm import trange

from baselines.experiments.command_line import parse_flags
from rover_envs import evaluate, learning_settings
from rover_envs.api.rllib import RLlibEnv, TeamScore, agent_type, register_envs


@dataclass
class Args:
    env_id: str = "rover_required_v0"
    reward_mode: str = "difference"
    """system, local, difference, any other mode, or module:name for a reward of your own"""
    settings: str = "{}"
    """more settings of the env, as JSON: '{"n_rovers": 10}'"""
    share_policy: bool = False
    """one policy for all, even where there are several types of rover"""
    iterations: int = 20
    batch_size: int = 9600
    """agent-steps per iteration"""
    num_env_runners: int = 2
    """processes that step the envs; 0 steps them in this one"""
    address: str = "local"
    """a Ray cluster to join; "local" starts one on this machine"""
    seed: int = 1
    log_dir: Path = Path("results/rllib")
    """each run makes a folder here, for its checkpoint"""
    eval_episodes: int = 256


def start_ray(args: Args) -> None:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if args.address != "local":
        ray.init(address=args.address)
        return
    ray.init(
        address="local",
        num_cpus=max(args.num_env_runners, 1),
        include_dashboard=False,
        _node_ip_address="127.0.0.1",
        object_store_memory=200_000_000,
    )


def train(args: Args, settings: dict[str, Any], policy_of: dict[str, str], folder: Path) -> list:
    """Leave a checkpoint in `folder`. Returns the team's score against agent-steps."""
    register_envs()
    # A reward of an agent's own is about its part of the team's; the critic learns best near 1.
    scale = 1 if settings["reward_mode"] == "system" else len(policy_of)
    config = (
        PPOConfig()
        .environment(args.env_id, env_config=settings | {"reward_scale": scale})
        .multi_agent(
            policies=sorted(set(policy_of.values())),
            policy_mapping_fn=lambda agent, *_, **__: policy_of[str(agent)],
            count_steps_by="agent_steps",
        )
        .env_runners(num_env_runners=args.num_env_runners, sample_timeout_s=600)
        .callbacks(TeamScore)
        .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[64, 64], vf_share_layers=False))
        .training(
            train_batch_size_per_learner=args.batch_size,
            minibatch_size=512,
            num_epochs=4,
            lr=2e-3,
            gamma=0.95,
            lambda_=0.9,
            clip_param=0.2,
            use_kl_loss=False,
        )
        .debugging(seed=args.seed)
    )
    algorithm, curve = config.build_algo(), []
    for _ in (progress := trange(args.iterations, disable=None)):
        metrics = algorithm.train()["env_runners"]
        score = metrics.get("team_score_share", np.nan)  # NaN if no episode ended
        if not np.isnan(score):
            curve.append((int(metrics["num_env_steps_sampled_lifetime"]) * len(policy_of), score))
            progress.set_postfix_str(f"score {score:.1%}", refresh=False)
    algorithm.save_to_path(folder)
    algorithm.stop()
    return curve


def restore(folder: Path, policy_of: dict[str, str]) -> Any:
    """The checkpoint's policies, as one function of observations (worlds, agents, features)."""
    modules: Any = MultiRLModule.from_checkpoint(folder / "learner_group" / "learner" / "rl_module")
    names = np.array(list(policy_of.values()))

    @torch.no_grad()
    def act(observations: np.ndarray) -> torch.Tensor:
        actions = []
        for name in dict.fromkeys(policy_of.values()):  # agents come one type after the other
            module, own = modules[name], torch.from_numpy(observations[:, names == name])
            inputs = module.forward_inference({"obs": own.flatten(0, 1)})["action_dist_inputs"]
            sampled = module.get_inference_action_dist_cls().from_logits(inputs).sample()
            actions.append(sampled.unflatten(0, own.shape[:2]))
        return torch.cat(actions, dim=1)

    return act


def main(args: Args) -> dict[str, Any]:
    """Train, restore and evaluate. Scores are shares of the available value, or of the prey."""
    settings: dict[str, Any] = learning_settings(args.env_id) | {"reward_mode": args.reward_mode}
    settings |= json.loads(args.settings)
    agents = RLlibEnv(args.env_id, settings).env.possible_agents  # raises before Ray starts
    policy_of = {agent: "shared" if args.share_policy else agent_type(agent) for agent in agents}
    folder = args.log_dir.resolve() / f"{args.env_id}-{args.seed}-{time.time_ns()}"

    torch.set_num_threads(1)
    start_ray(args)
    try:
        results: dict[str, Any] = {"curve": train(args, settings, policy_of, folder)}
    finally:
        ray.shutdown()

    print(f"restoring {folder}")
    for name, policy in {"trained": restore(folder, policy_of), "random": None}.items():
        episodes = evaluate(args.env_id, policy, args.eval_episodes, **settings)
        results[name] = score = float(episodes["team_score_share"].mean())
        print(f"{name} policy: {score:.1%} over {args.eval_episodes} new worlds")
    return results


if __name__ == "__main__":
    sys.path.append(str(Path.cwd()))  # where the module of a reward of your own is likely to be
    main(parse_flags(Args, __doc__))
