"""A folder from which a call of `train` can carry on, and which holds its latest teams."""

import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np

import rover_envs
from baselines import storage
from baselines.storage import Json
from baselines.training.curves import Training
from baselines.training.learner_state import Arrays, LearnerState
from rover_envs.toolkit import OWN_PACKAGES, Reach

_KIND = "training checkpoint"
_FORMAT_VERSION = 1
_WORK_PER_SAVE = 50  # so that saving takes 2% of the time


class Checkpoint:
    """Reads what the folder holds, or raises if that belongs to another call.

    Args:
        folder: It holds `checkpoint.npz`, and `team_0.npz` and so on for the runs that have begun.
        arguments: All that decides the result, by the name that an error gives it.

    Attributes:
        stored: The arrays in the file: `shares` and `observed`, and the teams' `weights`. Empty if
            there is no file yet.
    """

    def __init__(self, folder: storage.PathLike, arguments: Mapping[str, object]) -> None:
        self._folder = Path(folder).expanduser()
        self._path = self._folder / "checkpoint.npz"
        self._digests = {name: _digest(name, value) for name, value in arguments.items()}
        self._due = 0.0
        self._header: dict[str, Json] = {}
        self.stored: Arrays = {}
        if self._path.exists():
            self._header, self.stored = storage.load(self._path, _KIND, _FORMAT_VERSION)
            self._require_the_same_call()
        elif any(self._folder.glob("team_*.npz")):
            raise ValueError(f"{folder} holds teams but no checkpoint: choose another folder")
        self._folder.mkdir(parents=True, exist_ok=True)

    def _require_the_same_call(self) -> None:
        earlier = self._header["arguments"]
        names = [name for name in earlier if earlier[name] != self._digests.get(name)]
        if names:
            raise ValueError(
                f"{self._path} belongs to a call with other {', '.join(names)}: "
                "choose another folder"
            )
        if self._header["learner"] and self._header["version"] != rover_envs.__version__:
            raise ValueError(
                f"only rover-envs {self._header['version']} can carry on from {self._path}: "
                "use that version, or pass the teams beside it as `start`"
            )

    def restore(self, state: LearnerState) -> None:
        """Give the learner that was at work what it had learned."""
        state.load(self._header["learner"], self.stored)

    def is_due(self) -> bool:
        """Whether enough work has been done since the last save."""
        return time.monotonic() >= self._due

    def save(self, training: Training, state: LearnerState | None) -> None:
        """Store the `training` so far, with the `state` of a learner that has not finished."""
        began = time.monotonic()
        learner, arrays = state.save() if state else (None, {})
        header = {"arguments": self._digests, "version": rover_envs.__version__, "learner": learner}
        arrays |= {"shares": training.shares, "observed": training.observed}
        arrays["weights"] = np.array([team.weights for team in training.teams])
        storage.save(self._path, _KIND, _FORMAT_VERSION, header, **arrays)
        for run, team in enumerate(training.teams):
            team.save(self._folder / f"team_{run}.npz")
        ended = time.monotonic()
        self._due = ended + _WORK_PER_SAVE * (ended - began)


def _digest(name: str, value: object) -> str:
    if isinstance(value, dict):
        value = sorted(value.items())
    reach = Reach(value, by_name=OWN_PACKAGES)
    if reach.unreadable:
        raise TypeError(f"a checkpoint cannot tell if {name} changes: it has {reach.unreadable[0]}")
    return reach.digest
