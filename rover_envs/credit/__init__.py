"""Rewards of your own, and the ground truth and measures to test them with."""

from rover_envs.core.policies import TrainedTeam
from rover_envs.core.rewards import Batched
from rover_envs.credit.ablations import Ablation, ablation
from rover_envs.credit.forks import Advantages, advantages
from rover_envs.credit.games import Shapley, coalitions, shapley
from rover_envs.credit.measures import Measures, Share, measure
from rover_envs.credit.plot import plot_measures
from rover_envs.rovers.scoring.influence import nearby
from rover_envs.rovers.scoring.modes import Difference

__all__ = [
    "Ablation",
    "Advantages",
    "Batched",
    "Difference",
    "Measures",
    "Shapley",
    "Share",
    "TrainedTeam",
    "ablation",
    "advantages",
    "coalitions",
    "measure",
    "nearby",
    "plot_measures",
    "shapley",
]
