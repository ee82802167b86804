"""Two-layer sigmoid networks, one per rover, run for sixteen rovers at a time."""

from typing import NamedTuple, Self, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from rover_envs import Batch, RoverBatch
from rover_envs.toolkit import (
    Kernel,
    aligned_zeros,
    allocate,
    flag,
    jit,
    lanes,
    numeric_array,
    whole_number,
)

WIDTH, multiply_add = lanes.WIDTH, lanes.multiply_add
Lanes: TypeAlias = lanes.Lanes
MAX_UNITS = 100_000
_MOVES = 9  # of a rover with discrete actions
_AT_ONCE = 4  # hidden units that share each load of an input


class Network(NamedTuple):
    """The shape of a network.

    Its weights are one flat vector: a row per hidden unit of its input weights, then a row per
    hidden unit of its output weights. Biases are the weights of one more input and one more hidden
    unit, both last and always 1.

    Attributes:
        n_inputs: The length of an observation.
        n_hidden: The number of hidden units.
        biases: Whether the units have biases.
        n_outputs: The length of an action, or the number of discrete actions.
        discrete: Whether the action is the number of the largest output, the first among equals.
            Any outputs after the nine moves choose a symbol in the same way.
    """

    n_inputs: int
    n_hidden: int
    biases: bool = False
    n_outputs: int = 2
    discrete: bool = False

    @classmethod
    def for_batch(cls, batch: Batch, n_hidden: int, biases: bool) -> Self:
        """The network with this hidden layer that fits the batch's observations and actions."""
        space = batch.action_space
        discrete = not isinstance(space, spaces.Box)
        n_inputs, n_outputs = batch.observation_space.shape[0], spaces.flatdim(space)
        return cls(n_inputs, n_hidden, biases, n_outputs, discrete).checked()

    def checked(self) -> Self:
        """The same shape in Python's own numbers, or an error that names a bad field."""
        return self._replace(
            n_inputs=whole_number("n_inputs", self.n_inputs, 1, MAX_UNITS),
            n_hidden=whole_number("n_hidden", self.n_hidden, 1, MAX_UNITS),
            biases=flag("biases", self.biases),
            n_outputs=whole_number("n_outputs", self.n_outputs, 1, MAX_UNITS),
            discrete=flag("discrete", self.discrete),
        )

    @property
    def n_weights(self) -> int:
        """The length of the vector of weights."""
        first, second = self.n_inputs + self.biases, self.n_hidden + self.biases
        return first * self.n_hidden + second * self.n_outputs

    def random_weights(self, generator: np.random.Generator, *shape: int) -> np.ndarray:
        """Weights of shape (*shape, n_weights), drawn from `generator` uniformly in ±1/√fan-in."""
        fan_ins = np.full(self.n_weights, self.n_hidden + self.biases)
        fan_ins[: (self.n_inputs + self.biases) * self.n_hidden] = self.n_inputs + self.biases
        weights = generator.uniform(-1, 1, (*shape, self.n_weights)) / np.sqrt(fan_ins)
        return weights.astype(np.float32)


def default_network(batch: RoverBatch, hidden_size: int | None, biases: bool) -> Network:
    """The network for a batch. Without a `hidden_size` it has the paper's: 20, or 32 with types."""
    if hidden_size is None:
        hidden_size = 20 if len(batch.config.rover_counts) == 1 else 32
    return Network.for_batch(batch, whole_number("hidden_size", hidden_size, 1, MAX_UNITS), biases)


@jit
def sigmoid(x: Lanes) -> Lanes:
    """A minimax rational function, within 1e-5 of 1 / (1 + exp(−x))."""
    x = lanes.minimum(lanes.maximum(x, -12.0), 12.0)
    square = x * x
    above = multiply_add(multiply_add(square, 2.33678438e-05, 0.00715453364), square, 0.249992788)
    below = multiply_add(multiply_add(square, 8.62270436e-07, 0.00109295854), square, 0.111928475)
    return multiply_add(x, above / multiply_add(below, square, 1.0), 0.5)


