"""Picks the scorer that a config asks for, and builds kernels round it."""

from typing import Any, NamedTuple

from rover_envs.core.jit import Kernel
from rover_envs.rovers.scoring import rules as teams
from rover_envs.rovers.scoring.closest import compile_closest_scorer
from rover_envs.rovers.scoring.windows import compile_window_scorer


class Scoring(NamedTuple):
    """What is fixed when a scorer is compiled."""

    rule: teams.TeamRule
    visits: str

    def scorer(self) -> Any:
        """`score_step(world, row, worlds, physics, book)`, to follow `visits.find_visitors`.

        `row` picks the working space.
        """
        build = compile_closest_scorer if self.visits == "closest" else compile_window_scorer
        return build(self.rule)

    def kernel(self, function: Any, variant: str = "") -> Kernel:
        """A kernel that calls the scorer. It is cached on disk unless the rule is a user's."""
        if self.rule in teams.BUILT_IN:
            return Kernel(function, f"{self.rule.score.__name__} {self.visits} {variant}")
        return Kernel(function, cached=False)
