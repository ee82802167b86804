"""The learner of Knudson and Tumer's Fig. 1."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from baselines.neuroevolution.noise import clipped_cauchy, fill_bits, streams_from
from baselines.neuroevolution.step_sizes import StepSize
from baselines.policies.network import Network
from baselines.training.learner import Learner
from rover_envs.toolkit import Kernel, random_index, real_number, uniform, whole_number


class _Populations(NamedTuple):
    """Each array has leading axes of runs and rovers."""

    weights: np.ndarray  # (networks, weights)
    scores: np.ndarray  # (networks): −inf until run
    worst: np.ndarray  # where the child now on trial is stored
    children: np.ndarray  # (weights)


def _breed(
    populations: _Populations,
    epsilon: float,
    scales: np.ndarray,
    streams: np.ndarray,
    bits: np.ndarray,
) -> None:
    for run in range(populations.scores.shape[0]):
        scale = np.float32(scales[run])
        for rover in range(populations.scores.shape[1]):
            scores = populations.scores[run, rover]
            parent = worst = 0
            for member in range(len(scores)):
                parent = member if scores[member] > scores[parent] else parent
                worst = member if scores[member] < scores[worst] else worst
            if uniform(streams[run]) < epsilon:
                parent = random_index(streams[run], len(scores))
            fill_bits(streams[run], bits)
            weights = populations.weights[run, rover]
            child = populations.children[run, rover]
            for index in range(len(child)):
                child[index] = weights[parent, index] + scale * clipped_cauchy(bits[index])
            for index in range(len(child)):
                weights[worst, index] = child[index]
            populations.worst[run, rover] = worst


_BREED = Kernel(_breed)


class EpsilonGreedy(Learner):
    """Each agent mutates its best network, or with chance `epsilon` any, and replaces its worst.

    Args:
        population: Networks per agent.
        epsilon: The chance of a random parent.
        score_decay: The share that every stored score loses per episode. The paper never scores a
            network twice, so without this a lucky score lasts.
        mutation_scale: Multiplies the paper's noise: by default 1, and less from a team.
    """

    def __init__(
        self,
        network: Network,
        types: np.ndarray,
        generators: Sequence[np.random.Generator],
        *,
        population: int = 10,
        epsilon: float = 0.1,
        score_decay: float = 0.0,
        mutation_scale: float | None = None,
    ) -> None:
        super().__init__(network, types, generators)
        self._epsilon = real_number("epsilon", epsilon, 0, 1)
        self._retention = 1 - real_number("score_decay", score_decay, 0, 0.999)
        self._scale = StepSize("mutation_scale", mutation_scale, generators, default=1, share=0.02)
        size = whole_number("population", population, 2, 1000)
        weights = self.random_weights(len(self.rovers), size)
        self._populations = _Populations(
            weights=weights,
            scores=np.full(weights.shape[:3], -np.inf),
            worst=np.zeros(weights.shape[:2], np.int64),
            children=weights[:, :, 0].copy(),
        )
        self._streams = streams_from(self.generators)
        self._bits = np.empty(weights.shape[-1] + weights.shape[-1] % 2, np.uint32)

    def start_from(self, weights: np.ndarray) -> None:
        self._populations.weights[...] = weights[:, :, None]

    def refine(self, weights: np.ndarray) -> None:
        self._scale.fit_to(weights)

    def propose(self) -> np.ndarray:
        _BREED.run(self._populations, self._epsilon, self._scale.by_run, self._streams, self._bits)
        return self._populations.children

    def learn(self, scores: np.ndarray) -> None:
        if self.absent is not None:
            scores = np.where(self.absent, -np.inf, scores)
        if self._retention < 1:
            self._populations.scores[...] *= self._retention
        self._populations.scores[self.runs, self.rovers, self._populations.worst] = scores

    def best(self) -> np.ndarray:
        return self._populations.weights[
            self.runs, self.rovers, self._populations.scores.argmax(axis=2)
        ]
