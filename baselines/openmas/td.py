"""Temporal-difference learning between a predator's successive chosen outputs (§1.5.5)."""

from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np

from baselines.openmas.inputs import CODES, Code, encode
from baselines.openmas.network import (
    MAX_SHARPNESS,
    N_HIDDEN,
    Layers,
    backward,
    choose,
    forward,
    new_layers,
)
from baselines.openmas.percepts import NO_MOVE, Percepts, nearest_to_move
from predator_prey_env import N_MOVES
from rover_envs.toolkit import CheckedFields, Kernel, jit, pack, real

REWARD, PENALTY = 1.0, 1e-6  # Table 1.2


@dataclass(frozen=True, kw_only=True)
class TDRule(CheckedFields):
    """How networks are trained and then used. The defaults are the paper's rule, read literally."""

    inputs: Code = "absolute"
    """The binary observation, 9 relative bits for each of the same things, or all zeros."""
    discount: Annotated[float, real(0, 1)] = 1.0
    """Multiplies the next move's output, where that is the target."""
    learning_rate: Annotated[float, real(0, 100)] = 0.3
    """The rate at the start."""
    halving_time: Annotated[float, real(1e-6, 1e18)] = 3000.0
    """After t episodes the rate is `learning_rate` / (1 + t / `halving_time`)."""
    training_threshold: Annotated[float, real(0, 1e6)] = 3.0
    """The utility that a team needs in training, for its members to take roles."""
    training_sharpness: Annotated[float, real(0, MAX_SHARPNESS)] = 1.0
    """In training, moves are drawn ∝ exp(`training_sharpness` × output)."""
    sharpness: Annotated[float | None, real(0, MAX_SHARPNESS)] = None
    """The same in evaluation. None takes the largest output."""


_WORKING = TDRule(inputs="relative", sharpness=20)
RULES = {"td": _WORKING, "paper": TDRule(), "blind": replace(_WORKING, inputs="none")}
"""The rules that `train` takes by name."""


class _Round(NamedTuple):
    """What the learners work with in one round of episodes."""

    code: int
    discount: float
    sharpness: float
    rate: float
    layers: Layers
    captures: np.ndarray
    active: np.ndarray  # room for one predator's inputs
    # Each predator's last choice, which waits for its target. These are (worlds, predators, ...).
    last_move: np.ndarray  # NO_MOVE if nothing waits
    last_active: np.ndarray
    n_last_active: np.ndarray


class Learners:
    """The training phase: each predator has a network of its own, and learns at every step."""

    def __init__(
        self, rule: TDRule, n_predators: int, n_inputs: int, rng: np.random.Generator
    ) -> None:
        self._rule = rule
        hidden = rng.uniform(-0.5, 0.5, (n_predators, N_HIDDEN, n_inputs + 1))
        output = rng.uniform(-0.5, 0.5, (n_predators, N_MOVES, N_HIDDEN + 1))
        self._layers = new_layers(hidden, output)
        self.hidden = self._layers.hidden[..., :N_HIDDEN].swapaxes(1, 2)
        self.output = self._layers.output[..., :N_MOVES].swapaxes(1, 2)
        self.captures = np.zeros(n_predators, np.int64)  # that each has taken part in
        self._active = np.zeros(n_inputs + 1, np.int64)

    def start(self, n_worlds: int, episodes_done: int) -> None:
        """Call before each round of episodes."""
        rule = self._rule
        shape = n_worlds, len(self.captures)
        state = _Round(
            code=CODES.index(rule.inputs),
            discount=rule.discount,
            sharpness=rule.training_sharpness,
            rate=rule.learning_rate / (1 + episodes_done / rule.halving_time),
            layers=self._layers,
            captures=self.captures,
            active=self._active,
            last_move=np.full(shape, NO_MOVE),
            last_active=np.zeros((*shape, len(self._active)), np.int64),
            n_last_active=np.zeros(shape, np.int64),
        )
        self._round = pack(state)

    def fill(self, percepts: Percepts, moves: np.ndarray) -> None:
        _LEARN.run(percepts, self._round, moves)


@jit
def _hit_a_predator(percepts: Percepts, world: int, predator: int, move: int) -> bool:
    """It was held back, and senses a predator that can have been the cause."""
    n_predators = percepts.rewards.shape[1]
    held_back = percepts.rewards[world, predator] < 0
    return held_back and nearest_to_move(percepts, world, predator, move, n_predators) <= 1


def _learn(percepts: Percepts, state: _Round, moves: np.ndarray) -> None:
    layers, active = state.layers, state.active
    for world in range(len(moves)):
        for predator in range(moves.shape[1]):
            at = world, predator
            last_move = state.last_move[at]
            has_role = moves[at] != NO_MOVE
            if last_move == NO_MOVE and not percepts.running[world]:
                continue
            state.captures[predator] += percepts.rewards[at] > 0
            count = encode(state.code, percepts.observations[at], percepts.grid_size, active)
            if not has_role:
                forward(layers, predator, active[:count], 0, N_MOVES)
                moves[at] = choose(layers.output_values, state.sharpness, percepts.streams[world])

            if last_move != NO_MOVE:
                if percepts.rewards[at] > 0:
                    target = REWARD
                elif _hit_a_predator(percepts, world, predator, last_move):
                    target = PENALTY
                elif has_role:
                    target = REWARD
                else:
                    target = state.discount * layers.output_values[moves[at]]
                last_active = state.last_active[at][: state.n_last_active[at]]
                forward(layers, predator, last_active, last_move, last_move + 1)
                backward(layers, predator, last_active, last_move, target, state.rate)

            state.last_move[at] = moves[at] if percepts.running[world] else NO_MOVE
            state.n_last_active[at] = count
            for place in range(count):
                state.last_active[world, predator, place] = active[place]


_LEARN = Kernel(_learn)
