"""PPO with one policy shared by all agents, in one file, for any id.

python examples/cleanrl_ppo.py --env-id rover_required_v0
python examples/cleanrl_ppo.py --env-id predator_prey_v1 --centralised-critic
tensorboard --logdir results/cleanrl
"""

import json
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, distributions, nn
from torch.utils.tensorboard import SummaryWriter
from tqdm import trange

from baselines.experiments.command_line import parse_flags
from rover_envs import evaluate, learning_settings, make_vec


@dataclass
class Args:
    env_id: str = "rover_required_v0"
    reward_mode: str = "difference"
    """system, local, difference, any other mode, or module:name for a reward of your own"""
    settings: str = "{}"
    """more settings of the env, as JSON: '{"n_rovers": 10}'"""
    centralised_critic: bool = False
    """let the critic see the global state too (MAPPO)"""
    seed: int = 1
    log_dir: Path = Path("results/cleanrl")
    """each run makes a folder here, for its TensorBoard log and weights"""
    torch_threads: int = 1

    total_timesteps: int = 10_000_000
    """agent-steps to train for"""
    num_envs: int = 1280
    """agents that are stepped at once; rounded up to whole worlds"""
    num_steps: int = 64
    """steps of each world between updates"""
    update_epochs: int = 2
    num_minibatches: int = 32
    hidden_size: int = 64
    learning_rate: float = 2e-3
    """falls linearly to zero"""
    gamma: float = 0.95
    gae_lambda: float = 0.9
    clip_coef: float = 0.2
    ent_coef: float = 0.003
    vf_coef: float = 0.5
    max_grad_norm: float = 0.5

    num_evals: int = 10
    """evaluations in the course of training, on worlds that it never sees"""
    eval_episodes: int = 256

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if type(value) is int and name != "seed" and value < 1:
                raise ValueError(f"{name} must be at least 1, not {value}")


class Agent(nn.Module):
    """Observations are (..., agents, features), and states (..., features)."""

    def __init__(self, envs: Any, hidden_size: int, centralised_critic: bool) -> None:
        super().__init__()
        space, n_features = envs.single_action_space, envs.single_observation_space.shape[0]
        self.action_shape = space.shape
        self.continuous = isinstance(space, gym.spaces.Box)
        if self.continuous:
            n_outputs = 2 * space.shape[0]  # a mean and a log standard deviation each
        else:  # one choice, or several of different lengths, padded with impossible options
            lengths = torch.tensor(space.nvec if space.shape else [space.n])
            self.padding = torch.where(torch.arange(int(lengths.max())) < lengths[:, None], 0, -1e9)
            n_outputs = self.padding.numel()

        def head(n_outputs: int, gain: float) -> nn.Sequential:
            hidden, last = linear(hidden_size, hidden_size), linear(hidden_size, n_outputs, gain)
            return nn.Sequential(nn.ReLU(inplace=True), hidden, nn.ReLU(inplace=True), last)

        self.actor = nn.Sequential(linear(n_features, hidden_size), head(n_outputs, 0.01))
        self.critic_input, self.critic_head = linear(n_features, hidden_size), head(1, 1.0)
        n_state = envs.single_state_space.shape[0]
        self.state_input = linear(n_state, hidden_size, 0.1) if centralised_critic else None

    def policy(self, observations: Tensor) -> distributions.Distribution:
        outputs = self.actor(observations)
        if self.continuous:
            mean, log_std = outputs.chunk(2, dim=-1)
            each: Any = distributions.Normal(mean, (log_std - 0.5).clamp(-4, 0.5).exp(), False)
        else:
            logits = outputs.unflatten(-1, self.padding.shape) + self.padding
            each = distributions.Categorical(logits=logits, validate_args=False)
        return distributions.Independent(each, 1, validate_args=False)

    @torch.no_grad()
    def act(self, observations: np.ndarray) -> Tensor:
        actions = self.policy(torch.from_numpy(observations)).sample()
        return actions.reshape(*observations.shape[:-1], *self.action_shape)

    def value(self, observations: Tensor, states: Tensor) -> Tensor:
        hidden = self.critic_input(observations)
        if self.state_input is not None:  # once per world, however many agents it has
            hidden = hidden + self.state_input(states).unsqueeze(-2)
        return self.critic_head(hidden).squeeze(-1)


