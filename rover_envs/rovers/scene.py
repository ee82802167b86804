"""One moment of a world, in plain units."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rover_envs.core.jit import Kernel, jit
from rover_envs.core.memory import ArraySpec
from rover_envs.core.variables import NO_VARIABLES
from rover_envs.rovers.scoring.rewards import share_of
from rover_envs.rovers.state import ACTIVE, COS, START_X, VALUE, VELOCITY_X, Worlds, X


class _Fields(NamedTuple):
    rover_positions: np.ndarray
    """(rovers, 2)."""
    rover_directions: np.ndarray
    """(rovers, 2): headings as unit vectors."""
    rover_types: np.ndarray
    """The number of each one's type."""
    rover_active: np.ndarray
    """False while it is away, and once it has failed."""
    poi_positions: np.ndarray
    """(POIs, 2)."""
    poi_values: np.ndarray
    """Each one's value, V."""
    poi_available: np.ndarray
    """The most that each can pay, at the highest value that it has had."""
    poi_paid: np.ndarray
    """These sum to G."""
    poi_observed: np.ndarray
    """Whether each has been fully observed."""
    step: np.ndarray
    """The number of steps taken."""
    last_step: np.ndarray
    """The episode's `max_cycles`."""
    rover_starts: np.ndarray
    """(rovers, 2): where each was at step 0."""
    poi_types: np.ndarray
    """The number of each one's type."""
    poi_velocities: np.ndarray
    """(POIs, 2), per step."""
    poi_open: np.ndarray
    """Whether this step is among its `open_steps`."""
    poi_locked: np.ndarray
    """Whether it still waits for a type that it comes `after`."""


class Scene(_Fields):
    """Where everything is, and what each POI has paid. From a batch, each has an axis of worlds."""

    variables: Mapping[str, np.ndarray] = NO_VARIABLES
    """Those of the setting `variables`, by name. They are not among the fields that it unpacks."""

    @property
    def poi_earned(self) -> np.ndarray:
        """The share of its available value that each POI has paid."""
        return share_of(self.poi_paid, self.poi_available)


class SceneSource(NamedTuple):
    worlds: Worlds
    poi_paid: np.ndarray
    poi_observed: np.ndarray
    rover_types: np.ndarray
    poi_types: np.ndarray
    first_open: np.ndarray
    last_open: np.ndarray
    after: np.ndarray  # for each POI, a bit per type; empty if none is ever locked


def scene_specs(n_rovers: int, n_pois: int) -> dict[str, ArraySpec]:
    """The shape and dtype of each field, in one world."""
    specs: dict[str, ArraySpec] = {}
    for name in Scene._fields:
        kind, _, what = name.partition("_")
        shape: tuple[int, ...] = {"rover": (n_rovers,), "poi": (n_pois,)}.get(kind, ())
        if what in ("positions", "directions", "starts", "velocities"):
            shape = (*shape, 2)
        specs[name] = shape, np.dtype(_DTYPES.get(what or kind, np.float32))
    return specs


_DTYPES = {
    **dict.fromkeys(("active", "observed", "open", "locked"), np.bool_),
    **dict.fromkeys(("types", "step"), np.int64),
    **dict.fromkeys(("available", "paid"), np.float64),
}


@jit
def write_points(rows: np.ndarray, row: int, first: int, points: np.ndarray) -> None:
    """Two rows of (rows, worlds, things), from world `first` on, to (worlds, things, 2)."""
    xs, ys, out = rows[row, first:].flat, rows[row + 1, first:].flat, points.flat
    for index in range(points.size // 2):
        out[np.uint64(2 * index)] = xs[np.uint64(index)]
        out[np.uint64(2 * index + 1)] = ys[np.uint64(index)]


@jit
def copy_rows(source: np.ndarray, first: int, target: np.ndarray) -> None:
    given, out = source[first:].flat, target.flat
    for index in range(np.uint64(target.size)):
        out[index] = given[index]


def _write_scene(source: SceneSource, first: int, scene: Scene) -> None:
    worlds, rovers, pois = source.worlds, source.worlds.rovers, source.worlds.pois
    for rows, row, points in (
        (rovers, X, scene.rover_positions),
        (rovers, COS, scene.rover_directions),
        (rovers, START_X, scene.rover_starts),
        (pois, X, scene.poi_positions),
        (pois, VELOCITY_X, scene.poi_velocities),
    ):
        write_points(rows, row, first, points)
    copy_rows(rovers[ACTIVE], first, scene.rover_active)
    copy_rows(pois[VALUE], first, scene.poi_values)
    copy_rows(worlds.poi_available, first, scene.poi_available)
    copy_rows(source.poi_paid, first, scene.poi_paid)
    copy_rows(source.poi_observed, first, scene.poi_observed)
    for row in range(len(scene.step)):
        step = scene.step[row] = worlds.step[first + row]
        scene.last_step[row] = worlds.last_step[first + row]
        copy_rows(source.rover_types, 0, scene.rover_types[row])
        copy_rows(source.poi_types, 0, scene.poi_types[row])
        is_open, locked = scene.poi_open[row], scene.poi_locked[row]
        done = 0  # a bit for each type that has been observed
        for poi in range(len(is_open)):
            is_open[poi] = (source.first_open[poi] <= step) & (step <= source.last_open[poi])
            locked[poi] = False
        for poi in range(len(source.after)):
            done |= scene.poi_observed[row, poi] << source.poi_types[poi]
        for poi in range(len(source.after)):
            locked[poi] = source.after[poi] & ~done != 0


WRITE_SCENE = Kernel(_write_scene)
