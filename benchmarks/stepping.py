"""Times the steps of a batch, with the actions made beforehand."""

from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from benchmarks.interfaces import Play
from benchmarks.timing import in_turns
from rover_envs.api.learning import uniform_actions

N_WORLDS = 256


def random_actions(batch: Any, n_steps: int | None = None) -> np.ndarray:
    """As (steps, worlds, agents, ...)."""
    return np.array(list(islice(uniform_actions(batch, 0), n_steps or min(batch.max_cycles, 60))))


def batch_step(
    batch: Any, actions: np.ndarray | None = None, budget: float = 0.2, **timing: Any
) -> float:
    """Seconds per world and step. Given `actions` are replayed from seed 0.

    Otherwise every repeat has a new start, or the processor would learn the branches.
    """
    return _play(batch, actions).seconds_per_step(budget, **timing) / batch.n_worlds


def against(batch: Any, plain: Any, actions: np.ndarray | None = None) -> float:
    """The ratio of one batch's step to another's, of as many worlds."""
    own, other = (_play(each, actions).seconds_of_one_episode for each in (batch, plain))
    own()  # compiles
    return in_turns(own, other, n_turns=5 if len(batch.agents) > 20 else 15)[1]


def _play(batch: Any, actions: np.ndarray | None) -> Play:
    batch.reset(seed=0)
    if actions is None:
        return Play(batch.reset, batch.step, random_actions(batch))
    return Play(partial(batch.reset, seed=0), batch.step, actions)


def actions_of(team: Any, batch: Any) -> np.ndarray:
    """What a trained team does from seed 0."""
    policy = team.policy_for(batch)
    observations, actions = batch.reset(seed=0)[0], []
    while batch.n_running:
        actions.append(policy(observations).copy())
        observations = batch.step(actions[-1]).observations
    return np.array(actions)
