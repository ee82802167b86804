"""Train rovers that attend over `entities` at one team size, and test them at others.

The control is the same network with nothing to attend to, so it has only the sector sensors.
Needs torch.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from baselines.experiments.command_line import ResultsFolder, parse_flags
from baselines.experiments.parallel import run_with_progress
from baselines.experiments.statistics import estimate
from rover_envs import Batch, evaluate, learning_settings, make_batch

ENV_ID = "rover_classic_v0"
SETTINGS: dict = learning_settings(ENV_ID) | {"actions": "discrete"}
POLICIES = {"attention": ("entities",), "control": ()}  # and the extras that each asks for
N_WORLDS, WIDTH, HEADS, EMBEDDING = 16, 64, 4, 16
EPOCHS, MINIBATCHES = 2, 4
DISCOUNT, TRACE, CLIP, ENTROPY, LEARNING_RATE = 0.97, 0.9, 0.2, 0.01, 3e-3
Inputs = dict[str, Tensor]


@dataclass(frozen=True)
class Args:
    runs: int = 5
    """Independent runs per policy."""
    rounds: int = 400
    """Rounds of 16 episodes in each run."""
    train_size: int = 6
    """The rovers in training."""
    test_sizes: tuple[int, ...] = (3, 6, 12, 24)
    """The rovers in each test."""
    seed: int = 0
    """The first run's seed. The others count up from it."""
    out: Path | None = None
    """The folder to write to. By default results/entity_attention, followed by the other flags."""
    overwrite: bool = False
    """Replace files that were made with other flags."""


class Network(nn.Module):
    """One for all rovers. No weight depends on how many rovers or POIs there are."""

    def __init__(self, batch: Batch) -> None:
        super().__init__()
        self.interface = SETTINGS | {"extras": batch.config.extras}  # `evaluate` reads this
        self.own = nn.Sequential(nn.Linear(len(batch.observation_names), WIDTH), nn.Tanh())
        self.embed = nn.Sequential(nn.Linear(5, EMBEDDING), nn.ReLU(inplace=True))
        self.query = nn.Linear(WIDTH, HEADS * EMBEDDING)
        self.mix = nn.Sequential(nn.Linear(WIDTH + HEADS * EMBEDDING, WIDTH), nn.Tanh())
        self.logits = nn.Linear(WIDTH, 9)
        self.value = nn.Linear(WIDTH, 1)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Each rover's log-probabilities and value."""
        own = self.own(inputs["observation"])
        attended = own.new_zeros(len(own), HEADS * EMBEDDING)
        if "entities" in inputs:
            rows = self.embed(inputs["entities"])
            queries = self.query(own).unflatten(1, (HEADS, EMBEDDING))
            shown = inputs["entity_mask"][:, None]
            weights = (queries @ rows.mT).masked_fill(~shown, -1e9).softmax(2)
            attended = (weights @ rows).flatten(1)
        hidden = self.mix(torch.cat([own, attended], 1))
        return self.logits(hidden).log_softmax(1), self.value(hidden)[:, 0]

    def policy_for(self, batch: Batch) -> Callable[[np.ndarray], np.ndarray]:
        """The likeliest actions. A policy is given only observations, so it asks for the rest."""

        @torch.no_grad()
        def act(observations: np.ndarray) -> np.ndarray:
            log_probabilities, _ = self(inputs_of(observations, batch.extras()))
            return log_probabilities.argmax(1).reshape(observations.shape[:2]).numpy()

        return act


def inputs_of(observations: np.ndarray, extras: Mapping[str, np.ndarray]) -> Inputs:
    """With a row per rover of any world. An entity's offsets become a bearing and a distance."""
    arrays = {"observation": observations}
    if "entities" in extras:
        forward, left, strength, kind = np.moveaxis(extras["entities"], 3, 0)
        distance = np.sqrt(forward**2 + left**2) + 1e-3
        columns = forward / distance, left / distance, 5 * distance, strength, kind
        arrays |= {"entities": np.stack(columns, 3), "entity_mask": extras["entity_mask"]}
    return {name: torch.from_numpy(each).flatten(0, 1) for name, each in arrays.items()}


