"""Where an episode starts: drawn at random, or given by the user."""

import math
from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.jit import Kernel, jit
from rover_envs.core.rng import random_index, uniform
from rover_envs.core.validation import bounded_array, known_keys, one_of
from rover_envs.rovers.config import LARGEST, RoverConfig
from rover_envs.rovers.patterns import POI_PATTERNS
from rover_envs.rovers.state import (
    ACTIVE,
    COS,
    LAST_ACTIVE,
    NUMBER,
    SIN,
    VALUE,
    Physics,
    Worlds,
    X,
    Y,
)

Layout = dict[str, np.ndarray]


class Scatter(NamedTuple):
    """The settings that random layouts depend on."""

    start_fraction: float
    lowest_value: float
    highest_value: float
    change_fraction: float
    failure_fraction: float
    first_failure: int
    last_failure: int


def scatter_of(config: RoverConfig, all_new: bool) -> Scatter:
    return Scatter(
        config.start_fraction,
        *config.poi_value_range,
        change_fraction=1.0 if all_new else config.poi_change_fraction,
        failure_fraction=config.failure_fraction,
        first_failure=config.failure_step or 1,
        last_failure=config.failure_step or config.max_cycles,
    )


@jit
def _some_of(stream: np.ndarray, fraction: float, count: int) -> int:
    """`fraction` of `count`, rounded up or down so that it is right on average."""
    return int(fraction * count + uniform(stream))


def _draw(
    selected: np.ndarray,
    streams: np.ndarray,
    worlds: Worlds,
    lasting_pois: np.ndarray,
    physics: Physics,
    scatter: Scatter,
) -> None:
    """Replace some of the POIs that last from episode to episode, and place the rovers anew."""
    size, spread = physics.world_size, scatter.highest_value - scatter.lowest_value
    for world in range(len(selected)):
        if not selected[world]:
            continue
        stream, pois, rovers = streams[world], lasting_pois[world], worlds.rovers[:, world]
        to_change = _some_of(stream, scatter.change_fraction, physics.n_pois)
        for poi in range(physics.n_pois):
            if random_index(stream, physics.n_pois - poi) < to_change:
                to_change -= 1
                pois[X, poi] = size * uniform(stream)
                pois[Y, poi] = size * uniform(stream)
                pois[VALUE, poi] = scatter.lowest_value + spread * uniform(stream)
            for row in (X, Y, VALUE):
                worlds.pois[row, world, poi] = pois[row, poi]

        # Failures are drawn even when there are none, so that they change no layout.
        to_fail = _some_of(stream, scatter.failure_fraction, physics.n_rovers)
        for rover in range(physics.n_rovers):
            for axis in (X, Y):
                offset = scatter.start_fraction * (uniform(stream) - 0.5)
                rovers[axis, rover] = size * (0.5 + offset)
            heading = 2 * math.pi * uniform(stream)
            rovers[COS, rover], rovers[SIN, rover] = math.cos(heading), math.sin(heading)
            fails = random_index(stream, physics.n_rovers - rover) < to_fail
            to_fail -= fails
            delay = random_index(stream, scatter.last_failure - scatter.first_failure + 1)
            rovers[LAST_ACTIVE, rover] = scatter.first_failure + delay - 1 if fails else np.inf
            rovers[ACTIVE, rover], rovers[NUMBER, rover] = 1, rover


DRAW_LAYOUTS = Kernel(_draw)


def edge_of(config: RoverConfig) -> float:
    """The largest coordinate. Positions read back from a world may have been rounded up."""
    return max(config.world_size, float(np.float32(config.world_size)))


def checked_layout(layout: Any, config: RoverConfig) -> Layout:
    """A name or a dict from the user, on top of the config's named layout."""
    n_rovers, n_pois, name = config.n_rovers, config.n_pois, config.poi_layout
    if isinstance(layout, str):
        name, layout = one_of("layout", layout, POI_PATTERNS), {}
    if isinstance(layout, dict) and not layout and name == "random":
        return {}
    size = edge_of(config)
    limits = {
        "rover_positions": ((n_rovers, 2), 0, size),
        "rover_headings": ((n_rovers,), -LARGEST, LARGEST),
        "failure_steps": ((n_rovers,), 1, math.inf),
        "poi_positions": ((n_pois, 2), 0, size),
        "poi_values": ((n_pois,), 0, LARGEST),
    }
    known_keys("layout key", layout, limits)
    given = {key: bounded_array(key, value, *limits[key]) for key, value in layout.items()}
    if name == "random":
        return given
    return {"poi_positions": POI_PATTERNS[name](n_pois) * config.world_size} | given


def apply_layout(layout: Layout, worlds: Worlds, selected: np.ndarray) -> None:
    for key, array in layout.items():
        given = array.astype(np.float64).T
        if key == "rover_positions":
            worlds.rovers[X : Y + 1, selected] = given[:, None]
        elif key == "rover_headings":
            worlds.rovers[COS, selected], worlds.rovers[SIN, selected] = (
                np.cos(given),
                np.sin(given),
            )
        elif key == "failure_steps":
            worlds.rovers[LAST_ACTIVE, selected] = np.ceil(given) - 1
        elif key == "poi_positions":
            worlds.pois[X : Y + 1, selected] = given[:, None]
        else:
            worlds.pois[VALUE, selected] = given
