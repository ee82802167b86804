"""Networks as compiled code that drives a batch, sixteen agents at a time."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from baselines.policies.network import Network
from rover_envs import Act, Batch
from rover_envs.toolkit import (
    Kernel,
    aligned_zeros,
    allocate,
    jit,
    lanes,
    numeric_array,
    whole_number,
)

WIDTH, multiply_add = lanes.WIDTH, lanes.multiply_add
Lanes: TypeAlias = lanes.Lanes
_AT_ONCE = 4  # hidden units that share each load of an input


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
    network: Network, weights: np.ndarray, n_inputs: int, inputs: np.ndarray, hidden: np.ndarray
) -> int:
    """Fill `hidden`. Returns where the weights of the next layer start."""
    row = (n_inputs + network.biases) * WIDTH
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
        x = lanes.load(hidden, offset)
        lanes.store(hidden, offset, lanes.maximum(x, 0.0) if network.rectified else sigmoid(x))
    lanes.store(hidden, network.n_hidden * WIDTH, lanes.splat(1.0))
    return network.n_hidden * row


@jit
def _output_pair(
    network: Network, weights: np.ndarray, hidden: np.ndarray, first: int
) -> tuple[Lanes, Lanes]:
    """The sums of outputs `first` and the next, which means nothing if there is no next."""
    a = b = lanes.splat(0.0)
    for unit in range(network.n_hidden + network.biases):
        x, at = lanes.load(hidden, unit * WIDTH), (first + network.n_outputs * unit) * WIDTH
        a = multiply_add(lanes.load(weights, at), x, a)
        b = multiply_add(lanes.load(weights, at + WIDTH), x, b)
    return a, b


@jit
def _largest_output(
    network: Network,
    weights: np.ndarray,
    hidden: np.ndarray,
    luck: np.ndarray,
    start: int,
    stop: int,
) -> Lanes:
    """Its number, counted from `start`. `luck` is empty, or has lanes to add to each output."""
    best, choice = lanes.splat(-np.inf), lanes.splat(0.0)
    for first in range(start, stop, 2):
        for place, total in enumerate(_output_pair(network, weights, hidden, first)):
            if first + place < stop:
                if len(luck):
                    total = total + lanes.load(luck, (first + place) * WIDTH)
                choice = lanes.where(total > best, lanes.splat(first + place - start), choice)
                best = lanes.maximum(total, best)
    return choice


def _act(
    network: Network,
    blocks: np.ndarray,
    observations: np.ndarray,
    units: np.ndarray,
    noise: np.ndarray,
    actions: np.ndarray,
) -> None:
    """The agents of all worlds lie along one axis. The blocks repeat if there are too few."""
    inputs = units[0]
    n_outputs = network.n_outputs
    block = 0
    luck = units[-1][: units.shape[1] if len(noise) else 0]
    for start in range(0, len(observations), WIDTH):
        weights = blocks[block]
        n_lanes = min(WIDTH, len(observations) - start)
        block = block + 1 if block + 1 < len(blocks) else 0
        for lane in range(n_lanes):
            seen = observations[start + lane]
            for feature in range(network.n_inputs):
                inputs[np.uint64(feature * WIDTH + lane)] = seen[feature]
        hidden, n_inputs = inputs, network.n_inputs
        for depth in range(1, len(units) - 1):
            weights = weights[_hidden_layer(network, weights, n_inputs, hidden, units[depth]) :]
            hidden, n_inputs = units[depth], network.n_hidden
        if network.discrete:
            for lane in range(n_lanes if len(noise) else 0):
                own = noise[(start + lane) % len(noise)]
                for output in range(n_outputs):
                    luck[np.uint64(output * WIDTH + lane)] = own[output]
            move = _largest_output(
                network, weights, hidden, luck, 0, min(n_outputs, network.n_moves)
            )
            if n_outputs > network.n_moves:
                symbol = _largest_output(network, weights, hidden, luck, network.n_moves, n_outputs)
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
    """The networks that drive every agent of a batch. Each thread needs its own.

    Networks that sample use the same draws in every world, which start again with each `load`. So
    an episode depends on its own world and weights alone.

    Args:
        network: The shape that they share.
        n_worlds: The batch's number of worlds.
        n_agents: The agents in each.
        weights: (agents, weights), for a team that drives every world. Without them, `load` gives
            each world its own.
    """

    def __init__(
        self, network: Network, n_worlds: int, n_agents: int, weights: ArrayLike | None = None
    ) -> None:
        self._network = network = network.checked()
        self._size = whole_number("n_worlds", n_worlds, 1), whole_number("n_agents", n_agents, 1)
        self._observations_shape = (*self._size, network.n_inputs)
        count = math.prod(self._size)
        self._team = None
        if weights is not None:
            team = self._team = _kernel_input("weights", weights, (n_agents, network.n_weights))
            count = min(count, WIDTH if (team == team[0]).all() else math.lcm(len(team), WIDTH))
        most_units = max(network.n_inputs, network.n_hidden) + _AT_ONCE
        # Units are taken several at once, so the last of them may read past the weights.
        overrun = (-network.n_hidden % _AT_ONCE) * most_units
        overrun += network.discrete or network.n_outputs % 2
        shape = lanes.padded(count) // WIDTH, (network.n_weights + overrun) * WIDTH
        what = f"the networks of {count:,} agents"
        self._blocks = allocate(what, lambda zeros: zeros(shape, np.float32))
        # A row for the inputs, for each hidden layer, and for the noise on the outputs.
        row = max(most_units, network.n_outputs) * WIDTH
        self._units = aligned_zeros((2 + network.n_layers, row), np.float32)
        self._noise = np.zeros((self._size[1] * network.sampled, network.n_outputs), np.float32)
        self._units[:] = 1  # the bias input is never overwritten
        self._speaks = network.n_outputs > network.n_moves
        per_agent = 1 + self._speaks if network.discrete else network.n_outputs
        self._actions = np.empty((*self._size, per_agent), np.float32)
        self._given: object = object()
        self._generator: np.random.Generator | None = None
        if self._team is not None:
            self._take(self._team[np.arange(count) % len(self._team)])

    def __reduce__(self) -> tuple[object, ...]:
        """Unpickled arrays may be read-only or shared, so a copy takes only their values."""
        state = self._blocks, self._generator
        return Controllers, (self._network, *self._size, self._team), state

    def __setstate__(self, state: tuple[np.ndarray, np.random.Generator | None]) -> None:
        self._blocks[...], self._generator = state

    def load(self, weights: ArrayLike) -> None:
        """Take `weights` of shape (worlds, agents, weights)."""
        if self._team is not None:
            raise RuntimeError("these controllers were made for one team, and take no other")
        self._take(_kernel_input("weights", weights, (*self._size, self._network.n_weights)))

    def _take(self, weights: np.ndarray) -> None:
        self._generator = np.random.default_rng(0) if self._network.sampled else None
        if not _INTERLEAVE.run(weights, self._blocks):
            self._blocks[...] = 0
            raise ValueError("a weight is NaN, or too large for float32")

    def driving(self, batch: Batch, agents: Sequence[int] | None = None) -> Act:
        """`act` for these `agents` of a batch, or for all. It obeys the batch's masks."""
        if "action_mask" not in batch.config.extras:
            return self.act
        own = slice(None) if agents is None else agents
        return lambda observations: self.act(observations, batch.extras()["action_mask"][:, own])

    def act(self, observations: ArrayLike, mask: np.ndarray | None = None) -> np.ndarray:
        """Actions for `observations`, within any `mask`. The next call overwrites them."""
        if observations is not self._given:  # a batch that reuses its buffers is checked once
            self._seen = _kernel_input("observations", observations, self._observations_shape)
            self._given = observations if _fits_kernels(observations) else object()
        if self._generator is not None:
            self._noise[...] = self._generator.gumbel(size=self._noise.shape)
        noise = self._noise
        if mask is not None:
            barred = np.where(mask, noise if len(noise) else 0, -np.inf)
            noise = _kernel_input("mask", barred, (*self._size, self._network.n_outputs))
        _ACT.run(self._network, self._blocks, self._seen, self._units, noise, self._actions)
        if not self._network.discrete:
            return self._actions
        choices = self._actions.astype(np.int64)
        return choices if self._speaks else choices[..., 0]


def _fits_kernels(value: object) -> bool:
    return type(value) is np.ndarray and value.dtype == np.float32 and value.flags.carray


def _kernel_input(name: str, value: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """Kernels check nothing, so every array must have the one form that they were compiled for."""
    array = numeric_array(name, value, shape)
    if not _fits_kernels(array):
        array = np.array(array, np.float32, order="C")
    return array.reshape(-1, shape[-1])
