"""Whole episodes in several worlds, as the samples that PPO learns from."""

from typing import NamedTuple, cast

import numpy as np

from baselines.neuroevolution.ppo.exploration import Categorical, Gaussian
from baselines.neuroevolution.ppo.model import Model
from baselines.storage import Json
from rover_envs import Info, RoverBatch, make_batch, uniform_actions
from rover_envs.toolkit import allocate

_LEAST_SPREAD = 0.05  # so that an input that hardly varied at first cannot swamp the others later


class Scaling(NamedTuple):
    """An input of the network is (observation − mean) / spread."""

    mean: np.ndarray
    spread: np.ndarray

    def folded_into(self, layer: np.ndarray) -> np.ndarray:
        """A first layer, with its biases last, that gives the same for plain observations."""
        weights = layer[:-1] / self.spread[:, None]
        return np.vstack([weights, layer[-1] - (self.mean[:, None] * weights).sum(axis=0)])

    def taken_out_of(self, layer: np.ndarray) -> np.ndarray:
        """The reverse of `folded_into`."""
        return Scaling(-self.mean / self.spread, 1 / self.spread).folded_into(layer)


class Rollouts:
    """A batch, and what was seen and done in its latest episodes.

    Args:
        env_id: A rover id.
        settings: All of its settings.
        n_worlds: The episodes that are played at once.
        policy: How actions are drawn.

    Attributes:
        inputs: (steps, rovers, inputs), with the rovers of all worlds along one axis.
        outputs: (outputs, steps, rovers). The last is the critic's.
        draws: (parts, steps, rovers).
        rewards: (steps, rovers), as shares of the available value.
        running: (steps, rovers): whether the step was part of an episode.
    """

    def __init__(
        self, env_id: str, settings: dict[str, Json], n_worlds: int, policy: Gaussian | Categorical
    ) -> None:
        own: dict[str, Json] = settings | {"scale_rewards": True, "reuse_buffers": True}
        self.batch = batch = cast(RoverBatch, make_batch(env_id, n_worlds, **own))
        self._policy, each = policy, (batch.max_cycles, n_worlds * len(batch.agents))
        self._actions_shape = (n_worlds, len(batch.agents), *(batch.action_space.shape or ()))
        self.inputs, self.outputs, self.draws, self.rewards, self.running = allocate(
            f"PPO's record of {each[0]:,} steps of {each[1]:,} rovers",
            lambda zeros: (
                zeros((*each, *batch.observation_space.shape), np.float32),
                zeros((policy.n_outputs + 1, *each), np.float32),
                zeros((policy.n_parts, *each), np.float32),
                zeros(each, np.float32),
                zeros(each, np.bool_),
            ),
        )

    def scaling(self, seed: int) -> Scaling:
        """From what rovers see when they move at random."""
        batch, steps = self.batch, 0
        observations, actions = batch.reset(seed=seed)[0], uniform_actions(batch, seed)
        while batch.n_running:
            self.inputs[steps] = observations.reshape(self.inputs.shape[1:])
            observations, steps = batch.step(next(actions)).observations, steps + 1
        seen = self.inputs[:steps]
        mean, spread = seen.mean((0, 1), np.float64), seen.std((0, 1), np.float64) + _LEAST_SPREAD
        return Scaling(mean.astype(np.float32), spread.astype(np.float32))

    def play(
        self,
        model: Model,
        scaling: Scaling,
        generator: np.random.Generator,
        n_episodes: int,
        seed: int | None,
    ) -> Info:
        """Play an episode in each world, and keep the first `n_episodes`. Returns their info."""
        batch, policy = self.batch, self._policy
        observations, _ = batch.reset(seed=seed)
        mean, spread = (np.tile(each, self.inputs.shape[1]) for each in scaling)
        self.running[...] = False
        running = (np.arange(batch.n_worlds) < n_episodes).repeat(len(batch.agents))
        for step, inputs in enumerate(self.inputs):
            np.divide(observations.ravel() - mean, spread, out=inputs.ravel())
            self.outputs[:, step] = outputs = model.forward(inputs)
            self.draws[:, step] = draws = policy.draw(outputs[:-1], generator)
            actions = policy.actions(draws).reshape(self._actions_shape)
            observations, rewards, ended, _, info = batch.step(actions)
            self.rewards[step] = (rewards.sum(axis=2) if rewards.ndim == 3 else rewards).ravel()
            self.running[step] = running
            running &= ~ended.ravel()
            if not running.any():
                break
        return {name: values[:n_episodes] for name, values in info.items()}
