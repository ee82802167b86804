"""Plays episodes side by side: a role's move where there is one, and else a policy's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from baselines.openmas.percepts import NO_MOVE, Percepts
from baselines.openmas.roles import Roles
from predator_prey_env import STAY, PredatorPreyBatch, PredatorPreyConfig
from rover_envs.toolkit import Kernel, known_keys, pack, seed_streams

Settings = Mapping[str, object]


class Policy(Protocol):
    def fill(self, percepts: Percepts, moves: np.ndarray) -> None:
        """Replace each NO_MOVE in the running worlds."""


def agent_config(settings: Settings | None, observation: str) -> PredatorPreyConfig:
    """The user's settings, with those that the agents depend on. None of these alters a metric."""
    needed: dict[str, Any] = {
        "observation": observation,
        "message_size": 0,
        "allow_silence": False,
        "message_cost": 0.0,
        "reward_mode": "local",  # so its sign tells a predator of its own capture or collision
        "collision_penalty": PredatorPreyConfig.collision_penalty,
        "shaping_reward": 0.0,
    }
    names = [field.name for field in fields(PredatorPreyConfig)]
    given: Mapping[str, Any] = {} if settings is None else settings
    config = PredatorPreyConfig(**known_keys("predator_prey_v0 setting", given, names))
    for name, value in needed.items():
        if getattr(config, name) not in (value, getattr(PredatorPreyConfig, name)):
            raise ValueError(f"these agents need {name}={value!r}: leave it out of the settings")
    return replace(config, **needed)


class _Tally(NamedTuple):
    """Arrays of (worlds, predators)."""

    role_moves: np.ndarray
    moves: np.ndarray
    role_steps: np.ndarray
    idle_steps: np.ndarray


def _count(percepts: Percepts, tally: _Tally) -> None:
    """Count how this step is spent, and give the worlds that have ended a valid move."""
    for world in range(len(tally.moves)):
        for predator in range(tally.moves.shape[1]):
            at = world, predator
            has_role, running = tally.role_moves[at] != NO_MOVE, percepts.running[world]
            tally.role_steps[at] += has_role
            tally.idle_steps[at] += running & (not has_role) & (tally.moves[at] == STAY)
            tally.moves[at] = max(tally.moves[at], STAY)


_COUNT = Kernel(_count)


class Episodes:
    """One episode per seed, which decides both the world and the predators' own draws."""

    def __init__(self, config: PredatorPreyConfig, seeds: Sequence[int], threshold: float) -> None:
        self._roles = Roles(config, threshold)
        self._seeds = seeds
        self.batch = PredatorPreyBatch(config, len(seeds), reuse_buffers=True)
        shape = len(seeds), config.n_predators
        self._tally = _Tally(*(np.zeros(shape, np.int64) for _ in _Tally._fields))
        self.moves = self._tally.moves  # those of the last step

    def play(self, policy: Policy) -> Iterator[None]:
        """Yields after the reset and after each step."""
        batch, tally, packed_tally = self.batch, self._tally, pack(self._tally)
        streams = np.array([seed_streams(seed, 2)[1] for seed in self._seeds])
        observations, _ = batch.reset(seed=self._seeds)
        rewards, running = np.zeros(tally.moves.shape), np.ones(batch.n_worlds, bool)
        positions, confidence, _ = batch.live_beliefs()
        seen = Percepts(
            observations, rewards, positions, confidence, running, streams, batch.config.grid_size
        )
        percepts = pack(seen)
        while True:
            yield
            self._roles.fill(percepts, tally.role_moves)
            tally.moves[...] = tally.role_moves
            policy.fill(percepts, tally.moves)  # also after the last step, to learn from it
            if not batch.n_running:
                return
            _COUNT.run(percepts, packed_tally)
            step = batch.step(tally.moves)
            if step.rewards is not seen.rewards:  # once only, since the batch reuses its buffers
                seen = seen._replace(observations=step.observations, rewards=step.rewards)
                percepts, endings = pack(seen), (step.terminated[:, 0], step.truncated[:, 0])
            np.equal(*endings, running)  # they are never both true

    def run(self, policy: Policy) -> dict[str, np.ndarray]:
        """Play to the end. Returns the env's metrics, and how the predators spent their steps."""
        for _ in self.play(policy):
            pass
        metrics = self.batch.metrics()
        return metrics | {
            "role_share": self._tally.role_steps.mean(1) / metrics["steps"],
            "idle_share": self._tally.idle_steps.mean(1) / metrics["steps"],
        }
