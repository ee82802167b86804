"""Scripted predators of several kinds, as teammates that a learner does not choose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from predator_prey_env import CATCH, STAY, STEP_X, STEP_Y, PredatorPreyBatch, Scene, offset
from rover_envs import Act, Batch
from rover_envs.toolkit import one_of, whole_number

Kind: TypeAlias = Literal["random", "greedy", "pack", "waiting"]
_KINDS = get_args(Kind)
_RANDOM, _GREEDY, _PACK, _WAITING = range(len(_KINDS))
_STEPS = np.stack([STEP_X, STEP_Y], axis=1)
_WAITING_DISTANCE = 2
_FAR = 10**4


@dataclass(frozen=True)
class Wolves:
    """A policy for any hunt. Each predator draws a kind as it starts, and whenever it joins.

    They read the true scene. A "random" one takes any move. A "greedy" one chases its nearest prey,
    and a "pack" one the prey that is nearest to the whole team. A "waiting" one is greedy, but
    keeps two moves away until another predator is as near.

    Args:
        kinds: Those to draw from, each as likely.
        seed: With the worlds' starts, it decides all their draws.
    """

    kinds: Sequence[Kind] = _KINDS
    seed: int = 0

    def __post_init__(self) -> None:
        if isinstance(self.kinds, str) or not len(self.kinds):
            raise ValueError(f"kinds must be a list of some of {_KINDS}, not {self.kinds!r}")
        object.__setattr__(self, "kinds", tuple(one_of("kind", k, _KINDS) for k in self.kinds))
        whole_number("seed", self.seed, 0)

    def policy_for(self, batch: Batch) -> Act:
        """A function that gives the actions of all predators in `batch`, whatever it observes."""
        if not isinstance(batch, PredatorPreyBatch):
            raise ValueError("Wolves are predators: baselines.planner drives rovers")
        return _Pack(batch, np.array([_KINDS.index(kind) for kind in self.kinds]), self.seed)


class _Pack:
    def __init__(self, batch: PredatorPreyBatch, choices: np.ndarray, seed: int) -> None:
        self._batch = batch
        self._choices = choices
        self._seed = seed
        self._generator: np.random.Generator | None = None
        self._kinds = np.zeros((batch.n_worlds, len(batch.agents)), int)

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        scene = self._batch.scene()
        new = ~scene.predator_active | (scene.step == 0)[:, None]
        if self._generator is None:  # each episode of a training run starts the policy anew
            starts = self._batch.positions().ravel() + 1
            self._generator = np.random.default_rng([self._seed, *starts.tolist()])
            new[:] = True
        self._kinds[new] = self._generator.choice(self._choices, new.sum())
        moves = self._moves(scene, self._generator.random((*new.shape, len(_STEPS))))
        if self._batch.action_space.shape:  # they send the first symbol
            return np.stack([moves, np.zeros_like(moves)], axis=2)
        return moves

    def _moves(self, scene: Scene, luck: np.ndarray) -> np.ndarray:
        config, kinds = self._batch.config, self._kinds
        there = scene.predator_active[..., None]
        ends = scene.predator_positions[:, :, None] + _STEPS
        ways = offset(ends[:, :, None], scene.prey_positions[:, None, :, None], config.lap)
        gaps = np.abs(ways).sum(axis=4)  # (worlds, predators, prey, moves)
        now = gaps[..., STAY] + _FAR * scene.prey_captured[:, None]
        team_gaps = (now * there).sum(axis=1, keepdims=True)
        target = np.where(kinds == _PACK, team_gaps.argmin(axis=2), now.argmin(axis=2))
        worlds, predators = np.indices(kinds.shape, sparse=True)
        gaps = gaps[worlds, predators, target]

        n_near = ((now <= _WAITING_DISTANCE) & there).sum(axis=1)[worlds, target]
        alone = n_near == (gaps[..., STAY] <= _WAITING_DISTANCE)
        waits = (kinds == _WAITING) & alone
        wanted = np.where(waits, _WAITING_DISTANCE, config.capture != "arrive")
        errors = np.abs(gaps - wanted[..., None]) * (kinds != _RANDOM)[..., None]
        moves = (errors + luck).argmin(axis=2)
        if config.capture == "catch":
            moves[(gaps[..., STAY] == 1) & ~waits & (kinds != _RANDOM)] = CATCH
        return moves
