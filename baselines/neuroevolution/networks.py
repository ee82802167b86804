"""Two-layer sigmoid networks, one per rover, run for sixteen rovers at a time."""

from typing import NamedTuple

import numpy as np

from rover_envs.core.jit import Kernel, jit
from rover_envs.core.memory import aligned_zeros, allocate
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH, Lanes, multiply_add

N_OUTPUTS = 2


class Network(NamedTuple):
    """The shape of a network.

    Its weights are one flat vector: a row per hidden unit of its input weights, then a row per
    hidden unit of its two output weights. Biases are the weights of one more input and one more
    hidden unit, both last and always 1.
    """

    n_inputs: int
    n_hidden: int
    biases: bool = False

    @property
    def fan_ins(self) -> np.ndarray:
        """For each weight, the number of links into the unit that it feeds."""
        first, second = self.n_inputs + self.biases, self.n_hidden + self.biases
        return np.repeat([first, second], [first * self.n_hidden, second * N_OUTPUTS])

    @property
    def n_weights(self) -> int:
        return len(self.fan_ins)

    def random_weights(self, generator: np.random.Generator, *shape: int) -> np.ndarray:
        """Uniform in ±1/√fan-in."""
        weights = generator.uniform(-1, 1, (*shape, self.n_weights)) / np.sqrt(self.fan_ins)
        return weights.astype(np.float32)


@jit
def sigmoid(x: Lanes) -> Lanes:
    """A minimax rational function, within 1e-5 of 1 / (1 + exp(−x))."""
    x = lanes.minimum(lanes.maximum(x, -12.0), 12.0)
    square = x * x
    above = multiply_add(multiply_add(square, 2.33678438e-05, 0.00715453364), square, 0.249992788)
    below = multiply_add(multiply_add(square, 8.62270436e-07, 0.00109295854), square, 0.111928475)
    return multiply_add(x, above / multiply_add(below, square, 1.0), 0.5)


def _interleave(weights: np.ndarray, blocks: np.ndarray) -> None:
    for rover in range(len(weights)):
        block, lane = blocks[rover // WIDTH], rover % WIDTH
        for index in range(weights.shape[1]):
            block[np.uint64(index * WIDTH + lane)] = weights[rover, index]


def _act(
    network: Network,
    blocks: np.ndarray,
    observations: np.ndarray,
    units: np.ndarray,
    actions: np.ndarray,
) -> None:
    """The rovers of all worlds lie along one axis."""
    inputs, hidden, fan_in = units[0], units[1], network.n_inputs + network.biases
    for start in range(0, len(observations), WIDTH):
        weights, n_lanes = blocks[start // WIDTH], min(WIDTH, len(observations) - start)
        for lane in range(n_lanes):
            seen = observations[start + lane]
            for feature in range(network.n_inputs):
                inputs[np.uint64(feature * WIDTH + lane)] = seen[feature]

        for unit in range(0, network.n_hidden, 4):  # four at once share each input
            a = b = c = d = lanes.splat(0.0)
            row = fan_in * WIDTH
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

        forward = left = lanes.splat(0.0)
        for unit in range(network.n_hidden + network.biases):
            x = lanes.load(hidden, unit * WIDTH)
            at = (network.n_hidden * fan_in + N_OUTPUTS * unit) * WIDTH
            forward = multiply_add(lanes.load(weights, at), x, forward)
            left = multiply_add(lanes.load(weights, at + WIDTH), x, left)
        forward = multiply_add(sigmoid(forward), 2.0, -1.0)
        left = multiply_add(sigmoid(left), 2.0, -1.0)
        lanes.store_rows(actions, start * N_OUTPUTS, n_lanes, N_OUTPUTS, (forward, left))


_INTERLEAVE, _ACT = Kernel(_interleave), Kernel(_act)


class Controllers:
    """The networks that drive every rover of a batch."""

    def __init__(self, network: Network, n_worlds: int, n_rovers: int) -> None:
        if network.n_hidden < 4 or network.n_hidden % 4:
            raise ValueError(f"n_hidden must be a multiple of 4, not {network.n_hidden}")
        self._network = Network(int(network.n_inputs), int(network.n_hidden), bool(network.biases))
        self._weights_shape = (n_worlds, n_rovers, network.n_weights)
        self._observations_shape = (n_worlds, n_rovers, network.n_inputs)
        n_blocks, most_units = lanes.padded(n_worlds * n_rovers) // WIDTH, max(network[:2]) + 1
        self._blocks = allocate(
            f"the networks of {n_worlds * n_rovers:,} rovers",
            lambda zeros: zeros((n_blocks, network.n_weights * WIDTH), np.float32),
        )
        self._units = aligned_zeros((2, most_units * WIDTH), np.float32)
        self._units[:] = 1  # the bias units are never overwritten
        self._actions = np.empty((n_worlds, n_rovers, N_OUTPUTS), np.float32)

    def load(self, weights: np.ndarray) -> None:
        """Take `weights` of shape (worlds, rovers, weights)."""
        _INTERLEAVE.run(_kernel_input("weights", weights, self._weights_shape), self._blocks)

    def act(self, observations: np.ndarray) -> np.ndarray:
        """The actions for a batch's observations, in an array that the next call overwrites."""
        seen = _kernel_input("observations", observations, self._observations_shape)
        _ACT.run(self._network, self._blocks, seen, self._units, self._actions)
        return self._actions


def _kernel_input(name: str, array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return np.ascontiguousarray(array, np.float32).reshape(-1, shape[-1])
