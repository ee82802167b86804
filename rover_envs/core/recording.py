"""Keeps the scene of every step of each world's current episode."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rover_envs.core.memory import ArraySpec
from rover_envs.core.state import BATCH, State, declare


class Recorder:
    """For scenes that are named tuples with a field `step`, and a leading axis of worlds.

    `changing` describes the fields that change during an episode, as they are in one world.
    """

    def __init__(self, changing: Mapping[str, ArraySpec], n_worlds: int, n_steps: int) -> None:
        self._names = tuple(changing)
        self._worlds = np.arange(n_worlds)
        declared = tuple(
            declare(BATCH, " ".join(["worlds rows", *map(str, shape)]), dtype)
            for shape, dtype in changing.values()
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
        for name, rows in zip(self._names, self.state.arrays, strict=True):
            rows[at] = getattr(scene, name)

    def scenes(self, world: int, latest: Any) -> Any:
        """One world's scenes so far, read-only, with a leading axis of steps + 1.

        `latest` is that world's scene now, which gives the fields that do not change.
        """
        n_rows = latest.step.item() + 1
        recorded = zip(self._names, self.state.arrays, strict=True)
        changing = {name: rows[world, :n_rows].copy() for name, rows in recorded}
        changing["step"] = np.arange(n_rows)
        scenes = latest._make(
            changing[name] if name in changing else _repeated(np.array(field), n_rows)
            for name, field in zip(latest._fields, latest, strict=True)
        )
        for field in scenes:
            field.setflags(write=False)
        return scenes


def _repeated(row: np.ndarray, count: int) -> np.ndarray:
    """As `np.broadcast_to`, which takes several times as long."""
    return np.ndarray((count, *row.shape), row.dtype, row, strides=(0, *row.strides))
