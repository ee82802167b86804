"""Keeps the scene of every step of each world's current episode."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rover_envs.core.memory import ArraySpec, OwnsArrays, Zeros, allocate


class Recorder(OwnsArrays):
    """For scenes that are named tuples with a field `step`, and a leading axis of worlds.

    `changing` describes the fields that change during an episode, as they are in one world.
    """

    def __init__(self, changing: Mapping[str, ArraySpec], n_worlds: int, n_steps: int) -> None:
        self._names, self._worlds = tuple(changing), np.arange(n_worlds)
        specs = changing.values()
        self._rows = tuple(np.empty((n_worlds, 0, *shape), dtype) for shape, dtype in specs)
        self.make_room(n_steps)

    def make_room(self, n_steps: int) -> None:
        n_worlds, n_rows = self._rows[0].shape[:2]

        def longer(zeros: Zeros) -> tuple[np.ndarray, ...]:
            return tuple(zeros((n_worlds, n_steps + 1, *r.shape[2:]), r.dtype) for r in self._rows)

        if n_steps >= n_rows:
            rows = allocate(f"recording {n_steps:,} steps of {n_worlds:,} worlds", longer)
            for new, old in zip(rows, self._rows, strict=True):
                new[:, :n_rows] = old
            self._rows = rows

    def record(self, scene: Any) -> None:
        """Call after each reset and step, with the scene of all worlds."""
        steps = scene.step
        in_step = len(steps) == 1 or not np.count_nonzero(steps - steps[0])
        at = (slice(None), steps.item(0)) if in_step else (self._worlds, steps)  # slices are faster
        for name, rows in zip(self._names, self._rows, strict=True):
            rows[at] = getattr(scene, name)

    def scenes(self, world: int, latest: Any) -> Any:
        """One world's scenes so far, read-only, with a leading axis of steps + 1.

        `latest` is that world's scene now, which gives the fields that do not change.
        """
        n_rows = latest.step.item() + 1
        recorded = zip(self._names, self._rows, strict=True)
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