@torch.no_grad()
def play(network: Network, batch: Batch) -> Inputs:
    """An episode in each world, as samples for PPO."""
    observations, info = batch.reset()
    steps, rewards = [], []
    while batch.n_running:
        inputs = inputs_of(observations, info)
        log_probabilities, values = network(inputs)
        actions = log_probabilities.exp().multinomial(1)
        chosen = log_probabilities.gather(1, actions)[:, 0]
        steps.append(inputs | {"action": actions, "log_probability": chosen, "value": values})
        observations, paid, _, _, info = batch.step(actions.reshape(batch.n_worlds, -1).numpy())
        rewards.append(10 * torch.from_numpy(paid).float().flatten())
    advantage = next_value = torch.zeros(())
    for step, reward in zip(reversed(steps), reversed(rewards), strict=True):
        surprise = reward + DISCOUNT * next_value - step["value"]
        step["advantage"] = advantage = surprise + DISCOUNT * TRACE * advantage
        next_value = step["value"]
    return {name: torch.cat([step[name] for step in steps]) for name in steps[0]}


def ppo_loss(network: Network, samples: Inputs) -> Tensor:
    log_probabilities, values = network(samples)
    ratio = (
        log_probabilities.gather(1, samples["action"])[:, 0] - samples["log_probability"]
    ).exp()
    advantage = samples["advantage"]
    scaled = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    gain = torch.min(ratio * scaled, ratio.clamp(1 - CLIP, 1 + CLIP) * scaled)
    entropy = -(log_probabilities.exp() * log_probabilities).sum(1)
    error = values - samples["value"] - advantage
    return (0.5 * error**2 - gain - ENTROPY * entropy).mean()


def run(extras: tuple, seed: int, args: Args) -> list[float]:
    """Train one network. Returns its share of the available value at each size."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    batch = make_batch(ENV_ID, N_WORLDS, n_rovers=args.train_size, extras=extras, **SETTINGS)
    batch.reset(seed=seed)
    network = Network(batch)
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, args.rounds)
    for _ in range(args.rounds):
        samples = play(network, batch)
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(samples["action"])).chunk(MINIBATCHES):
                optimiser.zero_grad()
                ppo_loss(network, {name: each[rows] for name, each in samples.items()}).backward()
                nn.utils.clip_grad_norm_(network.parameters(), 0.5)
                optimiser.step()
        schedule.step()
    tests = [evaluate(ENV_ID, network, n_rovers=size) for size in args.test_sizes]
    return [float(test["team_score_share"].mean()) for test in tests]


def main(args: Args) -> dict[str, np.ndarray]:
    """Returns each policy's shares, as (runs, sizes)."""
    if min(args.runs, args.rounds, args.train_size, *args.test_sizes) < 1 or args.seed < 0:
        raise SystemExit("the runs, rounds and sizes must be at least 1, and --seed at least 0")
    folder = ResultsFolder("entity_attention", args, ("shares.json",))
    seeds = range(args.seed, args.seed + args.runs)
    jobs = [partial(run, extras, seed, args) for extras in POLICIES.values() for seed in seeds]
    done = np.reshape(run_with_progress(jobs), (len(POLICIES), args.runs, -1))
    shares = dict(zip(POLICIES, done, strict=True))
    print(f"\n% of the available value after training with {args.train_size} rovers,")
    print(f"with standard errors over {args.runs} runs\n")
    print(f"{'rovers':<12}" + "".join(f"{size:<14}" for size in args.test_sizes))
    for name, by_run in shares.items():
        found = estimate(100 * by_run)
        cells = [f"{mean:.1f} ± {sem:.1f}" for mean, sem in zip(found.mean, found.sem, strict=True)]
        print(f"{name:<12}" + "".join(f"{cell:<14}" for cell in cells))
    summary = {"sizes": args.test_sizes} | {name: each.tolist() for name, each in shares.items()}
    path = folder.claim() / "shares.json"
    path.write_text(json.dumps(summary) + "\n")
    print(f"\nWrote {path}")
    return shares


if __name__ == "__main__":
    main(parse_flags(Args, __doc__))
