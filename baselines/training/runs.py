"""The training loop: rounds of a learner, their curves, and what an interruption leaves."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from typing import TypeAlias

import numpy as np

from baselines.policies.network import Network
from baselines.policies.team import Team
from baselines.storage import Json
from baselines.training.checkpoints import Checkpoint
from baselines.training.curves import Training, empty_training, record
from baselines.training.learner import Learner
from baselines.training.learner_state import LearnerState
from baselines.training.stages import Stage
from baselines.training.worlds import settings_of_worlds

Progress: TypeAlias = Callable[[int], object]


class Runs:
    """All the runs of one call of `train`.

    Args:
        kind: The learner.
        options: Its own arguments.
        network: The shape of every agent's network.
        stages: What each run plays. The last has the plain settings.
        start: The weights to begin from, as (runs, agents, weights).
        checkpoint: Where to keep the work, and to find earlier work.
    """

    def __init__(
        self,
        kind: type[Learner],
        options: Mapping[str, Json],
        network: Network,
        stages: list[Stage],
        start: np.ndarray | None,
        checkpoint: Checkpoint | None,
    ) -> None:
        self._kind = kind
        self._options = options
        self._network = network
        self._stages = stages
        self._start = start
        self._checkpoint = checkpoint
        # A partner may act otherwise in a batch of another size.
        self._side_by_side = kind.side_by_side and stages[0].pools is None
        self._learner: Learner | None = None  # of the runs that are under way
        self._state: LearnerState | None = None  # of that learner
        n_episodes = sum(stage.episodes for stage in stages)
        self._training = empty_training(len(stages[0].seeds), n_episodes)
        if checkpoint and checkpoint.stored:
            self._training.shares[...] = checkpoint.stored["shares"]
            self._training.observed[...] = checkpoint.stored["observed"]
            self._set_teams(0, checkpoint.stored["weights"])

    def finish(self, progress: Progress | None) -> Training:
        """Play all that is left."""
        training = self._training
        n_runs = len(training.shares)
        size = n_runs if self._side_by_side else 1
        if progress and (done := np.count_nonzero(~np.isnan(training.shares))):
            progress(int(done))
        for first in range(0, n_runs, size):
            if np.isnan(training.shares[first, -1]):
                try:
                    self._play(slice(first, first + size), progress)
                except BaseException as error:
                    with suppress(Exception):  # the learner itself may be what failed
                        self._take_teams(first)
                    vars(error)["training"] = training
                    if training.teams:
                        error.add_note("This exception's `training` has the teams so far.")
                    raise
        if self._checkpoint:
            self._checkpoint.save(training, None)
        return training

    def _play(self, runs: slice, progress: Progress | None) -> None:
        for count in self._rounds(runs):
            if self._checkpoint and self._checkpoint.is_due():
                self._take_teams(runs.start)
                self._checkpoint.save(self._training, self._state)
            if progress:
                progress(count)
        self._take_teams(runs.start)
        self._learner = None

    def _rounds(self, runs: slice) -> Iterator[int]:
        """Train the runs that go side by side. Yields the number of episodes in each round."""
        stages = [stage for stage in self._stages if stage.episodes]
        if not self._side_by_side:
            stages = [stage.of_run(runs.start) for stage in stages]
        # These are independent of the worlds that are drawn from the same seeds.
        generators = [np.random.default_rng(seed).spawn(1)[0] for seed in stages[0].seeds]
        played = int(np.isnan(self._training.shares[runs.start]).argmax())
        end = 0  # of the stages so far
        for _, group in groupby(stages, lambda each: self._kind.any_team_size or each.batch.agents):
            same_team = list(group)
            if played <= end + sum(stage.episodes for stage in same_team):
                self._new_learner(same_team, generators, runs, is_resumed=played > end)
            for stage in same_team:
                begin = end
                end += stage.episodes
                while played < end:
                    assert self._learner is not None
                    info = self._learner.train_round(stage, played - begin)
                    count = record(self._training, runs, played, stage, info)
                    played += count
                    yield count * len(generators)

    def _new_learner(
        self,
        stages: list[Stage],
        generators: list[np.random.Generator],
        runs: slice,
        is_resumed: bool,
    ) -> None:
        types = stages[0].types
        learner = self._kind(self._network, types, generators, **self._options)
        learner.prepare(stages)
        if self._checkpoint:
            self._state = LearnerState(learner, generators, *(stage.batch for stage in stages))
            if is_resumed:
                self._checkpoint.restore(self._state)
        start = None if self._start is None else self._start[runs]
        weights = start if self._learner is None else self._best_for(types)
        if weights is not None and not is_resumed:
            learner.start_from(weights)
            if start is not None:
                learner.refine(weights)
        self._learner = learner

    def _best_for(self, types: np.ndarray) -> np.ndarray:
        """In a team of another size, each agent takes the network of the first of its type."""
        assert self._learner is not None
        best = np.asarray(self._learner.best())
        if np.array_equal(types, self._learner.types):
            return best
        return best[:, np.searchsorted(self._learner.types, types)]

    def _take_teams(self, first: int) -> None:
        if self._learner is not None:
            self._set_teams(first, self._best_for(self._stages[-1].types))

    def _set_teams(self, first: int, weights: np.ndarray) -> None:
        env_id, settings, _, _, batch, _ = self._stages[-1]
        self._training.teams[first:] = [
            Team(env_id, settings_of_worlds(settings, run), batch.agents, self._network, own)
            for run, own in enumerate(weights, first)
        ]
