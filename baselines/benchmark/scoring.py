"""The benchmark's test: one episode in each of the same worlds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from baselines.benchmark.interquartile import interquartile_mean
from baselines.neuroevolution.episodes import complete_settings, episodic_batch, play_episode
from baselines.neuroevolution.team import INTERFACE, Team

TEST_SEEDS = range(10**9, 10**9 + 200)
"""The seed of each test world, as `reset` takes it. Train on others."""

Policy: TypeAlias = Team | Callable[[np.ndarray], ArrayLike]
_CHANNEL = "comm_range", "loss_probability"
# These change neither the world of a seed nor G, so a test can do without them.
_FOR_TRAINING = (
    *("reward_mode", "reward_timing", "scale_rewards", "vector_rewards", "influence_radius"),
    *("poi_change_fraction", "record_trajectories"),
)


@dataclass(frozen=True)
class Score:
    """A result that compares with the benchmark's table. All are shares of the available value."""

    iqm: float
    """The interquartile mean over the runs. For a single run, that run's mean."""
    low: float
    """The lower end of its 95% interval."""
    high: float
    """The upper end."""
    shares: np.ndarray = field(repr=False, compare=False)
    """What each run earned in each world, as (runs, worlds)."""


def score(env_id: str, policies: Policy | Sequence[Policy], **settings: object) -> Score:
    """Play the benchmark's test worlds, with the id's own rules and sizes.

    Args:
        env_id: A rover id.
        policies: One policy, or a list with one per training run. Each is a `Team`, or a function
            from observations (worlds, rovers, features) to actions (worlds, rovers, ...), which
            is called for one step after another from the start.
        **settings: Those of sensors, actions and messages that the policies need. A `Team` brings
            its own. Settings of the reward are ignored, and any that change the task are refused.

    Returns:
        The interquartile mean, its interval, and every episode's share.
    """
    runs = list(policies) if isinstance(policies, Sequence) else [policies]
    if not runs or not all(map(callable, runs)):
        raise TypeError(f"expected a Team, a function or a list of them, not {policies!r}")
    own = {name: value for name, value in settings.items() if name not in _FOR_TRAINING}
    plain, given = complete_settings(env_id, {}), complete_settings(env_id, own)
    for name in own:
        if name not in (*INTERFACE, *_CHANNEL) and given[name] != plain[name]:
            raise ValueError(f"{name} would change the benchmark's task: use `evaluate` for that")
    shares = np.array([shares_of(env_id, policy, own) for policy in runs])
    return Score(*interquartile_mean(shares), shares)


def shares_of(env_id: str, policy: Policy, settings: Mapping[str, object]) -> np.ndarray:
    """What `policy` earns in each test world of the id with these `settings`."""
    if isinstance(policy, Team):
        channel = {name: value for name, value in policy.settings.items() if name in _CHANNEL}
        settings = {**policy.interface, **channel, **settings}
    batch = episodic_batch(env_id, len(TEST_SEEDS), complete_settings(env_id, settings))
    # The batch overwrites its observations, which a policy with memory may want to keep.
    act = policy.policy_for(batch) if isinstance(policy, Team) else lambda seen: policy(seen.copy())
    return play_episode(batch, batch.reset(seed=TEST_SEEDS)[0], act)[1]["team_score_share"]
