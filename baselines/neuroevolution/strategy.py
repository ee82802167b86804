"""An evolution strategy with one policy per type of agent."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from baselines.neuroevolution.step_sizes import StepSize
from baselines.policies.network import Network
from baselines.training.adam import Adam
from baselines.training.learner import Learner
from rover_envs.toolkit import allocate, real_number

_MEMORY = 0.9  # of the running mean and variance of the scores
_NOISE_TABLE_SIZE = 2**18


class EvolutionStrategy(Learner):
    """Each agent tries its own Gaussian perturbation, of size `sigma`, of its type's policy.

    The policy follows the perturbations weighted by each agent's own objective, through Adam.
    Scores are compared with earlier episodes' and not with each other, or a system reward would
    teach nothing.

    Args:
        sigma: The standard deviation of a perturbation: by default 0.25, and less from a team.
        learning_rate: Adam's first step: by default 0.04, and less from a team.
        half_life: The episodes after which the step has halved.
    """

    biases = shared = True
    env_defaults: ClassVar[Mapping[str, object]] = {
        **Learner.env_defaults,
        "log_readings": True,
        "observe_time": True,
        # With every slot of a predator's observation, the search is several times slower.
        "observed_prey": 1,
        "observed_predators": 0,
    }

    def __init__(
        self,
        network: Network,
        types: np.ndarray,
        generators: Sequence[np.random.Generator],
        *,
        sigma: float | None = None,
        learning_rate: float | None = None,
        half_life: float = 5000,
    ) -> None:
        super().__init__(network, types, generators)
        self._sigma = StepSize("sigma", sigma, generators, default=0.25, share=0.2, least=1e-6)
        self._learning_rate = StepSize(
            "learning_rate", learning_rate, generators, default=0.04, share=0.01
        )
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
        self._adam = Adam(self._policies.shape, beta_2=0.999, epsilon=1e-8)
        self._mean, self._variance = np.zeros((2, *self._policies.shape[:2]))
        self._episodes = 0

    def __getstate__(self) -> dict[str, object]:
        """A copy of the view would hold every slice apart: hundreds of times the table."""
        return {name: value for name, value in vars(self).items() if name != "_slices"}

    @cached_property
    def _slices(self) -> np.ndarray:
        return sliding_window_view(self._tables, self.network.n_weights, axis=1)

    def start_from(self, weights: np.ndarray) -> None:
        """Each type's policy starts as the network of its first agent."""
        self._policies[...] = weights[:, self._bounds]

    def refine(self, weights: np.ndarray) -> None:
        self._sigma.fit_to(weights)
        self._learning_rate.fit_to(weights)

    def propose(self) -> np.ndarray:
        for run, slices in enumerate(self._slices):
            starts = self.generators[run].integers(len(slices), size=len(self.rovers))
            self._noise[run] = slices[starts]
        weights = self._sigma.by_run.astype(np.float32)[:, None, None] * self._noise
        for kind, rovers in enumerate(self._by_type):
            weights[:, rovers] += self._policies[:, kind, None]
        return weights

    def learn(self, scores: np.ndarray) -> None:
        self._episodes += 1
        if self.absent is not None:  # a score at the mean teaches nothing
            scores = np.where(self.absent, self._mean[:, self.types], scores)
        if self._episodes == 1:
            self._mean = self._mean_by_type(scores)
        deviation = scores - self._mean[:, self.types]
        self._mean += (1 - _MEMORY) * self._mean_by_type(deviation)
        self._variance += (1 - _MEMORY) * (self._mean_by_type(deviation**2) - self._variance)
        advantage = deviation / np.sqrt(self._variance + 1e-30)[:, self.types]
        advantage = advantage.astype(np.float32, order="C")
        sums = [np.einsum("rj,rjw->rw", advantage[:, j], self._noise[:, j]) for j in self._by_type]
        rate = self._learning_rate.by_run[:, None, None] / (1 + self._episodes / self._half_life)
        self._policies += self._adam.step(np.stack(sums, axis=1), rate)

    def best(self) -> np.ndarray:
        return self._policies[:, self.types]

    def _mean_by_type(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self._bounds, axis=1) / self._counts
