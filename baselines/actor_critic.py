"""A small actor-critic in numpy for predator/prey: one policy that moves and speaks for all."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from baselines.storage import Json
from rover_envs import Batch, PredatorPreyBatch, make_batch
from rover_envs.toolkit import whole_number

N_WORLDS, ROLLOUT = 32, 16  # an update learns from this many worlds and steps
_HIDDEN = 64
_DISCOUNT, _TRACE = 0.97, 0.8  # of generalised advantage estimation
_LEARNING_RATE, _ENTROPY_BONUS, _CRITIC_WEIGHT = 0.02, 0.003, 0.5
_BETA_1, _BETA_2 = 0.9, 0.99  # Adam's


class Pass(NamedTuple):
    """What the network computed. The last axis of each field runs over predators.

    Attributes:
        inputs: The scaled observation, and a 1 for the biases.
        hidden: The rectified units.
        log_chances: Of each choice of each part of the action, one part after another.
        values: The critic's estimate.
    """

    inputs: np.ndarray
    hidden: np.ndarray
    log_chances: np.ndarray
    values: np.ndarray


class Policy:
    """One hidden layer, under a softmax for each part of the action and a critic.

    Args:
        batch: A predator/prey batch, whose spaces it fits.
        generator: Draws the first weights.

    Attributes:
        layers: The weights into the hidden units, and out of them.
        parts: The rows of `Pass.log_chances` that belong to the move, and to any symbol.
    """

    def __init__(self, batch: PredatorPreyBatch, generator: np.random.Generator) -> None:
        ends = np.cumsum(batch.config.action_counts).tolist()
        self.parts = list(map(slice, [0, *ends], ends))
        # One cell's offset decides a capture, but is a small number in an observation.
        offset_scale = batch.config.grid_size / 4
        scales = [
            offset_scale if n.endswith(("_dx", "_dy")) else 1 for n in batch.observation_names
        ]
        self._scales = np.array(scales, np.float32)[:, None]
        first = generator.standard_normal((_HIDDEN, len(scales) + 1), np.float32) / 4
        self.layers = [first, np.zeros((ends[-1] + 1, _HIDDEN), np.float32)]

    def forward(self, observations: np.ndarray) -> Pass:
        """Run the network on `observations` of shape (worlds, predators, entries)."""
        seen = observations.reshape(-1, len(self._scales)).T
        inputs = np.ones((len(seen) + 1, seen.shape[1]), np.float32)
        np.multiply(seen, self._scales, out=inputs[:-1])
        hidden = np.maximum(self.layers[0] @ inputs, 0)
        outputs = self.layers[1] @ hidden
        for part in self.parts:
            logits = outputs[part]
            logits -= logits.max(axis=0)
            logits -= np.log(np.exp(logits).sum(axis=0))
        return Pass(inputs, hidden, outputs[:-1], outputs[-1])

    def choose(self, computed: Pass, generator: np.random.Generator) -> np.ndarray:
        """A choice for each part of each action, drawn by `generator`, as (parts, predators)."""
        chances = np.exp(computed.log_chances)
        choices = np.zeros((len(self.parts), chances.shape[1]), np.int64)
        for part, choice in zip(self.parts, choices, strict=True):
            left = generator.random(len(choice), np.float32)
            for chance in chances[part][:-1]:
                left -= chance
                choice += left >= 0
        return choices

    def act(self, observations: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        """A batch's actions for its `observations`, drawn by `generator`."""
        return _as_actions(self.choose(self.forward(observations), generator), len(observations))

    def gradient(
        self, computed: Pass, choices: np.ndarray, advantages: np.ndarray, errors: np.ndarray
    ) -> list[np.ndarray]:
        """The slope of: advantage × log chance, plus the entropy bonus, less the critic's loss.

        Args:
            computed: From `forward`.
            choices: From `choose`.
            advantages: Of each choice, in the shape of `choices`.
            errors: Each target for the critic, less its estimate.

        Returns:
            An array per layer, summed over predators.
        """
        slopes = []
        for part, choice, advantage in zip(self.parts, choices, advantages, strict=True):
            logs = computed.log_chances[part]
            chances, chosen = np.exp(logs), np.arange(len(logs))[:, None] == choice
            surprise = (chances * logs).sum(axis=0) - logs
            slopes.append(advantage * (chosen - chances) + _ENTROPY_BONUS * chances * surprise)
        at_outputs = np.vstack([*slopes, _CRITIC_WEIGHT * errors], dtype=np.float32)
        at_hidden = self.layers[1].T @ at_outputs
        at_hidden *= computed.hidden > 0
        return [at_hidden @ computed.inputs.T, at_outputs @ computed.hidden.T]


