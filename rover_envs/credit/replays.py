"""Two plays of the same worlds, and replays in which each agent follows one of them."""

from typing import NamedTuple

import numpy as np

from rover_envs.api.learning import uniform_actions
from rover_envs.api.registry import batch_class
from rover_envs.core.batch import Batch
from rover_envs.core.config import Config
from rover_envs.core.memory import allocate
from rover_envs.core.policies import Policy, act_of, play_out, rollout, with_any_interface
from rover_envs.core.validation import numeric_array


class Outcome(NamedTuple):
    rewards: np.ndarray  # (worlds, agents), summed over the episode
    system: np.ndarray
    system_size: np.ndarray  # of the terms that G and D are summed from


class Replays:
    """Noise and failures follow from the seed, so a rover that keeps its actions keeps its path."""

    def __init__(self, env_id: str, config: Config, n_worlds: int, seed: int) -> None:
        def batch_with(reuse_buffers: bool, **changes: object) -> Batch:
            own = {name: value for name, value in changes.items() if hasattr(config, name)}
            return batch_class(env_id)(config.changed(own), n_worlds, 1, reuse_buffers)

        self._batch = batch = batch_with(True, reward_timing="episode")  # which adds no rounding
        # A replay may last longer than either play, and needs actions for every step.
        self._played = batch_with(False, end_when_done=False, reward_mode="system")
        self.agents = batch.agents
        self._seed = seed
        space = batch.action_space
        shape = 2, config.max_cycles, batch.n_worlds, len(self.agents), *(space.shape or ())
        what = f"the actions of {batch.n_worlds:,} worlds"
        self._plays = allocate(what, lambda zeros: zeros(shape, np.dtype(space.dtype)))

    def record(self, first: Policy | None, second: Policy | None, chance: float) -> None:
        """With this `chance`, an action of the second play is random. So is all of None's."""
        batch = self._played
        random_actions = uniform_actions(batch, self._seed)
        rng = np.random.default_rng(self._seed).spawn(1)[0]

        def play(policy: Policy | None, share: float, recorded: np.ndarray) -> None:
            observations, _ = batch.reset(seed=self._seed)
            act = None if policy is None else act_of(with_any_interface(policy, batch), batch)

            def mixed(observations: np.ndarray) -> np.ndarray:
                actions = next(random_actions)
                if act is None:
                    return actions
                chosen = numeric_array("a policy's actions", act(observations), actions.shape)
                return _either(rng.random(actions.shape[:2]) < share, actions, chosen)

            running = np.ones(batch.n_worlds, np.bool_)  # once its hunt is over, a predator stays
            for number, (actions, step) in enumerate(rollout(batch, mixed, observations)):
                recorded[number, running] = np.asarray(actions)[running]
                running = ~(step.terminated | step.truncated)[:, 0]

        play(first, 0, self._plays[0])
        play(second, chance, self._plays[1])

    def play(self, changed: np.ndarray) -> Outcome:
        """The agents that this mask marks follow the second play, and the rest the first."""
        batch = self._batch
        actions = (_either(changed[None], new, old) for old, new in zip(*self._plays, strict=True))
        rewards, _ = play_out(batch, lambda _: next(actions), batch.reset(seed=self._seed)[0])
        system, local, difference, _ = batch.objectives()
        size = abs(system) + abs(local).max(axis=1) + abs(difference).max(axis=1)
        return Outcome(rewards, system, size)


def _either(marked: np.ndarray, these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """`marked` is (worlds, agents), whatever the shape of one action."""
    return np.where(marked if these.ndim == 2 else marked[..., None], these, those)
