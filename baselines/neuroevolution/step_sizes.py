"""How far a search moves the weights at once."""

from collections.abc import Sized

import numpy as np

from rover_envs.toolkit import real_number


class StepSize:
    """An option that suits a search from scratch by default, and shrinks to refine a team.

    Args:
        name: The option's.
        given: The user's value, which always holds; or None.
        runs: Anything with an entry per run.
        default: The value from scratch.
        share: The value from a team, as a share of the median size of that team's weights.
        least: The smallest value that the user may give.

    Attributes:
        by_run: The value for each run.
    """

    def __init__(
        self,
        name: str,
        given: float | None,
        runs: Sized,
        *,
        default: float,
        share: float,
        least: float = 0,
    ) -> None:
        value = default if given is None else real_number(name, given, least, 1000)
        self.by_run = np.full(len(runs), value, np.float64)
        self._share = share if given is None else None

    def fit_to(self, weights: np.ndarray) -> None:
        """Take steps that suit `weights`, of shape (runs, agents, weights)."""
        if self._share is not None:
            for run, own in enumerate(weights):
                if own.any():
                    self.by_run[run] = self._share * np.median(abs(own[own != 0]))