def train(seed: int, updates: int, **settings: object) -> Policy:
    """Train by advantage actor-critic, with Adam and a step that falls to 0.

    A move is credited with its predator's own advantage. A symbol can only help others, so it is
    credited with theirs.

    Args:
        seed: Decides the whole run.
        updates: Each follows `ROLLOUT` steps of `N_WORLDS` worlds.
        **settings: Those of `predator_prey_v0`. To learn from scratch it needs a `shaping_reward`,
            and little or no `collision_penalty`.

    Returns:
        The policy that all predators share.
    """
    seed, updates = whole_number("seed", seed, 0), whole_number("updates", updates, 1)
    arguments: dict[str, Json] = settings | {"reuse_buffers": True}
    batch = make_batch("predator_prey_v0", N_WORLDS, **arguments)
    generator = np.random.default_rng(seed).spawn(1)[0]
    policy = Policy(batch, generator)
    moments = [np.zeros((2, *layer.shape), np.float32) for layer in policy.layers]
    observations, _ = batch.reset(seed=seed)
    for update in range(1, updates + 1):
        observations, slopes = _rollout(batch, policy, observations, generator)
        rate = _LEARNING_RATE * (1 - (update - 1) / updates)
        rate *= (1 - _BETA_2**update) ** 0.5 / (1 - _BETA_1**update)
        for layer, slope, (mean, square) in zip(policy.layers, slopes, moments, strict=True):
            mean += (1 - _BETA_1) * (slope - mean)
            square += (1 - _BETA_2) * (slope**2 - square)
            layer += rate * mean / (np.sqrt(square) + 1e-8)
    return policy


def _as_actions(choices: np.ndarray, n_worlds: int) -> np.ndarray:
    actions = choices.T.reshape(n_worlds, -1, len(choices))
    return actions if len(choices) > 1 else actions[..., 0]


def _rollout(
    batch: Batch, policy: Policy, observations: np.ndarray, generator: np.random.Generator
) -> tuple[np.ndarray, Sequence[np.ndarray]]:
    """Play on from `observations`. Returns the last observations, and the gradient."""
    played = []
    rewards, going_on = np.zeros((2, ROLLOUT, *observations.shape[:2]), np.float32)
    values = np.zeros((ROLLOUT + 1, *observations.shape[:2]), np.float32)
    for step in range(ROLLOUT):
        computed = policy.forward(observations)
        choices = policy.choose(computed, generator)
        played.append((computed, choices))
        values[step].flat = computed.values
        observations, rewards[step], terminated, truncated, _ = batch.step(
            _as_actions(choices, N_WORLDS)
        )
        going_on[step] = ~(terminated | truncated)
        if batch.n_running < N_WORLDS:
            if truncated.any():  # predators have no clock, so the hunt is valued as if it went on
                last = policy.forward(observations).values.reshape(truncated.shape)
                rewards[step] += _DISCOUNT * last * (truncated & ~terminated)
            observations, _ = batch.reset(worlds=going_on[step, :, 0] == 0)
    values[-1].flat = policy.forward(observations).values

    errors = rewards + _DISCOUNT * going_on * values[1:] - values[:-1]
    for step in reversed(range(ROLLOUT - 1)):
        errors[step] += _DISCOUNT * _TRACE * going_on[step] * errors[step + 1]
    credits = [errors, errors.sum(axis=2, keepdims=True) - errors][: len(policy.parts)]
    advantages = np.stack([(each - each.mean()) / (each.std() + 1e-8) for each in credits], axis=1)
    slopes = [
        policy.gradient(computed, choices, advantage.reshape(choices.shape), error.ravel())
        for (computed, choices), advantage, error in zip(played, advantages, errors, strict=True)
    ]
    return observations, [reduce(np.add, layer) for layer in zip(*slopes, strict=True)]
