"""The stage in which a user's function changes the worlds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from rover_envs.core.dynamics import Draws, refuse_result, take_back_variables, written_by
from rover_envs.core.jit import Kernel, jit
from rover_envs.core.validation import boolean_mask, bounded_array, numeric_array
from rover_envs.core.variables import Variables
from rover_envs.rovers.kernels import Arrays
from rover_envs.rovers.link import Link
from rover_envs.rovers.scene import copy_rows, write_points
from rover_envs.rovers.setting_checks import LARGEST
from rover_envs.rovers.state import ACTIVE, VALUE, Worlds, X

_FURTHEST = 1e12  # without walls; a distance squared then stays within float32
_INVALID = -1
_LIMITS = {
    "rover_positions": (-_FURTHEST, _FURTHEST),
    "poi_positions": (-_FURTHEST, _FURTHEST),
    "poi_values": (0, LARGEST),
}
# The arrays that are handed out, in the order of `Link.movable_shapes`, and those taken back.
_DTYPES = [np.dtype(np.float32)] * 4 + [np.dtype(np.bool_)]
_CHANGEABLE = *enumerate(_LIMITS), (4, "rover_active")


@dataclass(slots=True)
class Movables:
    """What a `dynamics` function is given. Each array has a leading axis of worlds.

    It may write into the first three, `rover_active` and the `variables`, or assign them. Walls
    clip the positions, and a world that has ended stays as it is.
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
    rover_active: np.ndarray
    """(rovers,). False stops a rover for good, as if it had failed, before this step's visits."""
    variables: dict[str, np.ndarray]
    """Those of the setting `variables`, by name."""
    random: Draws
    """Each world's own random numbers."""


def apply_dynamics(
    function: Callable[[Movables], object],
    arrays: Arrays,
    link: Link,
    previous: np.ndarray,
    variables: Mapping[str, np.ndarray],
) -> bool:
    """Marks in `risen` the worlds where a POI has a new highest value, and says if any has.

    `previous` has the rovers' rows X and Y from before the move. `variables` are the batch's own.
    """
    worlds = arrays.worlds
    shapes = link.movable_shapes
    given = [*map(np.empty, shapes, _DTYPES)]
    _HAND_OUT.run(link.worlds, previous, tuple(given))
    copies = Variables()
    for name, array in variables.items():
        copies[name] = array.copy()
    random = Draws(arrays.streams, worlds.step)
    positions, places, values, previous_positions, active = given
    world = Movables(
        positions, places, values, previous_positions, worlds.step.copy(), active, copies, random
    )
    result = function(world)
    if result is not None:
        refuse_result(function, result, [*given, *copies.values()])

    if variables or world.variables:
        take_back_variables(function, world.variables, variables, worlds.advanced)
    for index, name in _CHANGEABLE:
        if getattr(world, name) is not given[index] or given[index].shape != shapes[index]:
            given[index] = _converted(function, name, getattr(world, name), shapes[index])
    n_risen = _TAKE_BACK.run(link.worlds, link.walls, tuple(given), arrays.risen)
    if n_risen == _INVALID:
        for name, array in zip(_LIMITS, given, strict=False):
            array[~worlds.advanced] = 0
            bounded_array(written_by(function, name), array, array.shape, *_LIMITS[name])
        raise ValueError(
            f"{written_by(function, 'rover_active')} is True for a rover that is away, or had "
            "stopped or failed, which is for good: change it with &="
        )
    return n_risen > 0


def _converted(function: object, name: str, value: object, shape: tuple[int, ...]) -> np.ndarray:
    """What was assigned to a field, as a kernel takes it."""
    if name == "rover_active":
        return boolean_mask(written_by(function, name), value, shape)
    numbers = numeric_array(written_by(function, name), value, shape)
    with np.errstate(over="ignore"):
        return np.array(numbers, np.float32, order="C")


def _hand_out(worlds: Worlds, previous: np.ndarray, out: tuple[np.ndarray, ...]) -> None:
    rover_positions, poi_positions, poi_values, previous_positions, rover_active = out
    write_points(worlds.rovers, X, 0, rover_positions)
    write_points(previous, X, 0, previous_positions)
    write_points(worlds.pois, X, 0, poi_positions)
    copy_rows(worlds.pois[VALUE], 0, poi_values)
    copy_rows(worlds.rovers[ACTIVE], 0, rover_active)


@jit
def _n_restarted(active: np.ndarray, before: np.ndarray) -> int:
    now, then = active.flat, before.flat
    count = 0
    for index in range(np.uint64(active.size)):
        count += now[index] & (then[index] == 0)
    return count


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
    rover_positions, poi_positions, poi_values, _, rover_active = given
    rovers, pois, advanced = worlds.rovers, worlds.pois, worlds.advanced
    for writing in (False, True):
        first, stop = _next_run(advanced, 0)
        while first < stop:
            run = slice(first, stop)
            if writing:
                _take_points(rover_positions[run], walls, first, rovers)
                _take_points(poi_positions[run], walls, first, pois)
                copy_rows(poi_values, first, pois[VALUE, run])
                copy_rows(rover_active, first, rovers[ACTIVE, run])
            elif (
                _n_outside(rover_positions[run], -_FURTHEST, _FURTHEST)
                + _n_outside(poi_positions[run], -_FURTHEST, _FURTHEST)
                + _n_outside(poi_values[run], 0.0, LARGEST)
                + _n_restarted(rover_active[run], rovers[ACTIVE, run])
            ):
                return _INVALID
            first, stop = _next_run(advanced, stop)
    return _note_highest(pois[VALUE], worlds.highest_values, risen)


_HAND_OUT, _TAKE_BACK = Kernel(_hand_out), Kernel(_take_back)
