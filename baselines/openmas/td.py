"""Temporal-difference learning between a predator's successive chosen outputs (§1.5.5)."""

from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np

from baselines.openmas.hunt import Hunt, Settings, agent_config, distant_seeds
from baselines.openmas.inputs import Code, count_inputs, encode, observation_for
from baselines.openmas.network import (
    MAX_SHARPNESS,
    N_HIDDEN,
    Brains,
    Network,
    backward,
    choose,
    forward,
    new_brains,
)
from baselines.openmas.percepts import NO_MOVE, Moves, Percepts, nearest_to_move
from baselines.openmas.walks import Walk
from predator_prey_env import N_MOVES, PredatorPreyBatch
from rover_envs.toolkit import CheckedFields, Kernel, jit, one_of, pack, real, whole_number

REWARD, PENALTY = 1.0, 1e-6  # Table 1.2
# Episodes that run side by side. The networks are updated one transition at a time all the same.
_ROUND = 20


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

    brains: Brains
    discount: float
    rate: float
    captures: np.ndarray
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
        self._brains = new_brains(hidden, output, rule.inputs, rule.training_sharpness)
        self.hidden = self._brains.hidden[..., :N_HIDDEN].swapaxes(1, 2)
        self.output = self._brains.output[..., :N_MOVES].swapaxes(1, 2)
        self.captures = np.zeros(n_predators, np.int64)  # that each has taken part in
        self.episodes_done = 0

    def walk_for(self, batch: PredatorPreyBatch) -> Walk:
        """For one round of episodes."""
        rule = self._rule
        shape = batch.n_worlds, len(self.captures)
        state = _Round(
            brains=self._brains,
            discount=rule.discount,
            rate=rule.learning_rate / (1 + self.episodes_done / rule.halving_time),
            captures=self.captures,
            last_move=np.full(shape, NO_MOVE),
            last_active=np.zeros((*shape, len(self._brains.active)), np.int64),
            n_last_active=np.zeros(shape, np.int64),
        )
        self.episodes_done += batch.n_worlds
        return Walk(_LEARN, pack(state))


@jit
def _hit_a_predator(percepts: Percepts, world: int, predator: int, move: int) -> bool:
    """It was held back, and senses a predator that can have been the cause."""
    n_predators = percepts.rewards.shape[1]
    held_back = percepts.rewards[world, predator] < 0
    return held_back and nearest_to_move(percepts, world, predator, move, n_predators) <= 1


def _learn(percepts: Percepts, moves: Moves, state: _Round) -> None:
    brains = state.brains
    active = brains.active
    for world in range(len(moves.chosen)):
        for predator in range(moves.chosen.shape[1]):
            at = world, predator
            last_move = state.last_move[at]
            if percepts.confidence[world, predator, predator] == 0:  # it left before that move
                state.last_move[at] = NO_MOVE
                continue
            if last_move == NO_MOVE and not percepts.running[world]:
                continue
            has_role = percepts.running[world] and moves.chosen[at] != NO_MOVE
            state.captures[predator] += percepts.rewards[at] > 0
            count = encode(brains.code, percepts.observations[at], percepts.grid_size, active)
            if not has_role:
                moves.chosen[at] = choose(brains, predator, count, percepts.streams[world])

            if last_move != NO_MOVE:
                if percepts.rewards[at] > 0:
                    target = REWARD
                elif _hit_a_predator(percepts, world, predator, last_move):
                    target = PENALTY
                elif has_role:
                    target = REWARD
                else:
                    target = state.discount * brains.output_values[moves.chosen[at]]
                last_active = state.last_active[at][: state.n_last_active[at]]
                forward(brains, predator, last_active, last_move, last_move + 1)
                backward(brains, predator, last_active, last_move, target, state.rate)

            state.last_move[at] = moves.chosen[at] if percepts.running[world] else NO_MOVE
            state.n_last_active[at] = count
            for place in range(count):
                state.last_active[world, predator, place] = active[place]


_LEARN = Kernel(_learn)


def train(
    settings: Settings | None = None,
    seed: int = 0,
    rule: str | TDRule = "td",
    n_episodes: int = 300,
) -> Network:
    """Train a network per predator, and return that of the one with a part in most captures.

    Args:
        settings: Those of `predator_prey_v0`.
        seed: Decides the first weights and every episode.
        rule: "td", "paper", "blind", or a rule of your own.
        n_episodes: How many episodes to learn from.

    Returns:
        The network, which is a policy.
    """
    rule = rule if isinstance(rule, TDRule) else RULES[one_of("rule", rule, RULES)]
    n_episodes = whole_number("n_episodes", n_episodes, 1, 10**9)
    config = agent_config(settings, observation_for(rule.inputs))
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    learners = Learners(rule, config.n_predators, count_inputs(rule.inputs, config), rng)
    for done in range(0, n_episodes, _ROUND):
        seeds = distant_seeds(rng, min(_ROUND, n_episodes - done))
        batch = PredatorPreyBatch(config, len(seeds), reuse_buffers=True)
        Hunt(batch, learners.walk_for, seeds, rule.training_threshold).run()
    best = learners.captures.argmax()
    return Network(learners.hidden[best], learners.output[best], rule.inputs, rule.sharpness)
