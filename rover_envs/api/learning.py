"""What every trainer needs: settings that suit gradient methods, and one way to score a policy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from rover_envs.api.registry import batch_class, make_config
from rover_envs.core.batch import Batch, Info
from rover_envs.core.config import Settings
from rover_envs.core.policies import Act, Policy, TrainedTeam, play_out, with_any_interface
from rover_envs.core.validation import whole_number

EVALUATION_SEED = 10**9  # far from any that a trainer derives from a small seed

LEARNING_SETTINGS: dict[str, object] = {
    "log_readings": True,
    "observe_time": True,
    "observe_type": True,
    "poi_change_fraction": 1.0,
    "scale_rewards": True,
    "shaping_reward": 0.02,
    "collision_penalty": 0.0025,  # at the default, standing still pays sooner than hunting
}
"""What a gradient learner prefers, in either domain."""
_CHEAPEST_REWARD = {"reward_mode": "system", "reward_timing": "episode"}


def learning_settings(env_id: str) -> Settings:
    """The opt-in settings that help gradient methods, with a whole new map each episode.

    Args:
        env_id: Any of `list_envs()`.

    Returns:
        Settings for that id. They leave the team's score on a given map as it is. Where the id
        itself sets one of them, it has the id's value.
    """
    config = make_config(env_id, {}, preferred=LEARNING_SETTINGS)
    return {name: getattr(config, name) for name in LEARNING_SETTINGS if hasattr(config, name)}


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


def batch_for(
    env_id: str, policy: Policy | None, n_worlds: int, settings: Mapping[str, object]
) -> Batch:
    """A batch to watch or score a policy in.

    Args:
        env_id: Any of `list_envs()`.
        policy: If it has an `interface`, the batch has those settings.
        n_worlds: How many worlds.
        settings: The user's, which prevail.

    Returns:
        The batch. Unless `settings` or the id say otherwise, it pays the cheapest reward.
    """
    interface = getattr(policy, "interface", None)
    config = make_config(env_id, settings, inherited=interface, preferred=_CHEAPEST_REWARD)
    return batch_class(env_id)(config, n_worlds, reuse_buffers=isinstance(policy, TrainedTeam))


def evaluate(
    env_id: str,
    policy: Policy | None,
    n_episodes: int | None = None,
    seed: int | Sequence[int] | np.ndarray | None = None,
    **settings: object,
) -> Info:
    """Play one whole episode in each of many new worlds.

    Args:
        env_id: Any of `list_envs()`.
        policy: Any policy. A `Team` brings its `interface`. None acts uniformly at random.
        n_episodes: How many worlds: by default 256, or one for each of a list of seeds.
        seed: One number for all the worlds, or one for each. By default they count up from 10⁹,
            as the benchmark's do, far from those that training uses.
        **settings: The settings of the id.

    Returns:
        Each world's last info, without any extras, and its metrics, by name.
    """
    if n_episodes is None:
        n_episodes = np.size(seed) if np.ndim(seed) else 256  # type: ignore[arg-type]
    n_episodes = whole_number("n_episodes", n_episodes, 1)
    if seed is None:
        seed = range(EVALUATION_SEED, EVALUATION_SEED + n_episodes)
    batch = batch_for(env_id, policy, n_episodes, settings)
    observations, _ = batch.reset(seed=seed)
    if policy is None:
        policy = RandomPlay(np.ravel(seed)[0])
    _, info = play_out(batch, with_any_interface(policy, batch), observations)
    return {name: info[name] for name in batch.info_types} | batch.metrics()
