"""Learning curves."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from baselines.neuroevolution.curriculum import Stage
from baselines.neuroevolution.team import Team
from rover_envs import Info, RoverBatch
from rover_envs.toolkit import allocate

Progress: TypeAlias = Callable[[int], object]


class Training(NamedTuple):
    """What several runs did.

    Attributes:
        shares: G over the available value, as (runs, episodes).
        observed: The share of the POIs that were fully observed, as (runs, episodes).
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


class CurveRecorder:
    """Fills in the curves of a `Training`, for these `stages`, and reports to `progress`."""

    def __init__(self, stages: list[Stage], progress: Progress | None) -> None:
        n_runs, episodes = stages[0].batch.n_worlds, sum(stage.episodes for stage in stages)
        what, shape = (
            f"the curves of {n_runs:,} runs of {episodes:,} episodes",
            (2, n_runs, episodes),
        )
        self.shares, self.observed = allocate(what, lambda zeros: zeros(shape, np.float32))
        self._progress, self._episode = progress, 0

    def record(self, batch: RoverBatch, info: Mapping[str, np.ndarray]) -> None:
        """Note an episode of every run, given its last `info`."""
        self._write((slice(None), self._episode), batch, info)
        self._episode += 1

    def record_run(self, run: int, played: Iterable[tuple[RoverBatch, Info]]) -> None:
        """Note all episodes of one run, given the last info of some after others."""
        done = 0
        for batch, info in played:
            first, done = done, done + len(info["team_score_share"])
            self._write((run, slice(first, done)), batch, info)

    def _write(
        self, place: tuple[int | slice, ...], batch: RoverBatch, info: Mapping[str, np.ndarray]
    ) -> None:
        self.shares[place] = shares = info["team_score_share"]
        self.observed[place] = info["pois_observed"] / batch.config.n_pois
        if self._progress:
            self._progress(len(shares))
