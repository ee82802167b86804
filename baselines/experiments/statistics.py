"""Summaries over independent runs, which lie along the first axis."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Estimate(NamedTuple):
    """A mean and its standard error, which is NaN from a single run. Each has one run's shape."""

    mean: np.ndarray
    sem: np.ndarray


def estimate(runs: ArrayLike) -> Estimate:
    """The mean over runs, and its standard error.

    Args:
        runs: Numbers of shape (runs, ...).

    Returns:
        Both with the shape of one run: numpy scalars if each run is one number.
    """
    runs = np.asarray(runs, np.float64)
    mean = runs.mean(axis=0)
    if len(runs) < 2:
        return Estimate(mean, mean * np.nan)
    return Estimate(mean, runs.std(axis=0, ddof=1) / np.sqrt(len(runs)))


def final_scores(curves: np.ndarray) -> np.ndarray:
    """Each run's mean over the last tenth of its episodes.

    Args:
        curves: (runs, episodes).

    Returns:
        (runs,).
    """
    return curves[:, -max(1, curves.shape[1] // 10) :].mean(axis=1, dtype=np.float64)


def binned(curves: np.ndarray, n_bins: int = 60) -> tuple[np.ndarray, np.ndarray]:
    """Average curves over stretches of episodes.

    Args:
        curves: (runs, episodes).
        n_bins: The most stretches.

    Returns:
        The last episode of each stretch, counted from 1, and the means as (runs, stretches).
    """
    n_episodes = curves.shape[1]
    edges = np.linspace(0, n_episodes, min(n_bins, n_episodes) + 1).astype(int)
    return edges[1:], np.add.reduceat(curves, edges[:-1], axis=1, dtype=float) / np.diff(edges)


def scores_at_peak(curves: np.ndarray, window: int = 100) -> np.ndarray:
    """Each run's mean over the `window` episodes in which the mean of all runs is highest.

    Args:
        curves: (runs, episodes).
        window: How many episodes in a row.

    Returns:
        (runs,).
    """
    window = min(window, curves.shape[1])
    start = int(np.convolve(curves.mean(axis=0, dtype=float), np.ones(window), "valid").argmax())
    return curves[:, start : start + window].mean(axis=1, dtype=np.float64)
