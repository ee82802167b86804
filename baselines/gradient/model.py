"""The network while it learns: the actor's, with more outputs for exploration and the critic."""

import math
from itertools import accumulate, pairwise

import numpy as np

from baselines.gradient.layers import ADD_GRADIENT, BACKWARD, FORWARD, ROWS
from baselines.policies.network import Network
from baselines.training.adam import Adam
from rover_envs.toolkit import allocate, lanes

_LONGEST_GRADIENT = 0.5
_FIRST_OUTPUT_WEIGHTS = 0.002  # small, so that the first policy prefers nothing


def in_whole_rows(count: int) -> int:
    """`count` rounded up to what the kernels take."""
    return -(-count // ROWS) * ROWS


class Model:
    """Layers of rectified units, padded with units that stay 0.

    Args:
        network: The actor.
        n_outputs: The actor's outputs and those after them.
        most_samples: The most in one call.
        generator: Draws the first weights.

    Attributes:
        layers: Each layer's weights, as (inputs and then the bias, outputs).
        gradient: The same shapes, filled by `backward`.
    """

    def __init__(
        self, network: Network, n_outputs: int, most_samples: int, generator: np.random.Generator
    ) -> None:
        self._network = network
        self._n_outputs = n_outputs
        hidden = lanes.padded(network.n_hidden)
        rows = in_whole_rows(most_samples)
        sizes = [network.n_inputs, *[hidden] * network.n_layers, lanes.padded(n_outputs)]
        shapes = [(in_whole_rows(n_in + 1), n_out) for n_in, n_out in pairwise(sizes)]
        ends = list(accumulate(map(math.prod, shapes)))
        units = [(rows, n_in) for n_in, _ in shapes] + [(rows, sizes[-1])]
        flat, self._units, self._slopes = allocate(
            f"a network of {network.n_weights:,} weights for {most_samples:,} samples",
            lambda zeros: (
                zeros((2, ends[-1]), np.float32),
                [zeros(shape, np.float32) for shape in units],
                [zeros((rows, size), np.float32) for size in sizes[1:]],
            ),
        )
        self._weights, self._gradient = flat
        self._adam = Adam(self._weights.shape, beta_2=0.99, epsilon=1e-6)
        self.layers, self.gradient = (
            [part.reshape(shape) for part, shape in zip(np.split(row, ends), shapes, strict=False)]
            for row in flat
        )
        self._biases = sizes[:-1]  # the row of each layer that holds them
        for inputs, bias in zip(self._units, self._biases, strict=False):
            inputs[:, bias] = 1
        counts = [network.n_inputs, *[network.n_hidden] * network.n_layers, n_outputs]
        for layer, (n_in, n_out) in zip(self.layers, pairwise(counts), strict=True):
            size = _FIRST_OUTPUT_WEIGHTS if layer is self.layers[-1] else math.sqrt(2 / n_in)
            layer[:n_in, :n_out] = size * generator.standard_normal((n_in, n_out))

    def actor(self) -> list[np.ndarray]:
        """A copy of the actor's weights, as `Network.layers_of` gives them."""
        return [layer[place] for layer, place in zip(self.layers, self._places(), strict=True)]

    def set_actor(self, layers: list[np.ndarray]) -> None:
        """The reverse of `actor`."""
        for layer, place, weights in zip(self.layers, self._places(), layers, strict=True):
            layer[place] = weights

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        """From (samples, inputs) to a new array of (outputs, samples)."""
        count = len(inputs)
        units = self._units
        units[0][:count, : inputs.shape[1]] = inputs
        for depth, (layer, bias) in enumerate(zip(self.layers, self._biases, strict=True)):
            floor = 0.0 if depth < self._network.n_layers else -math.inf
            given = units[depth][: in_whole_rows(count)]
            FORWARD.run(given, layer[: bias + 1], floor, units[depth + 1])
        return units[-1][:count, : self._n_outputs].T.copy()

    def backward(self, slopes: np.ndarray) -> None:
        """Fill `gradient`, given the slope at each output of the latest `forward`."""
        n_used, count = slopes.shape
        rows = in_whole_rows(count)
        self._slopes[-1][:count, :n_used] = slopes.T
        self._slopes[-1][count:rows] = 0
        self._gradient[...] = 0
        for depth in reversed(range(len(self.layers))):
            inputs, after = self._units[depth][:rows], self._slopes[depth][:rows]
            ADD_GRADIENT.run(inputs.T, after, self.gradient[depth])
            if depth:
                transposed = self.layers[depth][: self._biases[depth], :n_used].T.copy()
                BACKWARD.run(after, transposed, inputs, self._slopes[depth - 1])
                n_used = self._network.n_hidden

    def ascend(self, learning_rate: float) -> None:
        """One step of Adam up the clipped gradient."""
        length = math.sqrt(np.square(self._gradient).sum())
        self._gradient *= _LONGEST_GRADIENT / max(length, _LONGEST_GRADIENT)
        self._weights += self._adam.step(self._gradient, learning_rate)

    def _places(self) -> list[tuple[np.ndarray, ...]]:
        shapes = self._network.layer_shapes
        return [
            np.ix_([*range(n_in - 1), bias], range(n_out))
            for (n_in, n_out), bias in zip(shapes, self._biases, strict=True)
        ]
