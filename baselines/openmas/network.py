"""The paper's sigmoid network: 54 binary inputs, 7 hidden units and one output per move."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np

from baselines import storage
from baselines.openmas.hunt import MOVES_ONLY, Hunt, distant_seeds
from baselines.openmas.inputs import CODES, Code, count_inputs, encode, observation_for
from baselines.openmas.percepts import NO_MOVE, Moves, Percepts, roam
from baselines.openmas.walks import Walk
from predator_prey_env import N_MOVES, PredatorPreyBatch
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
_WEIGHT_LIMITS = -1e100, 1e100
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
        shapes = (N_HIDDEN, *np.shape(self.hidden)[-1:]), (N_MOVES, N_HIDDEN + 1)
        for name, shape in zip(("hidden", "output"), shapes, strict=True):
            given = bounded_array(name, getattr(self, name), shape, *_WEIGHT_LIMITS)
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
        return Hunt(batch, self._walk_for, distant_seeds(0, batch.n_worlds))

    def _walk_for(self, batch: PredatorPreyBatch) -> Walk:
        """The performance phase: every predator follows this network, and none learns."""
        network = replace(self)  # a checked copy: the weights may have been edited, or be read-only
        config = batch.config
        if config.observation != (kind := observation_for(self.inputs)):
            raise ValueError(f"the network needs observation={kind!r}, not {config.observation!r}")
        n_inputs = network.hidden.shape[1] - 1
        if n_inputs != (given := count_inputs(self.inputs, config)):
            raise ValueError(f"the network has {n_inputs} inputs, but these settings give {given}")
        brains = new_brains(network.hidden[None], network.output[None], self.inputs, self.sharpness)
        return Walk(_FOLLOW, pack(brains))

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


class Brains(NamedTuple):
    """Some networks as kernels take them, with room for the values of one network's units.

    The weights from one unit lie in a row, so that lanes add up all sums of a layer at once.
    """

    hidden: np.ndarray  # (networks, inputs + 1, _ROW)
    output: np.ndarray  # (networks, N_HIDDEN + 1, _ROW)
    code: int
    sharpness: float  # infinite, to take the largest output
    active: np.ndarray  # the inputs that are 1
    hidden_values: np.ndarray
    output_values: np.ndarray
    changes: np.ndarray  # of the hidden units' weights


def new_brains(
    hidden: np.ndarray, output: np.ndarray, inputs: Code, sharpness: float | None
) -> Brains:
    """From the fields of a `Network`, whose weights have a leading axis of networks."""
    rows = []
    for weights in (hidden, output):
        n_networks, n_units, n_sources = weights.shape
        rows.append(aligned_zeros((n_networks, n_sources, _ROW), np.float64))
        rows[-1][..., :n_units] = weights.swapaxes(1, 2)
    sharpness = math.inf if sharpness is None else sharpness
    active = np.zeros(hidden.shape[2], np.int64)
    return Brains(rows[0], rows[1], CODES.index(inputs), sharpness, active, *np.zeros((3, _ROW)))


@jit
def _sigmoid(value: float) -> float:
    return 1 / (1 + np.exp(-value))


@jit
def _row(weights: np.ndarray, source: int) -> lanes.Lanes:
    return lanes.load_first(weights, source * _ROW, _ROW)


@jit
def forward(brains: Brains, network: int, active: np.ndarray, first: int, stop: int) -> None:
    """For the inputs listed in `active`, set the hidden values and a range of the outputs."""
    hidden, output = brains.hidden[network], brains.output[network]
    values = brains.hidden_values
    totals = _row(hidden, active[0])
    for place in range(1, len(active)):
        totals = totals + _row(hidden, active[place])
    lanes.store_first(values, 0, _ROW, totals)
    for unit in range(N_HIDDEN):
        values[unit] = _sigmoid(values[unit])
    totals = _row(output, N_HIDDEN)
    for unit in range(N_HIDDEN):
        totals = totals + _row(output, unit) * values[unit]
    lanes.store_first(brains.output_values, 0, _ROW, totals)
    for move in range(np.uint64(first), np.uint64(stop)):
        brains.output_values[move] = _sigmoid(brains.output_values[move])


@jit
def backward(
    brains: Brains, network: int, active: np.ndarray, move: int, target: float, rate: float
) -> None:
    """After `forward`, one step down the gradient of half the squared error of one output."""
    hidden, output = brains.hidden[network], brains.output[network]
    value = brains.output_values[move]
    change = rate * (target - value) * value * (1 - value)
    for unit in range(N_HIDDEN):
        unit_value = brains.hidden_values[unit]
        brains.changes[unit] = change * output[unit, move] * unit_value * (1 - unit_value)
        output[unit, move] += change * unit_value
    output[N_HIDDEN, move] += change
    changes = _row(brains.changes, 0)
    for place in range(len(active)):
        lanes.store_first(hidden, active[place] * _ROW, _ROW, _row(hidden, active[place]) + changes)


@jit
def choose(brains: Brains, network: int, count: int, stream: np.ndarray) -> int:
    """Draw a move ∝ exp(sharpness × output), for the first `count` inputs in `brains.active`."""
    forward(brains, network, brains.active[:count], 0, N_MOVES)
    values = brains.output_values
    chosen = 0
    total = 0.0
    for move in range(N_MOVES):
        if brains.sharpness == math.inf:
            takes_over = values[move] > values[chosen]
        else:
            weight = math.exp(brains.sharpness * values[move])
            total += weight
            takes_over = uniform(stream) * total < weight
        chosen = move if takes_over else chosen
    return chosen


def _follow(percepts: Percepts, moves: Moves, brains: Brains) -> None:
    for world in range(len(moves.chosen)):
        for predator in range(moves.chosen.shape[1] if percepts.running[world] else 0):
            if moves.chosen[world, predator] == NO_MOVE:
                observation = percepts.observations[world, predator]
                count = encode(brains.code, observation, percepts.grid_size, brains.active)
                roam(moves, world, predator, choose(brains, 0, count, percepts.streams[world]))


_FOLLOW = Kernel(_follow)
