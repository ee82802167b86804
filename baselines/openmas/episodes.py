"""Plays episodes side by side: a role's move where there is one, and else a policy's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, Protocol

import numpy as np

from baselines.openmas.percepts import NO_MOVE, Percepts
from baselines.openmas.roles import Roles
from predator_prey_env import STAY, PredatorPreyBatch, PredatorPreyConfig
from rover_envs.toolkit import known_keys, seed_streams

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


class Episodes:
    """One episode per seed, which decides both the world and the predators' own draws."""

    def __init__(self, config: PredatorPreyConfig, seeds: Sequence[int], threshold: float) -> None:
        self._roles = Roles(config, threshold)
        self._seeds = seeds
        self.batch = PredatorPreyBatch(config, len(seeds), reuse_buffers=True)
        self._role_steps = np.zeros((len(seeds), config.n_predators), np.int64)
        self._idle_steps = np.zeros_like(self._role_steps)

    def play(self, policy: Policy) -> Iterator[None]:
        """Yields after the reset and after each step."""
        batch, size = self.batch, self.batch.config.grid_size
        streams = np.array([seed_streams(seed, 2)[1] for seed in self._seeds])
        observations, _ = batch.reset(seed=self._seeds)
        rewards, running = np.zeros(self._role_steps.shape), np.ones(batch.n_worlds, bool)
        while True:
            yield
            positions, confidence, _ = batch.beliefs()
            percepts = Percepts(
                observations, rewards, positions, confidence, running, streams, size
            )
            moves = self._roles.moves(percepts)
            has_role = moves != NO_MOVE
            policy.fill(percepts, moves)  # after the last step too, which a learner learns from
            if not batch.n_running:
                return
            self._role_steps += has_role
            self._idle_steps += (moves == STAY) & ~has_role & running[:, None]
            observations, rewards, terminated, truncated, _ = batch.step(np.maximum(moves, STAY))
            running = ~(terminated[:, 0] | truncated[:, 0])

    def run(self, policy: Policy) -> dict[str, np.ndarray]:
        """Play to the end. Returns the env's metrics, and how the predators spent their steps."""
        for _ in self.play(policy):
            pass
        metrics = self.batch.metrics()
        return metrics | {
            "role_share": self._role_steps.mean(1) / metrics["steps"],
            "idle_share": self._idle_steps.mean(1) / metrics["steps"],
        }
