"""Proximal policy optimisation (Schulman et al., 2017), with generalised advantage estimation."""

import math
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
from gymnasium import spaces

from baselines.gradient.exploration import Categorical, Gaussian
from baselines.gradient.model import Model
from baselines.gradient.samples import Samples
from baselines.policies.network import Network
from baselines.training.learner import Learner
from baselines.training.stages import Stage
from rover_envs import Info
from rover_envs.toolkit import LEARNING_SETTINGS, optional, real_number, whole_number

_MOST_STEPS = 10**9
_SHORT_HORIZON = 0.8  # later rewards are mostly the doing of other agents
_MEMORY = 0.95  # of the running spread of the returns


def discounted(terms: np.ndarray, factor: float) -> np.ndarray:
    """For each step along the first axis: its term, plus `factor` times the next step's sum."""
    sums = terms.copy()
    for step in reversed(range(len(sums) - 1)):
        sums[step] += factor * sums[step + 1]
    return sums


class PPO(Learner):
    """One network for all agents. The actor and the critic share all layers but the last.

    Each agent learns from its own rewards.

    Args:
        network: The actor, of rectified units.
        types: The number of each agent's type.
        generators: That of its one run, which decides the first weights and all exploration.
        learning_rate: Adam's first step. It falls to 0 over the run.
        discount: Of a reward, per step. By default 0.8, or 1 if rewards are paid at the end.
        gae_lambda: How far an advantage trusts later rewards rather than the critic. Likewise.
        clip_range: How far an action's chance may change in one update, as a share.
        entropy_bonus: The weight of the policy's entropy.
        critic_weight: The weight of the critic's squared error.
        steps_per_update: Agents times steps, rounded to whole episodes.
        minibatch_size: Samples in a step of Adam.
        epochs: Passes over each update's samples.
    """

    biases = rectified = shared = any_team_size = True
    side_by_side = False
    n_layers = 2
    hidden_size = 64
    env_defaults: ClassVar[Mapping[str, object]] = LEARNING_SETTINGS | {"memory_steps": 1}

    def __init__(
        self,
        network: Network,
        types: np.ndarray,
        generators: Sequence[np.random.Generator],
        *,
        learning_rate: float = 0.004,
        discount: float | None = None,
        gae_lambda: float | None = None,
        clip_range: float = 0.2,
        entropy_bonus: float = 0.003,
        critic_weight: float = 0.5,
        steps_per_update: int = 32_768,
        minibatch_size: int = 1024,
        epochs: int = 1,
    ) -> None:
        super().__init__(network, types, generators)
        (self._generator,) = generators
        self._learning_rate = real_number("learning_rate", learning_rate, 0, 1)
        self._discount = optional(real_number)("discount", discount, 0, 1)
        self._gae_lambda = optional(real_number)("gae_lambda", gae_lambda, 0, 1)
        self._clip_range = real_number("clip_range", clip_range, 0, 1)
        self._entropy_bonus = real_number("entropy_bonus", entropy_bonus, 0, 1000)
        self._critic_weight = real_number("critic_weight", critic_weight, 0, 1000)
        self._steps_per_update = whole_number("steps_per_update", steps_per_update, 1, _MOST_STEPS)
        self._minibatch_size = whole_number("minibatch_size", minibatch_size, 1, _MOST_STEPS)
        self._epochs = whole_number("epochs", epochs, 1, 1000)
        self._return_spread = 0.0

    def prepare(self, stages: Sequence[Stage]) -> None:
        space = stages[0].batch.action_space
        self._exploration = Gaussian(space) if isinstance(space, spaces.Box) else Categorical(space)
        self._samples = {
            stage.batch: Samples(stage, self._episodes_per_update(stage), self._exploration)
            for stage in stages
        }
        shapes = [samples.running.shape for samples in self._samples.values()]
        most_agents = max(agents for _, agents in shapes)
        most = max(most_agents, min(max(map(math.prod, shapes)), self._minibatch_size))
        self._model = Model(self.network, self._exploration.n_outputs + 1, most, self._generator)
        self._scaling = self._samples[stages[-1].batch].scaling(stages[-1].seeds[0])
        self._episodes = self._episodes_left = sum(stage.episodes for stage in stages)

    def start_from(self, weights: np.ndarray) -> None:
        """The critic and the spread of the exploration are learned anew."""
        shared = weights[0, 0]
        if not (self.network.rectified and self.network.biases and (weights == shared).all()):
            raise ValueError(
                "PPO can start only from a team that shares one network of rectified units with "
                "biases, as those that it trains do"
            )
        first, *between, last = self.network.layers_of(shared)
        layers = [self._scaling.taken_out_of(first), *between, last / self._exploration.team_scale]
        self._model.set_actor(layers)

    def train_round(self, stage: Stage, done: int) -> Info:
        samples = self._samples[stage.batch]
        count = min(samples.batch.n_worlds, stage.episodes - done)
        seed = None if done else stage.seeds[0]
        info = samples.play(self._model, self._scaling, self._generator, count, seed)
        self._update(samples, self._learning_rate * self._episodes_left / self._episodes)
        self._episodes_left -= count
        return info

    def best(self) -> np.ndarray:
        first, *between, last = self._model.actor()
        layers = [self._scaling.folded_into(first), *between, last * self._exploration.team_scale]
        return np.tile(self.network.weights_of(layers), (1, len(self.types), 1))

    def advantages(self, samples: Samples) -> np.ndarray:
        """How much better each step went than the critic expected.

        Args:
            samples: The episodes of one round.

        Returns:
            (steps, agents), in units of the returns' spread.
        """
        paid_at_end = getattr(samples.batch.config, "reward_timing", "step") == "episode"
        default = 1.0 if paid_at_end else _SHORT_HORIZON
        discount = default if self._discount is None else self._discount
        gae_lambda = default if self._gae_lambda is None else self._gae_lambda

        rewards = samples.rewards * samples.running
        spread = float(discounted(rewards, discount)[samples.acting].std(dtype=np.float64))
        self._return_spread = _MEMORY * (self._return_spread or spread) + (1 - _MEMORY) * spread
        values = samples.outputs[-1] * samples.acting
        errors = rewards / (self._return_spread or 1) - values
        errors[:-1] += discount * values[1:]
        cut_short = np.flatnonzero(samples.future * samples.running[0])
        last_steps = samples.running[:, cut_short].sum(axis=0) - 1
        errors[last_steps, cut_short] += discount * samples.future[cut_short]
        return discounted(errors, discount * gae_lambda)

    def _episodes_per_update(self, stage: Stage) -> int:
        steps = len(stage.batch.agents) * stage.batch.max_cycles
        return min(max(round(self._steps_per_update / steps), 1), stage.episodes)

    def _update(self, samples: Samples, learning_rate: float) -> None:
        used = np.flatnonzero(samples.acting)
        if not len(used):
            return
        inputs = samples.inputs.reshape(samples.running.size, -1)
        outputs = samples.outputs.reshape(len(samples.outputs), -1)
        draws = samples.draws.reshape(len(samples.draws), -1)
        barred = samples.barred.reshape(-1, len(inputs))
        advantages = self.advantages(samples).ravel()
        targets = advantages + outputs[-1]
        typical = advantages[used]
        advantages = (advantages - typical.mean()) / (typical.std() + np.float32(1e-8))
        old_log_chances = self._exploration.assess(outputs[:-1], draws).log_chances
        columns = np.vstack([advantages, targets, old_log_chances, draws])
        n_minibatches = -(-len(used) // self._minibatch_size)
        for _ in range(self._epochs):
            for rows in np.array_split(self._generator.permutation(used), n_minibatches):
                outputs = self._model.forward(inputs.take(rows, axis=0))
                outputs[: len(barred)] += barred.take(rows, axis=1)
                self._model.backward(self._slopes(outputs, columns.take(rows, axis=1)))
                self._model.ascend(learning_rate)

    def _slopes(self, outputs: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Of the mean of: the clipped surrogate, plus the entropy bonus, less the critic's loss."""
        advantages, targets, old_log_chances = columns[:3]
        now = self._exploration.assess(outputs[:-1], columns[3:])
        ratios = np.exp(np.minimum(now.log_chances - old_log_chances, 10))  # or it could overflow
        unclipped = (ratios - 1) * np.sign(advantages) <= self._clip_range
        slopes = np.empty_like(outputs)
        slopes[:-1] = advantages * ratios * unclipped * now.slopes
        slopes[:-1] += self._entropy_bonus * now.entropy_slopes
        slopes[-1] = 2 * self._critic_weight * (targets - outputs[-1])
        return slopes / len(advantages)
