"""The predators of one batch: a role's move where there is one, and else a walk's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from baselines.openmas.percepts import NO_MOVE, Percepts
from baselines.openmas.roles import PAPER_THRESHOLD, Roles
from baselines.openmas.walks import Walk
from predator_prey_env import STAY, PredatorPreyBatch, PredatorPreyConfig
from rover_envs import Batch, make_config, rollout
from rover_envs.toolkit import Kernel, numeric_array, pack, seed_streams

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


def checked_batch(batch: Batch) -> PredatorPreyBatch:
    if not isinstance(batch, PredatorPreyBatch):
        raise ValueError("the OpenMAS agents are predators: baselines.planner drives rovers")
    if batch.action_space.shape:
        raise ValueError(f"these agents only move, so they need the settings {MOVES_ONLY}")
    return batch


def distant_seeds(rng: np.random.Generator, count: int) -> list[int]:
    """Seeds this large are none that a user would reset a world with."""
    return rng.integers(2**62, 2**63, count).tolist()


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
            has_role = tally.role_moves[at] != NO_MOVE
            stays = percepts.running[world] & (tally.moves[at] == STAY)
            tally.role_steps[at] += has_role
            tally.idle_steps[at] += stays & (not has_role)
            tally.moves[at] = max(tally.moves[at], STAY)


_COUNT = Kernel(_count)


class Hunt:
    """Gives the moves of one episode in each world. A world's seed decides its predators' draws."""

    def __init__(
        self,
        batch: PredatorPreyBatch,
        walk: Walk,
        seeds: Sequence[int],
        threshold: float = PAPER_THRESHOLD,
    ) -> None:
        self.batch = batch
        self._walk = walk
        self._seeds = seeds
        self._roles = Roles(batch.config, threshold)
        shape = batch.n_worlds, len(batch.agents)
        self._tally = _Tally(*(np.zeros(shape, np.int64) for _ in _Tally._fields))
        self._packed_tally = pack(self._tally)
        self._observations = np.zeros(shape + batch.observation_space.shape, np.float32)
        self._rewards = np.zeros(shape)
        self._running = np.ones(batch.n_worlds, bool)

    @cached_property
    def _percepts(self) -> Percepts:
        """Made at the first step, since a batch has no beliefs before its reset."""
        positions, confidence, _ = self.batch.live_beliefs()
        streams = np.array([seed_streams(seed, 2)[1] for seed in self._seeds])
        seen = self._observations, self._rewards, positions, confidence
        return pack(Percepts(*seen, self._running, streams, self.batch.config.grid_size))

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        shape = self._observations.shape
        self._observations[...] = numeric_array("observations", observations, shape)
        return self._moves().copy()

    def _moves(self, observations: object = None) -> np.ndarray:
        percepts, tally = self._percepts, self._tally
        self._roles.fill(percepts, tally.role_moves)
        tally.moves[...] = tally.role_moves
        self._walk.fill(percepts, tally.moves)
        _COUNT.run(percepts, self._packed_tally)
        return tally.moves

    def play(self) -> Iterator[None]:
        """Play the worlds of the seeds. Yields after the reset and after each step.

        The batch must reuse its buffers, since the predators then read them in place.
        """
        self._observations, _ = self.batch.reset(seed=self._seeds)
        yield
        endings = None
        for _, step in rollout(self.batch, self._moves, self._observations):
            self._rewards[...] = step.rewards
            endings = endings or (step.terminated[:, 0], step.truncated[:, 0])
            np.equal(*endings, self._running)  # they are never both true
            yield
        self._moves()  # to learn from the last step too

    def run(self) -> dict[str, np.ndarray]:
        """Play to the end. Returns the env's metrics, and how the predators spent their steps."""
        for _ in self.play():
            pass
        metrics = self.batch.metrics()
        return metrics | {
            "role_share": self._tally.role_steps.mean(1) / metrics["steps"],
            "idle_share": self._tally.idle_steps.mean(1) / metrics["steps"],
        }
