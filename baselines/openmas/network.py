"""The paper's sigmoid network: 54 binary inputs, 7 hidden units and one output per move."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from baselines import storage
from baselines.openmas.inputs import CODES, Code, count_inputs, encode
from baselines.openmas.percepts import NO_MOVE, Percepts
from predator_prey_env import N_MOVES, PredatorPreyConfig
from rover_envs.toolkit import (
    CheckedFields,
    Kernel,
    bounded_array,
    jit,
    one_of,
    optional,
    real_number,
    uniform,
)

N_HIDDEN = 7
MAX_SHARPNESS = 500
_LARGEST_WEIGHT = 1e100
_FORMAT = "OpenMAS network", 1


@dataclass(frozen=True, eq=False)
class Network(CheckedFields):
    """A policy for predators without a role. The last column of each layer holds its biases."""

    hidden: np.ndarray
    """The weights into the hidden units, as (7, inputs + 1)."""
    output: np.ndarray
    """The weights into the outputs, one per move, as (5, 7 + 1)."""
    inputs: Code
    """How an observation becomes inputs, as in `TDRule`."""
    sharpness: float | None
    """Moves are drawn ∝ exp(sharpness × output). None takes the largest output."""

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
        """Write the network to a file.

        Args:
            path: The file, usually ending in `.npz`.
        """
        checked = replace(self)  # the weights may have been edited into what would not load
        settings = {"inputs": self.inputs, "sharpness": self.sharpness}
        storage.save(path, *_FORMAT, settings, hidden=checked.hidden, output=checked.output)

    @classmethod
    def load(cls, path: storage.PathLike) -> "Network":
        """Read a network from a file.

        Args:
            path: A file that `save` wrote.

        Returns:
            The network.
        """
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
        network = replace(
            network
        )  # a checked copy: it may have been edited, or unpickled read-only
        n_inputs, needed = network.hidden.shape[1] - 1, count_inputs(network.inputs, config)
        if n_inputs != needed:
            raise ValueError(f"the network has {n_inputs} inputs, but these settings give {needed}")
        self._arguments = (
            Layers(network.hidden, network.output, np.zeros(N_HIDDEN), np.zeros(N_MOVES)),
            CODES.index(network.inputs),
            math.inf if network.sharpness is None else network.sharpness,
            np.zeros(n_inputs + 1, np.int64),
        )

    def fill(self, percepts: Percepts, moves: np.ndarray) -> None:
        _FOLLOW.run(percepts, *self._arguments, moves)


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
    percepts: Percepts,
    layers: Layers,
    code: int,
    sharpness: float,
    active: np.ndarray,
    moves: np.ndarray,
) -> None:
    for world in range(len(moves)):
        for predator in range(moves.shape[1] if percepts.running[world] else 0):
            if moves[world, predator] == NO_MOVE:
                observation = percepts.observations[world, predator]
                forward(layers, active[: encode(code, observation, percepts.grid_size, active)])
                moves[world, predator] = choose(
                    layers.output_values, sharpness, percepts.streams[world]
                )


_FOLLOW = Kernel(_follow)
