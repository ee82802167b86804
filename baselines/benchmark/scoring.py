"""The benchmark's test: one episode in each of the same worlds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from baselines.benchmark.interquartile import interquartile_mean
from rover_envs import Policy, make_config, play_out
from rover_envs.toolkit import batch_for, for_another_play, is_policy, with_any_interface

TEST_SEEDS = range(10**9, 10**9 + 200)
"""The seed of each test world, as `reset` takes it. Train on others."""


@dataclass(frozen=True)
class Score:
    """A result that compares with the benchmark's table. All are shares of the most to be had."""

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
        env_id: Any of `list_envs()`.
        policies: Any policy, or a list with one per training run.
        **settings: Those of sensors, actions and messages that the policies need. A `Team` brings
            its own. Those of the reward change no score, and any that change the task are refused.

    Returns:
        The interquartile mean, its interval, and every episode's share.
    """
    runs = list(policies) if isinstance(policies, Sequence) else [policies]
    if not runs or not all(map(is_policy, runs)):
        raise TypeError(f"expected a Team, a function or a list of them, not {policies!r}")
    # One that is listed twice must not carry its memory from one play into the next.
    identities = list(map(id, runs))
    runs = [for_another_play(each) if identities.count(id(each)) > 1 else each for each in runs]
    shares = np.array([shares_of(env_id, policy, **settings) for policy in runs])
    return Score(*interquartile_mean(shares), shares)


def shares_of(env_id: str, policy: Policy, **settings: object) -> np.ndarray:
    """What `policy` earns in each test world of the id with these `settings`."""
    batch = batch_for(env_id, policy, len(TEST_SEEDS), settings | {"reward_mode": "system"})
    task = batch.config.task_settings
    plain = make_config(env_id, {}).task_settings
    if changed := [name for name in task if task[name] != plain.get(name)]:
        names = ", ".join([name for name in changed if name in settings] or changed)
        raise ValueError(f"{names} would change the benchmark's task: use `evaluate` for that")
    observations, _ = batch.reset(seed=TEST_SEEDS)
    return play_out(batch, with_any_interface(policy, batch), observations)[1]["team_score_share"]
