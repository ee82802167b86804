"""The predators of one batch: a role's move where there is one, and else a walk's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from baselines.openmas.percepts import Moves, Percepts
from baselines.openmas.roles import ASSIGN_ROLES, PAPER_THRESHOLD, new_allocation
from baselines.openmas.walks import Walk
from predator_prey_env import PredatorPreyBatch, PredatorPreyConfig
from rover_envs import Batch, make_config, rollout
from rover_envs.toolkit import numeric_array, pack, seed_streams

Settings = Mapping[str, object]
MOVES_ONLY = {"message_size": 0, "allow_silence": False}


def agent_config(settings: Settings | None, observation: str) -> PredatorPreyConfig:
    """The user's settings, with those that the agents depend on. None of these alters a metric."""
    needed: dict[str, Any] = {
        "observation": observation,
        **MOVES_ONLY,
        "message_cost": 0.0,
        "reward_mode": "local",  # so its sign tells a predator of its own capture or collision
        "collision_penalty": PredatorPreyConfig.collision_penalty,
        "shaping_reward": 0.0,
    }
    config = make_config("predator_prey_v0", {} if settings is None else settings)
    for name, value in needed.items():
        if getattr(config, name) not in (value, getattr(PredatorPreyConfig, name)):
            raise ValueError(f"these agents need {name}={value!r}: leave it out of the settings")
    return replace(config, **needed)


def distant_seeds(source: int | np.random.Generator, count: int) -> list[int]:
    """Seeds so large that no user would reset a world with them."""
    return np.random.default_rng(source).integers(2**62, 2**63, count).tolist()


class Hunt:
    """Gives the moves of one episode in each world. A world's seed decides its predators' draws."""

    def __init__(
        self,
        batch: Batch,
        new_walk: Callable[[PredatorPreyBatch], Walk],
        seeds: Sequence[int],
        threshold: float = PAPER_THRESHOLD,
    ) -> None:
        if not isinstance(batch, PredatorPreyBatch):
            raise ValueError("the OpenMAS agents are predators: baselines.planner drives rovers")
        if variations := batch.config.variations:
            names = ", ".join(variations)
            raise ValueError(f"the OpenMAS agents know only the paper's hunt, and not its {names}")
        if batch.action_space.shape:
            raise ValueError(f"these agents only move, so they need the settings {MOVES_ONLY}")
        self.batch = batch
        self._walk = new_walk(batch)
        self._seeds = seeds
        self._allocation = new_allocation(batch.config, threshold)
        shape = batch.n_worlds, len(batch.agents)
        self._moves = Moves(np.zeros(shape, np.int64), *np.zeros((3, batch.n_worlds), np.int64))
        self._observations = np.zeros(shape + batch.observation_space.shape, np.float32)
        self._rewards = np.zeros(shape)
        self._running = np.ones(batch.n_worlds, bool)

    @cached_property
    def _packed(self) -> tuple[Percepts, Moves]:
        """Made at the first step, since a batch has no beliefs before its reset."""
        positions, confidence, _ = self.batch.live_beliefs()
        streams = np.array([seed_streams(seed, 2)[1] for seed in self._seeds])
        seen = self._observations, self._rewards, positions, confidence
        percepts = Percepts(*seen, self._running, streams, self.batch.config.grid_size)
        return pack(percepts), pack(self._moves)

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        shape = self._observations.shape
        self._observations[...] = numeric_array("observations", observations, shape)
        return self._choose().copy()

    def _choose(self, observations: object = None) -> np.ndarray:
        percepts, moves = self._packed
        ASSIGN_ROLES.run(percepts, moves, self._allocation)
        self._walk.kernel.run(percepts, moves, self._walk.state)
        return self._moves.chosen

    def play(self) -> Iterator[None]:
        """Play the worlds of the seeds. Yields after the reset and after each step.

        The batch must reuse its buffers, since the predators then read them in place.
        """
        self._observations, _ = self.batch.reset(seed=self._seeds)
        yield
        for _, step in rollout(self.batch, self._choose, self._observations):
            self._rewards[...] = step.rewards
            if self.batch.n_running < len(self._running):  # none is both terminated and truncated
                np.equal(step.terminated[:, 0], step.truncated[:, 0], self._running)
            yield
        self._choose()  # to learn from the last step too

    def run(self) -> dict[str, np.ndarray]:
        """Play to the end. Returns the env's metrics, and how the predators spent their steps."""
        for _ in self.play():
            pass
        metrics = self.batch.metrics()
        mean_team = self._moves.all_steps.clip(min=1) / metrics["steps"]
        return metrics | {
            "role_share": self._moves.role_steps / mean_team / metrics["steps"],
            "idle_share": self._moves.idle_steps / mean_team / metrics["steps"],
        }
