"""One table of learners on every rover id, and the same test for a policy of your own."""

from baselines.benchmark.interquartile import Interval, interquartile_mean
from baselines.benchmark.scoring import TEST_SEEDS, Score, score

__all__ = ["TEST_SEEDS", "Interval", "Score", "interquartile_mean", "score"]
