"""Neuroevolution for the rover tasks, and the policies to compare it with."""

from baselines.neuroevolution.curves import Training
from baselines.neuroevolution.evaluation import Evaluator, Scores, evaluate
from baselines.neuroevolution.learner import Learner
from baselines.neuroevolution.networks import Network
from baselines.neuroevolution.presets import PRESETS
from baselines.neuroevolution.random_play import run_random
from baselines.neuroevolution.team import Team
from baselines.neuroevolution.training import LEARNERS, train

__all__ = [
    "LEARNERS",
    "PRESETS",
    "Evaluator",
    "Learner",
    "Network",
    "Scores",
    "Team",
    "Training",
    "evaluate",
    "run_random",
    "train",
]
