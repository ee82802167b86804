"""What the training loop asks of a learner."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import ClassVar

import numpy as np

from baselines.neuroevolution.networks import Network
from rover_envs.toolkit import allocate


class Learner(ABC):
    """Searches the weights of several independent runs, one episode at a time.

    A subclass takes its own options as keyword arguments. Run r may use only `generators[r]`, so
    that its result does not depend on the runs beside it.

    Args:
        network: The shape of every rover's network.
        types: The number of each rover's type, in rising order.
        generators: One per run.

    Attributes:
        biases: Whether its networks have biases.
        shared: Whether `best` gives all rovers of a type the same weights.
        env_defaults: Env settings that it turns on, unless the user sets them.
    """

    biases: ClassVar[bool] = False
    shared: ClassVar[bool] = False
    env_defaults: ClassVar[Mapping[str, object]] = {}

    def __init__(
        self, network: Network, types: np.ndarray, generators: Sequence[np.random.Generator]
    ) -> None:
        self.network, self.types, self.generators = network, types, generators
        self.runs = np.arange(len(generators))[:, None]
        self.rovers = np.arange(len(types))

    def __setstate__(self, state: dict[str, object]) -> None:
        """Unpickled arrays may be read-only, or shared with another copy."""
        vars(self).update(deepcopy(state))

    def random_weights(self, *shape: int) -> np.ndarray:
        """New networks, as (runs, *shape, weights)."""
        size = (len(self.generators), *shape, self.network.n_weights)
        weights = allocate(f"networks of shape {size}", lambda zeros: zeros(size, np.float32))
        for run, generator in enumerate(self.generators):
            weights[run] = self.network.random_weights(generator, *shape)
        return weights

    def start_from(self, weights: np.ndarray) -> None:
        """Begin the search at `weights`, of shape (runs, rovers, weights). For warm starts."""
        raise NotImplementedError(
            f"{type(self).__name__} needs a start_from method for a warm start"
        )

    @abstractmethod
    def propose(self) -> np.ndarray:
        """The weights to try in the next episode, as (runs, rovers, weights)."""

    @abstractmethod
    def learn(self, scores: np.ndarray) -> None:
        """Take the objective (runs, rovers) that each rover earned with what was proposed."""

    @abstractmethod
    def best(self) -> np.ndarray:
        """The weights to keep, with no exploration, as (runs, rovers, weights)."""
