"""Temporal-difference learning between a predator's successive chosen outputs (§1.5.5)."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from baselines.openmas.inputs import CODES, encode
from baselines.openmas.network import MAX_SHARPNESS, N_HIDDEN, Layers, backward, choose, forward
from baselines.openmas.senses import NO_MOVE, Senses, nearest_to_move
from predator_prey_env.grid import N_MOVES
from rover_envs.core.jit import Kernel, jit
from rover_envs.core.validation import CheckedFields, one_of, optional, real_number

REWARD, PENALTY = 1.0, 1e-6  # Table 1.2


@dataclass(frozen=True, kw_only=True)
class TDRule(CheckedFields):
    """The defaults are the paper's rule, read literally. docs/openmas.md explains each field."""

    inputs: str = "absolute"
    discount: float = 1.0
    learning_rate: float = 0.3
    halving_time: float = 3000.0
    training_threshold: float = 3.0
    training_sharpness: float = 1.0
    sharpness: float | None = None

    def __post_init__(self) -> None:
        one_of("inputs", self.inputs, CODES)
        self._clean("discount", real_number, 0, 1)
        self._clean("learning_rate", real_number, 0, 100)
        self._clean("halving_time", real_number, 1e-6, 1e18)
        self._clean("training_threshold", real_number, 0, 1e6)
        self._clean("training_sharpness", real_number, 0, MAX_SHARPNESS)
        self._clean("sharpness", optional(real_number), 0, MAX_SHARPNESS)


_WORKING = TDRule(inputs="relative", sharpness=20)
RULES = {"td": _WORKING, "paper": TDRule(), "blind": replace(_WORKING, inputs="none")}


class _Terms(NamedTuple):
    code: int
    discount: float
    sharpness: float
    rate: float


class _Pending(NamedTuple):
    """Each predator's last choice, which waits for its target. (worlds, predators, ...)"""

    active: np.ndarray
    n_active: np.ndarray
    move: np.ndarray  # NO_MOVE if nothing waits


class Learners:
    """The training phase: each predator has a network of its own, and learns at every step."""

    def __init__(
        self, rule: TDRule, n_predators: int, n_inputs: int, rng: np.random.Generator
    ) -> None:
        self._rule = rule
        self.hidden = rng.uniform(-0.5, 0.5, (n_predators, N_HIDDEN, n_inputs + 1))
        self.output = rng.uniform(-0.5, 0.5, (n_predators, N_MOVES, N_HIDDEN + 1))
        self.captures = np.zeros(n_predators, np.int64)  # that each has taken part in
        self._layers = Layers(self.hidden, self.output, np.zeros(N_HIDDEN), np.zeros(N_MOVES))
        self._active = np.zeros(n_inputs + 1, np.int64)

    def start(self, n_worlds: int, episodes_done: int) -> None:
        """Call before each round of episodes."""
        rule, shape = self._rule, (n_worlds, len(self.captures))
        self._pending = _Pending(
            np.zeros((*shape, len(self._active)), np.int64),
            np.zeros(shape, np.int64),
            np.full(shape, NO_MOVE),
        )
        self._terms = _Terms(
            CODES.index(rule.inputs),
            rule.discount,
            rule.training_sharpness,
            rule.learning_rate / (1 + episodes_done / rule.halving_time),
        )

    def fill(self, senses: Senses, moves: np.ndarray) -> None:
        self.captures += (senses.rewards > 0).sum(0)
        _LEARN.run(senses, self._terms, self._layers, self._pending, self._active, moves)


@jit
def _hit_a_predator(senses: Senses, world: int, predator: int, move: int) -> bool:
    """It was held back, and senses a predator that can have been the cause."""
    n_predators = senses.rewards.shape[1]
    held_back = senses.rewards[world, predator] < 0
    return held_back and nearest_to_move(senses, world, predator, move, n_predators) <= 1


def _learn(
    senses: Senses,
    terms: _Terms,
    team: Layers,
    pending: _Pending,
    active: np.ndarray,
    moves: np.ndarray,
) -> None:
    for world in range(len(moves)):
        for predator in range(moves.shape[1]):
            at = world, predator
            last_move, has_role = pending.move[at], moves[at] != NO_MOVE
            if last_move == NO_MOVE and not senses.running[world]:
                continue
            layers = Layers(
                team.hidden[predator], team.output[predator], team.hidden_values, team.output_values
            )
            count = encode(terms.code, senses.observations[at], len(senses.short_way), active)
            if not has_role:
                forward(layers, active[:count])
                moves[at] = choose(layers.output_values, terms.sharpness, senses.dice[world])

            if last_move != NO_MOVE:
                if senses.rewards[at] > 0:
                    target = REWARD
                elif _hit_a_predator(senses, world, predator, last_move):
                    target = PENALTY
                elif has_role:
                    target = REWARD
                else:
                    target = terms.discount * layers.output_values[moves[at]]
                last_active = pending.active[at][: pending.n_active[at]]
                forward(layers, last_active)
                backward(layers, last_active, last_move, target, terms.rate)

            pending.move[at] = moves[at] if senses.running[world] else NO_MOVE
            pending.n_active[at] = count
            for place in range(count):
                pending.active[world, predator, place] = active[place]


_LEARN = Kernel(_learn)
