"""The paper's sigmoid network: 54 binary inputs, 7 hidden units and one output per move."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np

from baselines import storage
from baselines.openmas.hunt import MOVES_ONLY, Hunt, checked_batch, distant_seeds
from baselines.openmas.inputs import CODES, Code, count_inputs, encode, observation_for
from baselines.openmas.percepts import NO_MOVE, Percepts
from predator_prey_env import N_MOVES, PredatorPreyConfig
from rover_envs import Act, Batch
from rover_envs.toolkit import (
    CheckedFields,
    Kernel,
    aligned_zeros,
    bounded_array,
    jit,
    lanes,
    optional,
    pack,
    real,
    uniform,
)

N_HIDDEN = 7
_ROW = 8
MAX_SHARPNESS = 500
_LARGEST_WEIGHT = 1e100
_FORMAT = "OpenMAS network", 1


@dataclass(frozen=True, eq=False)
class Network(CheckedFields):
    """Moves the predators that have no role. The last column of each layer holds its biases."""

    hidden: np.ndarray
    """The weights into the hidden units, as (7, inputs + 1)."""
    output: np.ndarray
    """The weights into the outputs, one per move, as (5, 7 + 1)."""
    inputs: Code
    """How an observation becomes inputs, as in `TDRule`."""
    sharpness: Annotated[float | None, optional(real(0, MAX_SHARPNESS))]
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
        super().__post_init__()

    @property
    def interface(self) -> dict[str, object]:
        """The settings that the network needs."""
        return {"observation": observation_for(self.inputs), **MOVES_ONLY}

    def policy_for(self, batch: Batch) -> Act:
        """Play as `Predators(network)` does.

        Args:
            batch: Of predator/prey, with the network's `interface`.

        Returns:
            A function to call once per step.
        """
        hunted = checked_batch(batch)
        seeds = distant_seeds(np.random.default_rng(0), batch.n_worlds)
        return Hunt(hunted, NetworkWalk(self, hunted.config), seeds)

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
    """The weights of some networks, and room for the values of one's units.

    The weights from one unit lie in a row, so that lanes add up all sums of a layer at once.
    """

    hidden: np.ndarray  # (networks, inputs + 1, _ROW)
    output: np.ndarray  # (networks, N_HIDDEN + 1, _ROW)
    hidden_values: np.ndarray
    output_values: np.ndarray
    changes: np.ndarray  # of the hidden units' weights


def new_layers(hidden: np.ndarray, output: np.ndarray) -> Layers:
    """From weights as `Network` holds them, with a leading axis of networks."""
    rows = []
    for weights in (hidden, output):
        n_networks, n_units, n_sources = weights.shape
        rows.append(aligned_zeros((n_networks, n_sources, _ROW), np.float64))
        rows[-1][..., :n_units] = weights.swapaxes(1, 2)
    return Layers(rows[0], rows[1], np.zeros(_ROW), np.zeros(_ROW), np.zeros(_ROW))


class NetworkWalk:
    """The performance phase: every predator follows the one network, and none learns."""

    def __init__(self, network: Network, config: PredatorPreyConfig) -> None:
        network = replace(network)  # a checked copy: it may have been edited, or be read-only
        if config.observation != (kind := observation_for(network.inputs)):
            raise ValueError(f"the network needs observation={kind!r}, not {config.observation!r}")
        n_inputs, needed = network.hidden.shape[1] - 1, count_inputs(network.inputs, config)
        if n_inputs != needed:
            raise ValueError(f"the network has {n_inputs} inputs, but these settings give {needed}")
        self._arguments = (
            pack(new_layers(network.hidden[None], network.output[None])),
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
def _row(weights: np.ndarray, source: int) -> lanes.Lanes:
    return lanes.load_first(weights, source * _ROW, _ROW)


@jit
def forward(layers: Layers, network: int, active: np.ndarray, first: int, stop: int) -> None:
    """For the inputs listed in `active`, set the hidden values and a range of the outputs."""
    hidden, output, values = layers.hidden[network], layers.output[network], layers.hidden_values
    totals = _row(hidden, active[0])
    for place in range(1, len(active)):
        totals = totals + _row(hidden, active[place])
    lanes.store_first(values, 0, _ROW, totals)
    for unit in range(N_HIDDEN):
        values[unit] = _sigmoid(values[unit])
    totals = _row(output, N_HIDDEN)
    for unit in range(N_HIDDEN):
        totals = totals + _row(output, unit) * values[unit]
    lanes.store_first(layers.output_values, 0, _ROW, totals)
    for move in range(np.uint64(first), np.uint64(stop)):
        layers.output_values[move] = _sigmoid(layers.output_values[move])


@jit
def backward(
    layers: Layers, network: int, active: np.ndarray, move: int, target: float, rate: float
) -> None:
    """After `forward`, one step down the gradient of half the squared error of one output."""
    hidden, output = layers.hidden[network], layers.output[network]
    value = layers.output_values[move]
    change = rate * (target - value) * value * (1 - value)
    for unit in range(N_HIDDEN):
        unit_value = layers.hidden_values[unit]
        layers.changes[unit] = change * output[unit, move] * unit_value * (1 - unit_value)
        output[unit, move] += change * unit_value
    output[N_HIDDEN, move] += change
    changes = _row(layers.changes, 0)
    for place in range(len(active)):
        lanes.store_first(hidden, active[place] * _ROW, _ROW, _row(hidden, active[place]) + changes)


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
                count = encode(code, observation, percepts.grid_size, active)
                forward(layers, 0, active[:count], 0, N_MOVES)
                moves[world, predator] = choose(
                    layers.output_values, sharpness, percepts.streams[world]
                )


_FOLLOW = Kernel(_follow)
