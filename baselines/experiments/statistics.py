"""Summaries over independent runs, which lie along the first axis."""

from typing import Any, NamedTuple

import numpy as np


class Estimate(NamedTuple):
    mean: Any
    sem: Any  # NaN from a single run


def estimate(runs: Any) -> Estimate:
    """The mean over runs, and its standard error."""
    runs = np.asarray(runs, np.float64)
    mean = runs.mean(axis=0)
    if len(runs) < 2:
        return Estimate(mean, mean * np.nan)
    return Estimate(mean, runs.std(axis=0, ddof=1) / np.sqrt(len(runs)))


def final_scores(curves: np.ndarray) -> np.ndarray:
    """Each run's mean over the last tenth of its episodes."""
    return curves[:, -max(1, curves.shape[1] // 10) :].mean(axis=1, dtype=np.float64)


def binned(curves: np.ndarray, n_bins: int = 60) -> tuple[np.ndarray, np.ndarray]:
    """The last episode (from 1) of each of up to `n_bins` stretches, and each run's mean in it."""
    n_episodes = curves.shape[1]
    edges = np.linspace(0, n_episodes, min(n_bins, n_episodes) + 1).astype(int)
    return edges[1:], np.add.reduceat(curves, edges[:-1], axis=1, dtype=float) / np.diff(edges)


def scores_at_peak(curves: np.ndarray, window: int = 100) -> np.ndarray:
    """Each run's mean over the `window` episodes in which the mean of all runs is highest."""
    window = min(window, curves.shape[1])
    start = int(np.convolve(curves.mean(axis=0, dtype=float), np.ones(window), "valid").argmax())
    return curves[:, start : start + window].mean(axis=1, dtype=np.float64)
