"""An evolution strategy with one policy per rover type."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from baselines.neuroevolution.learner import Learner
from baselines.neuroevolution.networks import Network
from rover_envs.toolkit import allocate, real_number

_MEMORY = 0.9  # of the running mean and variance of the scores
_NOISE_TABLE_SIZE = 2**18
_BETA_1, _BETA_2 = 0.9, 0.999  # Adam's


class EvolutionStrategy(Learner):
    """Each rover tries its own Gaussian perturbation, of size `sigma`, of its type's policy.

    The policy follows the perturbations weighted by each rover's own objective, through Adam.
    Scores are compared with earlier episodes' and not with each other, or a system reward would
    teach nothing.

    Args:
        sigma: The standard deviation of a perturbation.
        learning_rate: Adam's first step.
        half_life: The episodes after which the step has halved.
    """

    biases = shared = True
    env_defaults: ClassVar[Mapping[str, object]] = {"log_readings": True, "observe_time": True}

    def __init__(
        self,
        network: Network,
        types: np.ndarray,
        generators: Sequence[np.random.Generator],
        *,
        sigma: float = 0.25,
        learning_rate: float = 0.04,
        half_life: float = 5000,
    ) -> None:
        super().__init__(network, types, generators)
        self._sigma = real_number("sigma", sigma, 1e-6, 1000)
        self._learning_rate = real_number("learning_rate", learning_rate, 0, 1000)
        self._half_life = real_number("half_life", half_life, 1, np.inf)
        self._bounds = np.flatnonzero(np.diff(self.types, prepend=-1))
        self._counts = np.bincount(self.types)
        self._by_type = list(map(slice, self._bounds, self._bounds + self._counts))
        self._policies = self.random_weights(len(self._counts))
        noise_shape = len(self.runs), len(self.rovers), self.network.n_weights
        shapes = noise_shape, (len(self.runs), 2 * _NOISE_TABLE_SIZE)
        self._noise, self._tables = allocate(
            f"the noise of {len(self.runs):,} runs",
            lambda zeros: [zeros(shape, np.float32) for shape in shapes],
        )
        # Perturbations are random slices of a table, which is far faster than drawing them.
        for table, generator in zip(self._tables, self.generators, strict=True):
            drawn, mirrored = np.split(table, 2)
            np.negative(generator.standard_normal(dtype=np.float32, out=drawn), out=mirrored)
        self._momentum, self._second_moment = np.zeros((2, *self._policies.shape), np.float32)
        self._mean, self._variance = np.zeros((2, *self._policies.shape[:2]))
        self._episodes = 0

    def __getstate__(self) -> dict[str, object]:
        """A copy of the view would hold every slice apart: hundreds of times the table."""
        return {name: value for name, value in vars(self).items() if name != "_slices"}

    @cached_property
    def _slices(self) -> np.ndarray:
        return sliding_window_view(self._tables, self.network.n_weights, axis=1)

    def start_from(self, weights: np.ndarray) -> None:
        """Each type's policy starts as the network of its first rover."""
        self._policies[...] = weights[:, self._bounds]

    def propose(self) -> np.ndarray:
        for run, slices in enumerate(self._slices):
            starts = self.generators[run].integers(len(slices), size=len(self.rovers))
            self._noise[run] = slices[starts]
        weights = self._sigma * self._noise
        for kind, rovers in enumerate(self._by_type):
            weights[:, rovers] += self._policies[:, kind, None]
        return weights

    def learn(self, scores: np.ndarray) -> None:
        self._episodes += 1
        if self._episodes == 1:
            self._mean = self._mean_by_type(scores)
        deviation = scores - self._mean[:, self.types]
        self._mean += (1 - _MEMORY) * self._mean_by_type(deviation)
        self._variance += (1 - _MEMORY) * (self._mean_by_type(deviation**2) - self._variance)
        advantage = deviation / np.sqrt(self._variance + 1e-30)[:, self.types]
        advantage = advantage.astype(np.float32, order="C")
        sums = [np.einsum("rj,rjw->rw", advantage[:, j], self._noise[:, j]) for j in self._by_type]
        self._adam_step(np.stack(sums, axis=1))

    def best(self) -> np.ndarray:
        return self._policies[:, self.types]

    def _mean_by_type(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self._bounds, axis=1) / self._counts

    def _adam_step(self, gradient: np.ndarray) -> None:
        self._momentum += (1 - _BETA_1) * (gradient - self._momentum)
        self._second_moment += (1 - _BETA_2) * (gradient**2 - self._second_moment)
        count = self._episodes
        debias = (1 - _BETA_2**count) ** 0.5 / (1 - _BETA_1**count)
        rate = self._learning_rate / (1 + count / self._half_life)
        self._policies += rate * debias * self._momentum / (np.sqrt(self._second_moment) + 1e-8)
