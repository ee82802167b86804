"""Rewards of your own, and the ground truth to test them against."""

from rover_envs.core.rewards import Batched
from rover_envs.credit.games import Shapley, coalitions, shapley
from rover_envs.rovers.scoring.influence import nearby
from rover_envs.rovers.scoring.modes import Difference

__all__ = ["Batched", "Difference", "Shapley", "coalitions", "nearby", "shapley"]
