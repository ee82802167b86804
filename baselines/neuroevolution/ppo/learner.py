"""The updates of PPO (Schulman et al., 2017), with generalised advantage estimation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np
from gymnasium import spaces

from baselines.neuroevolution.curriculum import Stage
from baselines.neuroevolution.episodes import settings_of_worlds
from baselines.neuroevolution.networks import Network
from baselines.neuroevolution.ppo.exploration import Categorical, Gaussian
from baselines.neuroevolution.ppo.model import Model
from baselines.neuroevolution.ppo.rollouts import Rollouts
from rover_envs import Info, RoverBatch
from rover_envs.toolkit import optional, real_number, whole_number

_MOST_STEPS = 10**9
_SHORT_HORIZON = 0.8  # later rewards are mostly the doing of other rovers
_MEMORY = 0.95  # of the running spread of the returns


def discounted(terms: np.ndarray, factor: float) -> np.ndarray:
    """For each step along the first axis: its term, plus `factor` times the next step's sum."""
    sums = terms.copy()
    for step in reversed(range(len(sums) - 1)):
        sums[step] += factor * sums[step + 1]
    return sums


class PPO:
    """One run of PPO. The actor and the critic share all layers but the last.

    Each rover learns from its own rewards. The team that it gives takes the likeliest action.

    Args:
        network: The actor, of rectified units.
        generator: Decides the first weights and all exploration.
        learning_rate: Adam's first step. It falls to 0 over the run.
        discount: Of a reward, per step. By default 0.8, or 1 if rewards are paid at the end.
        gae_lambda: How far an advantage trusts later rewards rather than the critic. Likewise.
        clip_range: How far an action's chance may change in one update, as a share.
        entropy_bonus: The weight of the policy's entropy.
        critic_weight: The weight of the critic's squared error.
        steps_per_update: Rovers times steps, rounded to whole episodes.
        minibatch_size: Samples in a step of Adam.
        epochs: Passes over each update's samples.
    """

    biases = True
    env_defaults: ClassVar[Mapping[str, object]] = {
        "log_readings": True,
        "observe_time": True,
        "memory_steps": 1,
        "poi_change_fraction": 1,
    }

    def __init__(
        self,
        network: Network,
        generator: np.random.Generator,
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
        self._network, self._generator = network, generator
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

    def train(
        self, env_id: str, stages: Sequence[Stage], run: int, start: np.ndarray | None
    ) -> Iterator[tuple[RoverBatch, Info]]:
        """Play and learn.

        Args:
            env_id: A rover id.
            stages: What to play.
            run: Which of the stages' seeds and layouts is this run's.
            start: The weights of one network to begin from.

        Yields:
            The batch and the last info of some episodes after others, as they are played.
        """
        space = stages[0].batch.action_space
        self._policy = Gaussian(space) if isinstance(space, spaces.Box) else Categorical(space)
        rollouts = [
            Rollouts(env_id, settings_of_worlds(stage.settings, run), count, self._policy)
            for stage, count in zip(stages, map(self._episodes_per_update, stages), strict=True)
        ]
        most_rovers = max(each.running.shape[1] for each in rollouts)
        most_samples = min(self._minibatch_size, max(each.running.size for each in rollouts))
        self._model = Model(
            self._network,
            self._policy.n_outputs + 1,
            max(most_rovers, most_samples),
            self._generator,
        )
        self._scaling = rollouts[-1].scaling(stages[-1].seeds[run])
        if start is not None:
            first, *between, last = self._network.layers_of(start)
            first, last = self._scaling.taken_out_of(first), last / self._policy.team_scale
            self._model.set_actor([first, *between, last])

        left = total = sum(stage.episodes for stage in stages)
        for stage, played in zip(stages, rollouts, strict=True):
            for done in range(0, stage.episodes, played.batch.n_worlds):
                count = min(played.batch.n_worlds, stage.episodes - done)
                seed = None if done else stage.seeds[run]
                info = played.play(self._model, self._scaling, self._generator, count, seed)
                yield played.batch, info
                self._update(played, self._learning_rate * left / total)
                left -= count

    def best(self) -> np.ndarray:
        """The actor's weights after `train`, for plain observations and without exploration."""
        first, *between, last = self._model.actor()
        layers = self._scaling.folded_into(first), *between, last * self._policy.team_scale
        return self._network.weights_of(layers)

    def _episodes_per_update(self, stage: Stage) -> int:
        steps = len(stage.batch.agents) * stage.batch.max_cycles
        return min(max(round(self._steps_per_update / steps), 1), stage.episodes)

    def _advantages(self, played: Rollouts) -> np.ndarray:
        """In units of the returns' spread. Every episode terminates, so none is bootstrapped."""
        rewards, values = played.rewards * played.running, played.outputs[-1] * played.running
        default = 1.0 if played.batch.config.reward_timing == "episode" else _SHORT_HORIZON
        discount, gae_lambda = (
            default if each is None else each for each in (self._discount, self._gae_lambda)
        )
        spread = float(discounted(rewards, discount)[played.running].std(dtype=np.float64))
        self._return_spread = _MEMORY * (self._return_spread or spread) + (1 - _MEMORY) * spread
        errors = rewards / (self._return_spread or 1) - values
        errors[:-1] += discount * values[1:]
        return discounted(errors, discount * gae_lambda)

    def _update(self, played: Rollouts, learning_rate: float) -> None:
        policy, samples = self._policy, np.flatnonzero(played.running)
        inputs = played.inputs.reshape(played.running.size, -1)
        outputs, draws = (each.reshape(len(each), -1) for each in (played.outputs, played.draws))
        advantages = self._advantages(played).ravel()
        targets, used = advantages + outputs[-1], advantages[samples]
        advantages = (advantages - used.mean()) / (used.std() + np.float32(1e-8))
        old_log_chances = policy.assess(outputs[:-1], draws).log_chances
        columns = np.vstack([advantages, targets, old_log_chances, draws])
        n_minibatches = -(-len(samples) // self._minibatch_size)
        for _ in range(self._epochs):
            for rows in np.array_split(self._generator.permutation(samples), n_minibatches):
                outputs = self._model.forward(inputs.take(rows, axis=0))
                self._model.backward(self._slopes(outputs, columns.take(rows, axis=1)))
                self._model.ascend(learning_rate)

    def _slopes(self, outputs: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Of the mean of: the clipped surrogate, plus the entropy bonus, less the critic's loss."""
        (advantages, targets, old_log_chances), draws = columns[:3], columns[3:]
        now = self._policy.assess(outputs[:-1], draws)
        ratios = np.exp(np.minimum(now.log_chances - old_log_chances, 10))  # or it could overflow
        unclipped = (ratios - 1) * np.sign(advantages) <= self._clip_range
        slopes = np.empty_like(outputs)
        slopes[:-1] = advantages * ratios * unclipped * now.slopes
        slopes[:-1] += self._entropy_bonus * now.entropy_slopes
        slopes[-1] = 2 * self._critic_weight * (targets - outputs[-1])
        return slopes / len(advantages)
