"""Learners that follow a gradient, with one network that all agents share."""

from baselines.gradient.ppo import PPO
from baselines.training.learner import Learner

LEARNERS: dict[str, type[Learner]] = {"ppo": PPO}
"""The gradient learners, by the name that `train` takes."""
