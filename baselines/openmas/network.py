"""The paper's sigmoid network: 54 binary inputs, 7 hidden units and one output per move."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from baselines import storage
from baselines.openmas.inputs import CODES, count_inputs, encode
from baselines.openmas.senses import NO_MOVE, Senses
from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.grid import N_MOVES
from rover_envs.core.jit import Kernel, jit
from rover_envs.core.rng import uniform
from rover_envs.core.validation import CheckedFields, bounded_array, one_of, optional, real_number

N_HIDDEN = 7
MAX_SHARPNESS = 500
_LARGEST_WEIGHT = 1e100
_FORMAT = "OpenMAS network", 1


@dataclass(frozen=True, eq=False)
class Network(CheckedFields):
    """A policy for predators without a role. The last column of each layer holds its biases."""

    hidden: np.ndarray  # (7, inputs + 1)
    output: np.ndarray  # (5, 7 + 1)
    inputs: str  # one of `inputs.CODES`
    sharpness: float | None  # moves are drawn ∝ exp(sharpness × output); None takes the largest

    def __post_init__(self) -> None:
        shapes = {
            "hidden": (N_HIDDEN, *np.shape(self.hidden)[-1:]),
            "output": (N_MOVES, N_HIDDEN + 1),
        }
        for name, shape in shapes.items():
            given = bounded_array(
                name, getattr(self, name), shape, -_LARGEST_WEIGHT, _LARGEST_WEIGHT
            )
            object.__setattr__(self, name, np.array(given, np.float64, order="C"))
        one_of("inputs", self.inputs, CODES)
        self._clean("sharpness", optional(real_number), 0, MAX_SHARPNESS)

    def save(self, path: storage.PathLike) -> None:
        settings = {"inputs": self.inputs, "sharpness": self.sharpness}
        storage.save(path, *_FORMAT, settings, hidden=self.hidden, output=self.output)

    @classmethod
    def load(cls, path: storage.PathLike) -> "Network":
        settings, arrays = storage.load(path, *_FORMAT)
        try:
            return cls(arrays["hidden"], arrays["output"], **settings)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} does not hold a valid network: {error}") from error


class Layers(NamedTuple):
    """One network's weights, and room for the values of its units."""

    hidden: np.ndarray
    output: np.ndarray
    hidden_values: np.ndarray
    output_values: np.ndarray


class NetworkWalk:
    """The performance phase: every predator follows the one network, and none learns."""

    def __init__(self, network: Network, config: PredatorPreyConfig) -> None:
        n_inputs, needed = network.hidden.shape[1] - 1, count_inputs(network.inputs, config)
        if n_inputs != needed:
            raise ValueError(f"the network has {n_inputs} inputs, but these settings give {needed}")
        self._arguments = (
            Layers(network.hidden, network.output, np.zeros(N_HIDDEN), np.zeros(N_MOVES)),
            CODES.index(network.inputs),
            math.inf if network.sharpness is None else network.sharpness,
            np.zeros(n_inputs + 1, np.int64),
        )

    def fill(self, senses: Senses, moves: np.ndarray) -> None:
        _FOLLOW.run(senses, *self._arguments, moves)


@jit
def _sigmoid(value: float) -> float:
    return 1 / (1 + np.exp(-value))


@jit
def forward(layers: Layers, active: np.ndarray) -> None:
    """Set the units' values for the inputs listed in `active`."""
    for unit in range(N_HIDDEN):
        total = 0.0
        for place in range(len(active)):
            total += layers.hidden[unit, np.uint64(active[place])]
        layers.hidden_values[unit] = _sigmoid(total)
    for move in range(N_MOVES):
        total = layers.output[move, N_HIDDEN]
        for unit in range(N_HIDDEN):
            total += layers.output[move, unit] * layers.hidden_values[unit]
        layers.output_values[move] = _sigmoid(total)


@jit
def backward(layers: Layers, active: np.ndarray, move: int, target: float, rate: float) -> None:
    """After `forward`, one step down the gradient of half the squared error of one output."""
    value = layers.output_values[move]
    change = rate * (target - value) * value * (1 - value)
    for unit in range(N_HIDDEN):
        hidden = layers.hidden_values[unit]
        hidden_change = change * layers.output[move, unit] * hidden * (1 - hidden)
        layers.output[move, unit] += change * hidden
        for place in range(len(active)):
            layers.hidden[unit, np.uint64(active[place])] += hidden_change
    layers.output[move, N_HIDDEN] += change


@jit
def choose(values: np.ndarray, sharpness: float, stream: np.ndarray) -> int:
    """A move drawn ∝ exp(sharpness × value), or with infinite sharpness the best."""
    chosen, total = 0, 0.0
    for move in range(N_MOVES):
        if sharpness == math.inf:
            takes_over = values[move] > values[chosen]
        else:
            weight = math.exp(sharpness * values[move])
            total += weight
            takes_over = uniform(stream) * total < weight
        chosen = move if takes_over else chosen
    return chosen


def _follow(
    senses: Senses,
    layers: Layers,
    code: int,
    sharpness: float,
    active: np.ndarray,
    moves: np.ndarray,
) -> None:
    for world in range(len(moves)):
        for predator in range(moves.shape[1] if senses.running[world] else 0):
            if moves[world, predator] == NO_MOVE:
                observation = senses.observations[world, predator]
                forward(layers, active[: encode(code, observation, len(senses.short_way), active)])
                moves[world, predator] = choose(layers.output_values, sharpness, senses.dice[world])


_FOLLOW = Kernel(_follow)
