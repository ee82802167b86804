"""What training gives: learning curves and teams."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from baselines.policies.team import Team
from baselines.training.stages import Stage
from rover_envs import Info
from rover_envs.toolkit import allocate


class Training(NamedTuple):
    """What several runs did. In one that was cut short, episodes that were not played are NaN.

    Attributes:
        shares: The team's score over the most that it could be, as (runs, episodes).
        observed: The share of the POIs that were fully observed, or of the prey that were captured.
        teams: Each run's best networks at the end. Empty if nothing was learned.
    """

    shares: np.ndarray
    observed: np.ndarray
    teams: list[Team]

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The runs of all `parts` together."""
        shares, observed, teams = zip(*parts, strict=True)
        return cls(np.concatenate(shares), np.concatenate(observed), list(chain(*teams)))


def empty_training(n_runs: int, episodes: int) -> Training:
    """Room for the curves of runs that have not begun."""
    what = f"the curves of {n_runs:,} runs of {episodes:,} episodes"
    curves = allocate(what, lambda zeros: zeros((2, n_runs, episodes), np.float32))
    curves[...] = np.nan
    return Training(curves[0], curves[1], [])


def record(training: Training, runs: slice, first: int, stage: Stage, info: Info) -> int:
    """Note a round of these `runs`, from episode `first` on. Returns how many each has played."""
    shares = info["team_score_share"]
    count = shares.size // len(stage.seeds)
    place = runs, slice(first, first + count) if shares.ndim > 1 else first
    training.shares[place] = shares
    if "pois_observed" in info:
        shares = info["pois_observed"] / stage.settings["n_pois"]
    training.observed[place] = shares
    return count
