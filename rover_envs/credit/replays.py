"""Two plays of the same worlds, and replays in which each rover follows one of them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from rover_envs.api.learning import uniform_actions
from rover_envs.core.memory import allocate
from rover_envs.core.validation import numeric_array
from rover_envs.rovers.batch import RoverBatch
from rover_envs.rovers.config import RoverConfig

Policy: TypeAlias = Callable[[np.ndarray], ArrayLike]


@runtime_checkable
class TrainedTeam(Protocol):
    """A policy that knows its env, as a `Team` of `baselines.neuroevolution` does."""

    def __call__(self, observations: Mapping[str, ArrayLike]) -> Mapping[str, ArrayLike]:
        """The action of each agent of one world, by name."""

    def env_arguments(self, **changes: object) -> tuple[str, dict[str, object]]:
        """The id and the settings of its env, with any `changes` to them."""


class Outcome(NamedTuple):
    rewards: np.ndarray  # (worlds, rovers), summed over the episode
    system: np.ndarray
    system_size: np.ndarray  # of the terms that G and D are summed from


class Replays:
    """Noise and failures follow from the seed, so a rover that keeps its actions keeps its path."""

    def __init__(self, config: RoverConfig, n_worlds: int, seed: int) -> None:
        config = replace(config, reward_timing="episode")  # one payment adds no rounding
        self._batch = batch = RoverBatch(config, n_worlds, reuse_buffers=True)
        self.agents, self._seed, space = batch.agents, seed, batch.action_space
        shape = 2, config.max_cycles, batch.n_worlds, len(self.agents), *(space.shape or ())
        what = f"the actions of {batch.n_worlds:,} worlds"
        self._plays = allocate(what, lambda zeros: zeros(shape, np.dtype(space.dtype)))

    def record(
        self, first: Policy | TrainedTeam | None, second: Policy | TrainedTeam | None, chance: float
    ) -> None:
        """With this `chance`, an action of the second play is a random one."""
        # A replay may last longer than either play, and needs actions for every step.
        config = replace(self._batch.config, end_when_done=False, reward_mode="system")
        batch = RoverBatch(config, self._batch.n_worlds)
        random_actions = uniform_actions(batch, self._seed)
        rng = np.random.default_rng(self._seed).spawn(1)[0]
        for play, policy, share in zip(self._plays, (first, second), (0, chance), strict=True):
            act = _in_each_world(policy, self.agents) if isinstance(policy, TrainedTeam) else policy
            observations, _ = batch.reset(seed=self._seed)
            for recorded in play:
                actions = next(random_actions)
                if act is not None:
                    chosen = numeric_array("a policy's actions", act(observations), actions.shape)
                    actions = _either(rng.random(actions.shape[:2]) < share, actions, chosen)
                observations = batch.step(actions).observations
                recorded[...] = actions

    def play(self, changed: np.ndarray) -> Outcome:
        """The rovers that this mask marks follow the second play, and the rest the first."""
        batch = self._batch
        batch.reset(seed=self._seed)
        rewards = np.zeros((batch.n_worlds, len(self.agents)))
        for first, second in zip(*self._plays, strict=True):
            if running := batch.n_running:
                paid = batch.step(_either(changed[None], second, first)).rewards
                if batch.n_running < running:
                    rewards += np.atleast_3d(paid).sum(axis=2)
        objectives = batch.objectives()
        size = abs(batch.scene().poi_paid).sum(axis=1) + abs(objectives.difference).max(axis=1)
        return Outcome(rewards, objectives.system, size)


def _either(marked: np.ndarray, these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """`marked` is (worlds, rovers), whatever the shape of one action."""
    return np.where(marked if these.ndim == 2 else marked[..., None], these, those)


def _in_each_world(team: TrainedTeam, agents: tuple[str, ...]) -> Policy:
    def act(observations: np.ndarray) -> np.ndarray:
        by_name = (team(dict(zip(agents, world, strict=True))) for world in observations)
        return np.array([[actions[agent] for agent in agents] for actions in by_name])

    return act
