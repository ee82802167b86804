"""The interquartile mean and its bootstrap interval, after Agarwal et al. (2021)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import trim_mean

from rover_envs.toolkit import as_array

_RESAMPLES = 10_000


class Interval(NamedTuple):
    """An interquartile mean."""

    iqm: float
    """The mean of the runs that are left when a quarter, rounded down, is cut from each end."""
    low: float
    """The lower end of its 95% interval."""
    high: float
    """The upper end."""


def interquartile_mean(shares: ArrayLike) -> Interval:
    """The interquartile mean over all runs, where a run counts by its mean over its task's worlds.

    The interval is a percentile bootstrap that draws the runs and the worlds of each task anew. It
    is the same on every call, and always holds the mean.

    Args:
        shares: (runs, worlds) for one task, or (tasks, runs, worlds).

    Returns:
        The mean and its interval.
    """
    tasks = as_array("shares", shares).astype(np.float64)
    if tasks.ndim not in (2, 3) or not tasks.size or not np.isfinite(tasks).all():
        raise ValueError(
            "shares must be finite numbers, as (runs, worlds) or (tasks, runs, worlds); "
            f"these have shape {tasks.shape}"
        )
    tasks = tasks.reshape(-1, *tasks.shape[-2:])
    n_runs, n_worlds = tasks.shape[1:]
    middle = np.median(tasks)
    tasks = tasks - middle  # so that equal shares give exactly that share
    generator = np.random.default_rng(0)
    resampled = []
    for runs in tasks:
        times_drawn = generator.multinomial(n_worlds, [1 / n_worlds] * n_worlds, _RESAMPLES)
        means = times_drawn @ runs.T / n_worlds
        resampled.append(np.take_along_axis(means, generator.integers(n_runs, size=means.shape), 1))
    low, high = np.percentile(trim_mean(np.hstack(resampled), 0.25, axis=1), [2.5, 97.5])
    iqm = trim_mean(tasks.mean(axis=2).ravel(), 0.25)
    return Interval(*(float(middle + each) for each in (iqm, min(low, iqm), max(high, iqm))))
