"""Neuroevolution for the rover tasks, and the policies to compare it with."""

from baselines.neuroevolution.presets import PRESETS
from baselines.neuroevolution.team import Team
from baselines.neuroevolution.training import LEARNERS, Training, evaluate, run_random, train

__all__ = ["LEARNERS", "PRESETS", "Team", "Training", "evaluate", "run_random", "train"]
