"""The stage in which a user's function changes the worlds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rover_envs.core.jit import Kernel, jit
from rover_envs.core.user_code import name_of
from rover_envs.core.validation import bounded_array, numeric_array
from rover_envs.rovers.scene import copy_rows, write_points
from rover_envs.rovers.setting_checks import LARGEST
from rover_envs.rovers.state import VALUE, Worlds, X

_FURTHEST = 1e12  # without walls; a distance squared then stays within float32
_INVALID = -1
_LIMITS = {
    "rover_positions": (-_FURTHEST, _FURTHEST),
    "poi_positions": (-_FURTHEST, _FURTHEST),
    "poi_values": (0, LARGEST),
}


@dataclass(slots=True)
class Movables:
    """What a `dynamics` function is given. Each array has a leading axis of worlds.

    It may write into the first three, or assign them. Walls clip the positions, and a world that
    has ended stays as it is.
    """

    rover_positions: np.ndarray
    """(rovers, 2), after this step's move."""
    poi_positions: np.ndarray
    """(POIs, 2), after this step's move."""
    poi_values: np.ndarray
    """(POIs,)."""
    previous_rover_positions: np.ndarray
    """(rovers, 2), before the move."""
    step: np.ndarray
    """The number of this step. The first move is step 1."""


def apply_dynamics(
    function: Callable[[Movables], object],
    worlds: Worlds,
    packed: Worlds,
    previous: np.ndarray,
    walls: np.ndarray,
    risen: np.ndarray,
) -> bool:
    """Marks in `risen` the worlds where a POI has a new highest value, and says if any has.

    `previous` has the rovers' rows X and Y from before the move.
    """
    rover_shape, poi_shape = (*worlds.rovers.shape[1:], 2), (*worlds.pois.shape[1:], 2)
    shapes = rover_shape, poi_shape, poi_shape[:2]
    arrays = [np.empty(shape, np.float32) for shape in (*shapes, rover_shape)]
    _HAND_OUT.run(packed, previous, tuple(arrays))
    movables = Movables(*arrays, worlds.step.copy())  # type: ignore[call-arg]
    returned = function(movables)
    if isinstance(returned, dict | np.ndarray) and not any(returned is each for each in arrays):
        raise TypeError(
            f"dynamics {name_of(function)} must change its argument, not return a result"
        )

    for index, (name, shape) in enumerate(zip(_LIMITS, shapes, strict=True)):
        if getattr(movables, name) is not arrays[index] or arrays[index].shape != shape:
            given = numeric_array(_written_by(function, name), getattr(movables, name), shape)
            with np.errstate(over="ignore"):
                arrays[index] = np.array(given, np.float32, order="C")
    n_risen = _TAKE_BACK.run(packed, walls, tuple(arrays[:3]), risen)
    if n_risen == _INVALID:
        for name, array in zip(_LIMITS, arrays, strict=False):
            array[~worlds.advanced] = 0
            bounded_array(_written_by(function, name), array, array.shape, *_LIMITS[name])
    return n_risen > 0


def _written_by(function: object, name: str) -> str:
    return f"after dynamics {name_of(function)}, {name}"


def _hand_out(worlds: Worlds, previous: np.ndarray, out: tuple[np.ndarray, ...]) -> None:
    rover_positions, poi_positions, poi_values, previous_positions = out
    write_points(worlds.rovers, X, 0, rover_positions)
    write_points(previous, X, 0, previous_positions)
    write_points(worlds.pois, X, 0, poi_positions)
    copy_rows(worlds.pois[VALUE], 0, poi_values)


@jit
def _n_outside(array: np.ndarray, low: float, high: float) -> int:
    numbers = array.flat
    count = 0
    for index in range(np.uint64(array.size)):
        count += not ((numbers[index] >= np.float32(low)) & (numbers[index] <= np.float32(high)))
    return count


@jit
def _take_points(points: np.ndarray, walls: np.ndarray, first: int, rows: np.ndarray) -> None:
    given = points.flat
    for axis in range(2):
        out = rows[axis, first:].flat
        low, high = walls[0, axis], walls[1, axis]
        for index in range(points.size // 2):
            coordinate = given[np.uint64(2 * index + axis)]
            coordinate = coordinate if coordinate > low else low
            out[np.uint64(index)] = coordinate if coordinate < high else high


@jit
def _next_run(advanced: np.ndarray, start: int) -> tuple[int, int]:
    """The next consecutive worlds that were stepped. Long runs make loops that vectorise."""
    while start < len(advanced) and not advanced[start]:
        start += 1
    stop = start
    while stop < len(advanced) and advanced[stop]:
        stop += 1
    return start, stop


@jit
def _note_highest(values: np.ndarray, highest: np.ndarray, risen: np.ndarray) -> int:
    """Counts the worlds where a value is higher than ever."""
    now, record = values.flat, highest.flat
    any_higher = False
    for index in range(np.uint64(values.size)):  # one long loop settles the usual case soonest
        any_higher |= now[index] > record[index]
    risen[:] = False
    count = 0
    for world in range(len(values) if any_higher else 0):
        higher = False
        for poi in range(values.shape[1]):
            higher |= values[world, poi] > highest[world, poi]
            highest[world, poi] = max(values[world, poi], highest[world, poi])
        risen[world] = higher
        count += higher
    return count


def _take_back(
    worlds: Worlds, walls: np.ndarray, given: tuple[np.ndarray, ...], risen: np.ndarray
) -> int:
    """Write nothing unless all is valid. Returns `_INVALID`, or as `_note_highest`."""
    rover_positions, poi_positions, poi_values = given
    rovers, pois, advanced = worlds.rovers, worlds.pois, worlds.advanced
    for writing in (False, True):
        first, stop = _next_run(advanced, 0)
        while first < stop:
            run = slice(first, stop)
            if writing:
                _take_points(rover_positions[run], walls, first, rovers)
                _take_points(poi_positions[run], walls, first, pois)
                copy_rows(poi_values, first, pois[VALUE, run])
            elif (
                _n_outside(rover_positions[run], -_FURTHEST, _FURTHEST)
                + _n_outside(poi_positions[run], -_FURTHEST, _FURTHEST)
                + _n_outside(poi_values[run], 0.0, LARGEST)
            ):
                return _INVALID
            first, stop = _next_run(advanced, stop)
    return _note_highest(pois[VALUE], worlds.highest_values, risen)


_HAND_OUT, _TAKE_BACK = Kernel(_hand_out), Kernel(_take_back)