def linear(n_inputs: int, n_outputs: int, gain: float = 2**0.5) -> nn.Linear:
    layer = nn.Linear(n_inputs, n_outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


class Samples(NamedTuple):
    """A row per step of a world, with all its agents."""

    observations: Tensor
    states: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor


def advantages_of(
    rewards: Tensor, values: Tensor, terminated: Tensor, ended: Tensor, args: Args
) -> Tensor:
    """Generalised advantage estimation. `values` has one more step than the others.

    The env resets on the step after an episode's last, so `values[t + 1]` is then the value of the
    final observation. A truncation bootstraps from it, and a termination does not.
    """
    advantages = rewards + args.gamma * values[1:] * ~terminated - values[:-1]
    for step in reversed(range(len(rewards) - 1)):
        advantages[step] += args.gamma * args.gae_lambda * ~ended[step] * advantages[step + 1]
    return advantages


class Collector:
    """Plays the policy, and carries on from where it stopped."""

    def __init__(self, envs: Any, agent: Agent, args: Args) -> None:
        self.envs, self.agent, self.args = envs, agent, args
        self.shape = envs.unwrapped.n_worlds, envs.unwrapped.n_agents
        self.observations = self.by_world(envs.reset(seed=args.seed)[0])
        self.resetting = torch.zeros(self.shape, dtype=torch.bool)
        self.env_seconds = 0.0

    def by_world(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).unflatten(0, self.shape)

    def states(self) -> Tensor:
        if not self.args.centralised_critic:
            return torch.empty(self.shape[0], 0)
        start = time.thread_time()
        states = self.envs.unwrapped.state()
        self.env_seconds += time.thread_time() - start
        return torch.from_numpy(states)

    @torch.no_grad()
    def collect(self) -> tuple[Samples, list[float]]:
        """The samples, and the team's score in each episode that ended."""
        steps, values, scores = [], [], []
        for _ in range(self.args.num_steps):
            observations, states = self.observations, self.states()
            values.append(self.agent.value(observations, states))
            policy = self.agent.policy(observations)
            actions = policy.sample()

            start = time.thread_time()
            *arrays, info = self.envs.step(actions.numpy().reshape(self.envs.action_space.shape))
            self.env_seconds += time.thread_time() - start

            self.observations, rewards, terminated, truncated = map(self.by_world, arrays)
            ended = terminated | truncated
            taken = observations, states, actions, policy.log_prob(actions)
            steps.append((*taken, rewards.float(), terminated, ended, self.resetting))
            scores += self.by_world(info["team_score_share"])[ended[:, 0], 0].tolist()
            self.resetting = ended
        values.append(self.agent.value(self.observations, self.states()))

        *seen, rewards, terminated, ended, resetting = map(torch.stack, zip(*steps, strict=True))
        advantages = advantages_of(rewards, torch.stack(values), terminated, ended, self.args)
        returns = advantages + torch.stack(values[:-1])
        real = ~resetting[..., 0]  # on an autoreset step the env ignored the actions
        return Samples(*(each[real] for each in (*seen, advantages, returns))), scores


def update(agent: Agent, optimizer: Any, samples: Samples, args: Args) -> dict[str, float]:
    """PPO's epochs over the samples. Returns the losses of the last minibatch."""
    spread, mean = torch.std_mean(samples.advantages, correction=0)
    samples = samples._replace(advantages=(samples.advantages - mean) / (spread + 1e-8))
    for _ in range(args.update_epochs):
        for rows in torch.randperm(len(samples.actions)).chunk(args.num_minibatches):
            batch = Samples(*(each[rows] for each in samples))
            policy = agent.policy(batch.observations)
            log_ratio = policy.log_prob(batch.actions) - batch.log_probs
            ratio = log_ratio.exp()
            clipped = ratio.clamp(1 - args.clip_coef, 1 + args.clip_coef)
            policy_loss = -torch.min(ratio * batch.advantages, clipped * batch.advantages).mean()
            values = agent.value(batch.observations, batch.states)
            value_loss = nn.functional.mse_loss(values, batch.returns)
            entropy = policy.entropy().mean()

            optimizer.zero_grad()
            (policy_loss + args.vf_coef * value_loss - args.ent_coef * entropy).backward()
            nn.utils.clip_grad_norm_(agent.parameters(), args.max_grad_norm, foreach=True)
            optimizer.step()
    return {
        "policy_loss": policy_loss.item(),
        "value_loss": value_loss.item(),
        "entropy": entropy.item(),
        "approx_kl": (ratio - 1 - log_ratio).mean().item(),
    }


def main(args: Args) -> dict[str, Any]:
    """Train and evaluate. Scores are shares of the available value, or of the prey."""
    torch.set_num_threads(args.torch_threads)
    torch.manual_seed(args.seed)
    settings: dict[str, Any] = learning_settings(args.env_id) | {"reward_mode": args.reward_mode}
    settings |= json.loads(args.settings)
    n_worlds = -(-args.num_envs // make_vec(args.env_id, **settings).n_agents)
    envs = make_vec(args.env_id, n_worlds, **settings)
    if getattr(envs.config, "vector_rewards", False):
        raise ValueError("This PPO takes one number as a reward: set vector_rewards=False")
    agent = Agent(envs, args.hidden_size, args.centralised_critic)
    optimizer = torch.optim.Adam(agent.parameters(), args.learning_rate, eps=1e-5, fused=True)
    collector = Collector(gym.wrappers.vector.NormalizeReward(envs, args.gamma), agent, args)

    mode = settings["reward_mode"].replace(":", ".")  # Windows allows no colon in a name
    folder = args.log_dir / f"{args.env_id}-{mode}-{args.seed}-{time.time_ns()}"
    writer = SummaryWriter(str(folder))
    writer.add_text("arguments", f"{args}\n\n{envs.config}")

    def score(policy: Any, name: str, step: int) -> float:
        with torch.random.fork_rng(devices=[]):  # so that evaluation leaves training as it is
            episodes = evaluate(args.env_id, policy, args.eval_episodes, **settings)
        for measure, values in episodes.items():
            writer.add_scalar(f"{name}/{measure}", values.mean(), step)
        return float(episodes["team_score_share"].mean())

    steps_per_iteration = envs.num_envs * args.num_steps
    n_iterations = -(-args.total_timesteps // steps_per_iteration)
    evaluated_at = np.linspace(n_iterations, 0, args.num_evals, endpoint=False).round()
    random_score, curve = score(None, "random", 0), [(0, score(agent.act, "eval", 0))]
    start, cpu_seconds = time.perf_counter(), 0.0
    for iteration in (progress := trange(1, n_iterations + 1, disable=None)):
        optimizer.param_groups[0]["lr"] = args.learning_rate * (1 - (iteration - 1) / n_iterations)
        cpu_start = time.thread_time()
        samples, scores = collector.collect()
        losses = update(agent, optimizer, samples, args) if len(samples.actions) else {}
        cpu_seconds += time.thread_time() - cpu_start

        step = iteration * steps_per_iteration
        for name, loss in losses.items():
            writer.add_scalar(f"losses/{name}", loss, step)
        writer.add_scalar("charts/SPS", step / (time.perf_counter() - start), step)
        if scores:
            writer.add_scalar("charts/team_score_share", np.mean(scores), step)
        if iteration in evaluated_at:
            curve.append((step, score(agent.act, "eval", step)))
            progress.set_postfix_str(f"score {curve[-1][1]:.1%}", refresh=False)
    writer.close()
    torch.save(agent.state_dict(), folder / "agent.pt")

    seconds, env_share = time.perf_counter() - start, collector.env_seconds / cpu_seconds
    print(f"{seconds:.0f} s; training took {cpu_seconds:.0f} s of CPU, {env_share:.1%} in the env")
    print(f"{args.eval_episodes} new worlds: {curve[-1][1]:.1%}, and at random {random_score:.1%}")
    return {"curve": curve, "trained": curve[-1][1], "random": random_score, "env_share": env_share}


if __name__ == "__main__":
    sys.path.append(str(Path.cwd()))  # where the module of a reward of your own is likely to be
    main(parse_flags(Args, __doc__))
