"""How actions are drawn from a network's outputs. The last axis of each array runs over samples."""

from typing import NamedTuple

import numpy as np
from gymnasium import spaces

_LOG_SPREADS = -4.0, 1.0


class Assessment(NamedTuple):
    """Of draws under a policy.

    Attributes:
        log_chances: Of each draw, up to a constant.
        slopes: Of those, by each output.
        entropy_slopes: Of the policy's entropy, by each output.
    """

    log_chances: np.ndarray
    slopes: np.ndarray
    entropy_slopes: np.ndarray


class Gaussian:
    """An action is tanh of a Gaussian draw. The outputs are its means, then its log spreads."""

    team_scale = 2  # a team acts by 2σ(x) − 1, which is tanh(x / 2)

    def __init__(self, space: spaces.Box) -> None:
        self.n_parts = space.shape[0]
        self.n_outputs = 2 * self.n_parts

    def draw(self, outputs: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        """A draw for each part of each action, as (parts, samples)."""
        means, log_spreads = outputs[: self.n_parts], outputs[self.n_parts :]
        noise = generator.standard_normal(means.shape, np.float32)
        return means + np.exp(log_spreads.clip(*_LOG_SPREADS)) * noise

    def actions(self, draws: np.ndarray) -> np.ndarray:
        """What the env takes for these draws, as (samples, parts)."""
        return np.tanh(draws).T

    def assess(self, outputs: np.ndarray, draws: np.ndarray) -> Assessment:
        """The entropy is the action's, and its slope is estimated at the draws."""
        means, unclipped = outputs[: self.n_parts], outputs[self.n_parts :]
        log_spreads = unclipped.clip(*_LOG_SPREADS)
        free = log_spreads == unclipped
        precision = np.exp(-log_spreads)
        offsets = draws - means
        noise = offsets * precision
        squeeze = -2 * np.tanh(draws)
        return Assessment(
            (-0.5 * noise * noise - log_spreads).sum(axis=0),
            np.concatenate([noise * precision, (noise * noise - 1) * free]),
            np.concatenate([squeeze, (1 + squeeze * offsets) * free]),
        )


class Categorical:
    """The outputs are the logits of the move, and then of any symbol."""

    team_scale = 1

    def __init__(self, space: spaces.Space[np.ndarray]) -> None:
        counts = space.nvec if isinstance(space, spaces.MultiDiscrete) else spaces.flatdim(space)
        ends = np.cumsum(counts).tolist()
        self._parts = list(map(slice, [0, *ends], ends))
        self.n_parts, self.n_outputs = len(ends), ends[-1]

    def draw(self, outputs: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        """A choice for each part of each action, as (parts, samples)."""
        raised = outputs + generator.gumbel(size=outputs.shape)
        return np.array([raised[part].argmax(axis=0) for part in self._parts], np.float32)

    def actions(self, draws: np.ndarray) -> np.ndarray:
        """What the env takes for these draws, as (samples, parts)."""
        return draws.T.astype(np.int64)

    def assess(self, outputs: np.ndarray, draws: np.ndarray) -> Assessment:
        """The parts are independent."""
        logs, chosen, surprise = np.empty((3, *outputs.shape), np.float32)
        for part, choices in zip(self._parts, draws, strict=True):
            logits = outputs[part] - outputs[part].max(axis=0)
            logs[part] = own = logits - np.log(np.exp(logits).sum(axis=0))
            chosen[part] = np.arange(len(own))[:, None] == choices
            surprise[part] = (np.exp(own) * own).sum(axis=0) - own
        chances = np.exp(logs)
        return Assessment((chosen * logs).sum(axis=0), chosen - chances, chances * surprise)
