"""Cooperative coevolution, as the rover literature since the paper uses it."""

from collections.abc import Sequence

import numpy as np

from baselines.neuroevolution.step_sizes import StepSize
from baselines.policies.network import Network
from baselines.training.learner import Learner
from rover_envs.toolkit import real_number, whole_number


class Coevolution(Learner):
    """Each agent has its own population, and a generation takes `population` episodes.

    Teams are drawn at random, so that every network is scored once per generation, survivors
    included. The better half then survives, and each survivor leaves a mutated copy: a share
    `mutation_rate` of its weights gets Gaussian noise of size `sigma`.

    Args:
        population: Networks per agent, an even number.
        mutation_rate: The share of a child's weights that changes.
        sigma: The standard deviation of a change: by default 1, and less from a team.
    """

    biases = True

    def __init__(
        self,
        network: Network,
        types: np.ndarray,
        generators: Sequence[np.random.Generator],
        *,
        population: int = 20,
        mutation_rate: float = 0.1,
        sigma: float | None = None,
    ) -> None:
        super().__init__(network, types, generators)
        self._size = whole_number("population", population, 2, 1000)
        if self._size % 2:
            raise ValueError(f"population must be even, not {self._size}")
        self._rate = real_number("mutation_rate", mutation_rate, 0, 1)
        self._sigma = StepSize("sigma", sigma, generators, default=1, share=0.1)
        self._weights = self.random_weights(len(self.rovers), self._size)
        self._scores = np.zeros(self._weights.shape[:3])
        self._champions = self._weights[:, :, 0].copy()
        self._team = 0  # team k is member k of every population

    def start_from(self, weights: np.ndarray) -> None:
        self._weights[...] = weights[:, :, None]
        self._champions[...] = weights

    def refine(self, weights: np.ndarray) -> None:
        self._sigma.fit_to(weights)

    def propose(self) -> np.ndarray:
        return self._weights[:, :, self._team]

    def learn(self, scores: np.ndarray) -> None:
        if self.absent is not None:
            scores = np.where(self.absent, np.nan, scores)
        self._scores[:, :, self._team] = scores
        self._team = (self._team + 1) % self._size
        if self._team == 0:
            for run, generator in enumerate(self.generators):
                self._next_generation(run, generator)

    def best(self) -> np.ndarray:
        return self._champions

    def _next_generation(self, run: int, generator: np.random.Generator) -> None:
        weights = self._weights[run]
        rovers = self.rovers[:, None]
        half = self._size // 2
        # Members stand in random order, so ties are broken at random.
        scores = self._scores[run]
        tried = ~np.isnan(scores)
        if not tried.all():  # a member whose agent was away stands in the middle
            means = np.nansum(scores, axis=1) / np.maximum(tried.sum(axis=1), 1)
            scores = np.where(tried, scores, means[:, None])
        ranking = np.argsort(-scores, axis=1, kind="stable")
        survivors = weights[rovers, ranking[:, :half]]
        np.copyto(self._champions[run], survivors[:, 0], where=tried.any(axis=1)[:, None])
        children = survivors.copy()
        mutated = np.flatnonzero(generator.random(children.size, np.float32) < self._rate)
        noise = generator.standard_normal(len(mutated), np.float32)
        children.reshape(-1)[mutated] += float(self._sigma.by_run[run]) * noise
        teams = generator.permuted(ranking, axis=1)
        weights[rovers, teams[:, :half]] = survivors
        weights[rovers, teams[:, half:]] = children
