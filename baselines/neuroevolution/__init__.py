"""Learners that search a network's weights by trying them, and scores for outside optimisers."""

from baselines.neuroevolution.coevolution import Coevolution
from baselines.neuroevolution.epsilon_greedy import EpsilonGreedy
from baselines.neuroevolution.evaluator import Evaluator, Scores
from baselines.neuroevolution.presets import PRESETS
from baselines.neuroevolution.strategy import EvolutionStrategy
from baselines.policies.network import Network
from baselines.policies.team import Team, evaluate
from baselines.training.curves import Training
from baselines.training.learner import Learner
from baselines.training.random_play import run_random
from baselines.training.train import train

LEARNERS: dict[str, type[Learner]] = {
    "paper": EpsilonGreedy,
    "ccea": Coevolution,
    "es": EvolutionStrategy,
}
"""The evolutionary learners, by the name that `train` takes."""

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
