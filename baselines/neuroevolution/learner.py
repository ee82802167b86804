"""What the training loop asks of a learner."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from baselines.neuroevolution.networks import Network
from rover_envs.core.memory import allocate


class Learner(ABC):
    """Searches the weights of several independent runs, one episode at a time.

    A subclass takes its own options as keyword arguments. Run r may use only `generators[r]`, so
    that its result does not depend on the runs beside it.
    """

    biases: ClassVar[bool] = False
    # Env settings that this learner turns on, unless the user sets them.
    env_defaults: ClassVar[dict[str, Any]] = {}

    def __init__(
        self, network: Network, types: np.ndarray, generators: Sequence[np.random.Generator]
    ) -> None:
        self.network, self.types, self.generators = network, types, generators
        self.runs = np.arange(len(generators))[:, None]
        self.rovers = np.arange(len(types))

    def random_weights(self, *shape: int) -> np.ndarray:
        """New networks, as (runs, *shape, weights)."""
        size = (len(self.generators), *shape, self.network.n_weights)
        weights = allocate(f"networks of shape {size}", lambda zeros: zeros(size, np.float32))
        for run, generator in enumerate(self.generators):
            weights[run] = self.network.random_weights(generator, *shape)
        return weights

    @abstractmethod
    def propose(self) -> np.ndarray:
        """The weights to try in the next episode, as (runs, rovers, weights)."""

    @abstractmethod
    def learn(self, scores: np.ndarray) -> None:
        """Take the objective (runs, rovers) that each rover earned with what was proposed."""

    @abstractmethod
    def best(self) -> np.ndarray:
        """The weights to keep, with no exploration, as (runs, rovers, weights)."""
