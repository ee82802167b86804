import numpy as np
from pytest import approx

from baselines.experiments.statistics import binned, estimate, final_scores, scores_at_peak


def test_the_standard_error_is_of_the_sample():
    assert estimate([1, 3, 5]) == approx((3, 2 / 3**0.5))
    assert np.isnan(estimate([1]).sem)


def test_final_scores_cover_the_last_tenth():
    assert final_scores(np.arange(30)[None]) == [28]
    assert final_scores(np.arange(3)[None]) == [2]


def test_bins_cover_every_episode_once():
    episodes, means = binned(np.arange(5)[None], n_bins=2)
    assert (episodes.tolist(), means.tolist()) == ([2, 5], [[0.5, 3]])


def test_the_peak_is_that_of_the_mean_curve_and_not_of_each_run():
    curves = np.array([[9, 0, 4, 6, 0], [0, 0, 6, 8, 0]])
    assert scores_at_peak(curves, window=2).tolist() == [5, 7]
