"""Whole episodes in several worlds, as the samples that a gradient learner learns from."""

from typing import NamedTuple

import numpy as np

from baselines.gradient.exploration import Categorical, Gaussian
from baselines.gradient.model import Model
from baselines.training.stages import Stage
from rover_envs import Info, RandomPlay, rollout
from rover_envs.toolkit import allocate

_NEVER = -1e4  # a logit whose chance is 0, and which keeps all slopes finite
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


class Samples:
    """A batch, and what was seen and done in its latest episodes.

    Args:
        stage: Of one run.
        n_worlds: The episodes that are played at once.
        exploration: How actions are drawn.

    Attributes:
        inputs: (steps, agents, inputs), with the agents of all worlds along one axis.
        outputs: (outputs, steps, agents). The last is the critic's.
        draws: (parts, steps, agents).
        rewards: (steps, agents).
        running: (steps, agents): whether the step was part of an episode.
        acting: (steps, agents): whether it was, and the agent was there.
        barred: (choices, steps, agents): added to the outputs, so that no masked action is drawn.
            It has no choices unless the env gives masks.
        future: (agents,): the critic's value of what a time limit cut off, and otherwise 0.
    """

    def __init__(self, stage: Stage, n_worlds: int, exploration: Gaussian | Categorical) -> None:
        self.batch = batch = stage.new_batch(n_worlds)
        self._exploration = exploration
        self._actions_shape = (n_worlds, len(batch.agents), *(batch.action_space.shape or ()))
        each = batch.max_cycles, n_worlds * len(batch.agents)
        n_masked = exploration.n_outputs * ("action_mask" in batch.config.extras)
        arrays = allocate(
            f"the samples of {each[0]:,} steps of {each[1]:,} agents",
            lambda zeros: (
                zeros((*each, *batch.observation_space.shape), np.float32),
                zeros((exploration.n_outputs + 1, *each), np.float32),
                zeros((exploration.n_parts, *each), np.float32),
                zeros((n_masked, *each), np.float32),
                zeros(each, np.float32),
                zeros(each, np.bool_),
                zeros(each, np.bool_),
                zeros(each[1:], np.float32),
            ),
        )
        self.inputs, self.outputs, self.draws, self.barred = arrays[:4]
        self.rewards, self.running, self.acting, self.future = arrays[4:]

    def scaling(self, seed: int) -> Scaling:
        """From what agents see when they move at random."""
        observations, _ = self.batch.reset(seed=seed)
        rows = self.inputs.reshape(len(self.inputs), *observations.shape)
        rows[0] = observations
        for count, (_, step) in enumerate(rollout(self.batch, RandomPlay(seed), observations), 1):
            if self.batch.n_running:
                rows[count] = step.observations
        seen = self.inputs[:count]
        mean = seen.mean((0, 1), np.float64)
        spread = seen.std((0, 1), np.float64) + _LEAST_SPREAD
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
        batch = self.batch
        mean, spread = (np.tile(each, self.inputs.shape[1]) for each in scaling)
        number = 0  # of the step

        def act(observations: np.ndarray) -> np.ndarray:
            inputs = self.inputs[number]
            np.divide(observations.ravel() - mean, spread, out=inputs.ravel())
            outputs = model.forward(inputs)
            if "active" in batch.config.extras:
                self.acting[number] = batch.extras()["active"].ravel()
            if len(self.barred):
                allowed = batch.extras()["action_mask"].reshape(len(inputs), -1).T
                self.barred[:, number] = np.where(allowed, 0, _NEVER)
                outputs[:-1] += self.barred[:, number]
            self.outputs[:, number] = outputs
            self.draws[:, number] = draws = self._exploration.draw(outputs[:-1], generator)
            return self._exploration.actions(draws).reshape(self._actions_shape)

        self.running[...] = False
        self.acting[...] = True
        running = (np.arange(batch.n_worlds) < n_episodes).repeat(len(batch.agents))
        for _, step in rollout(batch, act, batch.reset(seed=seed)[0]):
            rewards = step.rewards.sum(axis=2) if step.rewards.ndim == 3 else step.rewards
            self.rewards[number] = rewards.ravel()
            self.running[number] = running
            running &= ~(step.terminated | step.truncated).ravel()
            if not running.any():
                break
            number += 1
        self.acting &= self.running

        # A world that has ended stays as it was, so the last step tells of all of them.
        last_inputs = (step.observations.ravel() - mean) / spread
        values = model.forward(last_inputs.reshape(self.inputs.shape[1:]))[-1]
        self.future[...] = (
            values * (step.truncated & ~step.terminated & step.info.get("active", True)).ravel()
        )
        return {name: each[None, :n_episodes] for name, each in step.info.items()}
