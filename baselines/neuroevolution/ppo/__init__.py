"""Proximal policy optimisation of one network that all rovers share."""

from baselines.neuroevolution.ppo.learner import PPO

__all__ = ["PPO"]
