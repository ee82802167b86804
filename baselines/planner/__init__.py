"""A scripted policy that sees the whole world: a reference score for any rover scenario."""

from baselines.planner.policy import Planner, planner_scores

__all__ = ["Planner", "planner_scores"]
