"""Keeps the scene of every step of each world's current episode."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rover_envs.core.features import make_read_only
from rover_envs.core.memory import ArraySpec
from rover_envs.core.state import BATCH, State, declare
from rover_envs.core.variables import Variables


class Recorder:
    """For scenes that are named tuples with a field `step`, and a leading axis of worlds.

    `changing` describes the fields that change during an episode, as they are in one world, and
    `variables` those of the user.
    """

    def __init__(
        self,
        changing: Mapping[str, ArraySpec],
        variables: Mapping[str, ArraySpec],
        n_worlds: int,
        n_steps: int,
    ) -> None:
        self._names = tuple(changing)
        self._worlds = np.arange(n_worlds)
        declared = tuple(
            declare(BATCH, " ".join(["worlds rows", *map(str, shape)]), dtype)
            for shape, dtype in (*changing.values(), *variables.values())
        )
        sizes = {"worlds": n_worlds, "rows": n_steps + 1}
        self.state = State(f"a recording of {n_worlds:,} worlds", declared, sizes)

    def make_room(self, n_steps: int) -> None:
        if n_steps >= self.state.sizes["rows"]:
            self.state = self.state.grown(rows=n_steps + 1)

    def record(self, scene: Any) -> None:
        """Call after each reset and step, with the scene of all worlds."""
        steps = scene.step
        in_step = len(steps) == 1 or not np.count_nonzero(steps - steps[0])
        at = (slice(None), steps.item(0)) if in_step else (self._worlds, steps)  # slices are faster
        arrays = iter(self.state.arrays)
        for name in self._names:
            next(arrays)[at] = getattr(scene, name)
        for variable in scene.variables.values():
            next(arrays)[at] = variable

    def scenes(self, world: int, latest: Any) -> Any:
        """One world's scenes so far, read-only, with a leading axis of steps + 1.

        `latest` is that world's scene now, which gives the fields that do not change.
        """
        n_rows = latest.step.item() + 1
        recorded = [rows[world, :n_rows].copy() for rows in self.state.arrays]
        changing = dict(zip(self._names, recorded, strict=False))
        changing["step"] = np.arange(n_rows)
        scenes = latest._make(
            changing[name] if name in changing else _repeated(np.array(field), n_rows)
            for name, field in zip(latest._fields, latest, strict=True)
        )
        if variables := recorded[len(self._names) :]:
            scenes.variables = Variables(zip(latest.variables, variables, strict=True))
        make_read_only(scenes)
        return scenes


def _repeated(row: np.ndarray, count: int) -> np.ndarray:
    """As `np.broadcast_to`, which takes several times as long."""
    return np.ndarray((count, *row.shape), row.dtype, row, strides=(0, *row.strides))