def _interleave(weights: np.ndarray, blocks: np.ndarray) -> bool:
    """Returns whether all are finite: the sigmoid would turn a NaN into a number."""
    zeros = lanes.splat(0.0)
    for start in range(0, len(weights), WIDTH):
        block = blocks[start // WIDTH]
        for lane in range(min(WIDTH, len(weights) - start)):
            row = weights[start + lane]
            for index in range(len(row)):
                block[np.uint64(index * WIDTH + lane)] = row[index]
        for offset in range(0, len(block), WIDTH):
            zeros = multiply_add(lanes.load(block, offset), 0.0, zeros)
    return lanes.to_bits(zeros == 0.0) == lanes.ALL


@jit
def _hidden_layer(
    network: Network, weights: np.ndarray, inputs: np.ndarray, hidden: np.ndarray
) -> None:
    row = (network.n_inputs + network.biases) * WIDTH
    for unit in range(0, network.n_hidden, _AT_ONCE):
        a = b = c = d = lanes.splat(0.0)
        for offset in range(0, row, WIDTH):
            x, at = lanes.load(inputs, offset), unit * row + offset
            a = multiply_add(lanes.load(weights, at), x, a)
            b = multiply_add(lanes.load(weights, at + row), x, b)
            c = multiply_add(lanes.load(weights, at + 2 * row), x, c)
            d = multiply_add(lanes.load(weights, at + 3 * row), x, d)
        for place, total in enumerate((a, b, c, d)):
            lanes.store(hidden, (unit + place) * WIDTH, total)
    for offset in range(0, network.n_hidden * WIDTH, WIDTH):
        lanes.store(hidden, offset, sigmoid(lanes.load(hidden, offset)))
    lanes.store(hidden, network.n_hidden * WIDTH, lanes.splat(1.0))


@jit
def _output_pair(
    network: Network, weights: np.ndarray, hidden: np.ndarray, first: int
) -> tuple[Lanes, Lanes]:
    """The sums of outputs `first` and the next, which means nothing if there is no next."""
    a = b = lanes.splat(0.0)
    start = network.n_hidden * (network.n_inputs + network.biases) + first
    for unit in range(network.n_hidden + network.biases):
        x, at = lanes.load(hidden, unit * WIDTH), (start + network.n_outputs * unit) * WIDTH
        a = multiply_add(lanes.load(weights, at), x, a)
        b = multiply_add(lanes.load(weights, at + WIDTH), x, b)
    return a, b


@jit
def _largest_output(
    network: Network, weights: np.ndarray, hidden: np.ndarray, start: int, stop: int
) -> Lanes:
    """Its number, counted from `start`."""
    best, choice = lanes.splat(-np.inf), lanes.splat(0.0)
    for first in range(start, stop, 2):
        for place, total in enumerate(_output_pair(network, weights, hidden, first)):
            if first + place < stop:
                choice = lanes.where(total > best, lanes.splat(first + place - start), choice)
                best = lanes.maximum(total, best)
    return choice


def _act(
    network: Network,
    blocks: np.ndarray,
    observations: np.ndarray,
    units: np.ndarray,
    actions: np.ndarray,
) -> None:
    """The rovers of all worlds lie along one axis."""
    inputs, hidden, n_outputs = units[0], units[1], network.n_outputs
    for start in range(0, len(observations), WIDTH):
        weights, n_lanes = blocks[start // WIDTH], min(WIDTH, len(observations) - start)
        for lane in range(n_lanes):
            seen = observations[start + lane]
            for feature in range(network.n_inputs):
                inputs[np.uint64(feature * WIDTH + lane)] = seen[feature]
        _hidden_layer(network, weights, inputs, hidden)
        if network.discrete:
            move = _largest_output(network, weights, hidden, 0, min(n_outputs, _MOVES))
            if n_outputs > _MOVES:
                symbol = _largest_output(network, weights, hidden, _MOVES, n_outputs)
                lanes.store_rows(actions, 2 * start, n_lanes, 2, (move, symbol))
            else:
                lanes.store_first(actions, start, n_lanes, move)
            continue
        for first in range(0, n_outputs, 2):
            a, b = _output_pair(network, weights, hidden, first)
            a, b = multiply_add(sigmoid(a), 2.0, -1.0), multiply_add(sigmoid(b), 2.0, -1.0)
            if first + 1 < n_outputs:
                lanes.store_rows(actions, start * n_outputs + first, n_lanes, n_outputs, (a, b))
            else:
                lanes.store_rows(actions, start * n_outputs + first, n_lanes, n_outputs, (a,))


_INTERLEAVE, _ACT = Kernel(_interleave), Kernel(_act)


class Controllers:
    """The networks that drive every rover of a batch. Each thread needs its own.

    Args:
        network: The shape that they share.
        n_worlds: The batch's number of worlds.
        n_rovers: The rovers in each.
    """

    def __init__(self, network: Network, n_worlds: int, n_rovers: int) -> None:
        self._network = network = network.checked()
        self._rovers = whole_number("n_worlds", n_worlds, 1), whole_number("n_rovers", n_rovers, 1)
        self._observations_shape = (*self._rovers, network.n_inputs)
        count = self._rovers[0] * self._rovers[1]
        # Units are taken several at once, so the last of them may read past the weights.
        overrun = (-network.n_hidden % _AT_ONCE) * (network.n_inputs + 1)
        overrun += network.discrete or network.n_outputs % 2
        shape = lanes.padded(count) // WIDTH, (network.n_weights + overrun) * WIDTH
        what = f"the networks of {count:,} rovers"
        self._blocks = allocate(what, lambda zeros: zeros(shape, np.float32))
        most_units = max(network.n_inputs, network.n_hidden) + _AT_ONCE
        self._units = aligned_zeros((2, most_units * WIDTH), np.float32)
        self._units[:] = 1  # the bias input is never overwritten
        per_rover = 1 + (network.n_outputs > _MOVES) if network.discrete else network.n_outputs
        self._actions = np.empty((*self._rovers, per_rover), np.float32)
        self._given: object = object()

    def __reduce__(self) -> tuple[object, ...]:
        """Unpickled arrays may be read-only or shared, so a copy takes only their values."""
        return Controllers, (self._network, *self._rovers), self._blocks

    def __setstate__(self, blocks: np.ndarray) -> None:
        self._blocks[...] = blocks

    def load(self, weights: ArrayLike) -> None:
        """Take `weights` of shape (worlds, rovers, weights)."""
        shape = *self._rovers, self._network.n_weights
        if not _INTERLEAVE.run(_kernel_input("weights", weights, shape), self._blocks):
            self._blocks[...] = 0
            raise ValueError("a weight is NaN, or too large for float32")

    def act(self, observations: ArrayLike) -> np.ndarray:
        """The actions for a batch's `observations`, in an array that the next call overwrites."""
        if observations is not self._given:  # a batch that reuses its buffers is checked once
            self._seen = _kernel_input("observations", observations, self._observations_shape)
            self._given = observations if _fits_kernels(observations) else object()
        _ACT.run(self._network, self._blocks, self._seen, self._units, self._actions)
        if not self._network.discrete:
            return self._actions
        choices = self._actions.astype(np.int64)
        return choices if self._network.n_outputs > _MOVES else choices[..., 0]


def _fits_kernels(value: object) -> bool:
    return type(value) is np.ndarray and value.dtype == np.float32 and value.flags.carray


def _kernel_input(name: str, value: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """Kernels check nothing, so every array must have the one form that they were compiled for."""
    array = numeric_array(name, value, shape)
    if not _fits_kernels(array):
        array = np.array(array, np.float32, order="C")
    return array.reshape(-1, shape[-1])
