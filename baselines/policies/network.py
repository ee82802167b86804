"""The shape of an agent's network, and the layout of its weights."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from gymnasium import spaces

from rover_envs import Batch, RoverConfig
from rover_envs.toolkit import flag, whole_number

MAX_UNITS, MAX_LAYERS = 100_000, 16


class Network(NamedTuple):
    """The shape of a network.

    Its weights are one flat vector: for each hidden layer, a row per unit of its input weights;
    then a row per unit of the last hidden layer of its output weights. Biases are the weights of
    one more input and one more unit in each layer, which come last and are always 1.

    Attributes:
        n_inputs: The length of an observation.
        n_hidden: The number of units in a hidden layer.
        biases: Whether the units have biases.
        n_outputs: The length of an action, or the number of discrete actions.
        discrete: Whether the action is the number of the largest output, the first among equals.
            Any outputs after the moves choose a symbol in the same way.
        n_layers: The number of hidden layers.
        rectified: Whether hidden units give max(x, 0), in place of a sigmoid.
        n_moves: With discrete actions, how many of the outputs are moves.
        sampled: Whether a discrete action is drawn from the softmax of the outputs instead.
    """

    n_inputs: int
    n_hidden: int
    biases: bool = False
    n_outputs: int = 2
    discrete: bool = False
    n_layers: int = 1
    rectified: bool = False
    n_moves: int = 9
    sampled: bool = False

    def fitted_to(self, batch: Batch) -> Self:
        """The same hidden layers, between the observations and the actions of `batch`."""
        space = batch.action_space
        discrete = not isinstance(space, spaces.Box)
        moves = space[0] if isinstance(space, spaces.MultiDiscrete) else space
        return self._replace(
            n_inputs=batch.observation_space.shape[0],
            n_outputs=spaces.flatdim(space),
            discrete=discrete,
            n_moves=spaces.flatdim(moves) if discrete else self.n_moves,
        ).checked()

    def checked(self) -> Self:
        """The same shape in Python's own numbers, or an error that names a bad field."""
        return self._replace(
            n_inputs=whole_number("n_inputs", self.n_inputs, 1, MAX_UNITS),
            n_hidden=whole_number("n_hidden", self.n_hidden, 1, MAX_UNITS),
            biases=flag("biases", self.biases),
            n_outputs=whole_number("n_outputs", self.n_outputs, 1, MAX_UNITS),
            discrete=flag("discrete", self.discrete),
            n_layers=whole_number("n_layers", self.n_layers, 1, MAX_LAYERS),
            rectified=flag("rectified", self.rectified),
            n_moves=whole_number("n_moves", self.n_moves, 1, MAX_UNITS),
            sampled=flag("sampled", self.sampled),
        )

    @property
    def layer_shapes(self) -> list[tuple[int, int]]:
        """Each layer's inputs, with any bias among them, and its outputs."""
        sizes = [self.n_inputs, *[self.n_hidden] * self.n_layers, self.n_outputs]
        return [(n_in + self.biases, n_out) for n_in, n_out in pairwise(sizes)]

    @property
    def n_weights(self) -> int:
        """The length of the vector of weights."""
        return sum(n_in * n_out for n_in, n_out in self.layer_shapes)

    def layers_of(self, weights: np.ndarray) -> list[np.ndarray]:
        """A vector of `weights` as a matrix per layer, in `layer_shapes`."""
        layers = []
        start = 0
        for depth, shape in enumerate(self.layer_shapes):
            part = weights[start:][: math.prod(shape)]
            start += len(part)
            layers.append(part.reshape(shape, order="F" if depth < self.n_layers else "C"))
        return layers

    def weights_of(self, layers: Iterable[np.ndarray]) -> np.ndarray:
        """The vector of weights for these `layers`: the reverse of `layers_of`."""
        weights = np.empty(self.n_weights, np.float32)
        for view, layer in zip(self.layers_of(weights), layers, strict=True):
            view[...] = layer
        return weights

    def random_weights(self, generator: np.random.Generator, *shape: int) -> np.ndarray:
        """Weights of shape (*shape, n_weights), drawn from `generator` uniformly in ±1/√fan-in."""
        n_ins, n_outs = np.transpose(self.layer_shapes)
        fan_ins = n_ins.repeat(n_ins * n_outs)
        weights = generator.uniform(-1, 1, (*shape, self.n_weights)) / np.sqrt(fan_ins)
        return weights.astype(np.float32)


def default_network(batch: Batch, hidden_size: int | None, biases: bool) -> Network:
    """The network for a batch. Without a `hidden_size` it has the paper's: 20, or 32 with types."""
    if hidden_size is None:
        hidden_size = 32 if batch.config.agent_types.any() else 20
    n_hidden = whole_number("hidden_size", hidden_size, 1, MAX_UNITS)
    # Predators that always act alike in the same place block one another for good.
    sampled = not isinstance(batch.config, RoverConfig)
    return Network(1, n_hidden, biases, sampled=sampled).fitted_to(batch)
