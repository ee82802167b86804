"""What every trainer needs: settings that suit gradient methods, and one way to score a policy."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gymnasium.vector.utils import batch_space

from rover_envs.api.make import make_batch
from rover_envs.api.registry import make_config
from rover_envs.core.batch import Batch, Info
from rover_envs.core.validation import whole_number

EVALUATION_SEED = 10**9  # far from any that a trainer derives from a small seed

_LEARNING_SETTINGS = {
    "log_readings": True,
    "observe_time": True,
    "observe_type": True,
    "scale_rewards": True,
    "shaping_reward": 0.02,
}


def learning_settings(env_id: str) -> dict[str, Any]:
    """The opt-in settings of `env_id` that help PPO. They leave the team's score as it is."""
    config = make_config(env_id, {})
    return {name: value for name, value in _LEARNING_SETTINGS.items() if hasattr(config, name)}


def uniform_actions(batch: Batch, seed: int) -> Iterator[np.ndarray]:
    """Random actions for one step after another, as (worlds, agents, ...)."""
    shape = (batch.n_worlds, len(batch.agents), *(batch.action_space.shape or ()))
    space = batch_space(batch.action_space, batch.n_worlds * len(batch.agents))
    space.seed(seed)
    while True:
        yield space.sample().reshape(shape)


def evaluate(
    env_id: str,
    policy: Callable[[np.ndarray], Any] | None,
    n_episodes: int = 256,
    seed: int = EVALUATION_SEED,
    **settings: Any,
) -> Info:
    """The last info and the metrics of one whole episode in each of `n_episodes` new worlds.

    `policy` maps observations (worlds, agents, features) to actions (worlds, agents, ...). None
    acts uniformly at random.
    """
    seed = whole_number("seed", seed, 0)
    batch = make_batch(env_id, whole_number("n_episodes", n_episodes, 1), **settings)
    random_actions = uniform_actions(batch, seed)
    observations, info = batch.reset(seed=seed)
    while batch.n_running:
        actions = next(random_actions) if policy is None else policy(observations)
        observations, *_, info = batch.step(actions)
    return info | batch.metrics()
