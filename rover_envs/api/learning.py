"""What every trainer needs: settings that suit gradient methods, and one way to score a policy."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from rover_envs.api.make import new_batch
from rover_envs.api.registry import make_config
from rover_envs.core.batch import Batch, Info
from rover_envs.core.config import Settings
from rover_envs.core.policies import Act, Policy, play_out
from rover_envs.core.validation import whole_number

EVALUATION_SEED = 10**9  # far from any that a trainer derives from a small seed

_LEARNING_SETTINGS = {
    "log_readings": True,
    "observe_time": True,
    "observe_type": True,
    "poi_change_fraction": 1.0,
    "scale_rewards": True,
    "shaping_reward": 0.02,
    "collision_penalty": 0.0025,  # at the default, standing still pays sooner than hunting
}


def learning_settings(env_id: str) -> Settings:
    """The opt-in settings that help gradient methods, with a whole new map each episode.

    Args:
        env_id: Any of `list_envs()`.

    Returns:
        Settings for that id. They leave the team's score on a given map as it is.
    """
    config = make_config(env_id, {})
    settings = {name: value for name, value in _LEARNING_SETTINGS.items() if hasattr(config, name)}
    if "observe_type" in settings and len(config.rover_counts) == 1:
        del settings["observe_type"]
    return dict(settings)


def uniform_actions(batch: Batch, seed: int) -> Iterator[np.ndarray]:
    """Random actions, uniform over the action space.

    Args:
        batch: The batch that they are for.
        seed: Decides all of them.

    Yields:
        The actions of one step after another, as (worlds, agents, ...).
    """
    shape = (batch.n_worlds, len(batch.agents), *(batch.action_space.shape or ()))
    if isinstance(one := batch.action_space, spaces.Box):  # as its `sample` draws, but far sooner
        rng = np.random.default_rng(seed)
        while True:
            yield rng.uniform(one.low.item(0), one.high.item(0), shape).astype(one.dtype)
    space = batch_space(one, batch.n_worlds * len(batch.agents))
    space.seed(seed)
    while True:
        yield space.sample().reshape(shape)


@dataclass(frozen=True)
class RandomPlay:
    """The policy that acts uniformly at random. Each play draws the same actions from `seed`."""

    seed: int = 0

    def policy_for(self, batch: Batch) -> Act:
        """A function that gives the `uniform_actions` of `batch`, whatever it observes."""
        actions = uniform_actions(batch, whole_number("seed", self.seed, 0))
        return lambda observations: next(actions)


def evaluate(
    env_id: str,
    policy: Policy | None,
    n_episodes: int = 256,
    seed: int = EVALUATION_SEED,
    **settings: object,
) -> Info:
    """Play one whole episode in each of many new worlds.

    Args:
        env_id: Any of `list_envs()`.
        policy: Maps observations (worlds, agents, features) to actions (worlds, agents, ...). None
            acts uniformly at random.
        n_episodes: How many worlds.
        seed: Decides the worlds. The default is far from those that training uses.
        **settings: The settings of the id.

    Returns:
        Each world's last info and metrics, by name.
    """
    seed = whole_number("seed", seed, 0)
    batch = new_batch(env_id, settings, whole_number("n_episodes", n_episodes, 1))
    observations, _ = batch.reset(seed=seed)
    _, info = play_out(batch, RandomPlay(seed) if policy is None else policy, observations)
    return info | batch.metrics()
