"""Where an episode starts: drawn at random, or given by the user."""

import math
from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.jit import Kernel, jit
from rover_envs.core.layouts import Layout, checked_arrays, rows_of
from rover_envs.core.rng import as_uniform, random_index, random_word_at, uniform
from rover_envs.core.validation import one_of
from rover_envs.rovers.consistency import check_inside_walls
from rover_envs.rovers.patterns import POI_PATTERNS
from rover_envs.rovers.shorthands import lasting_layouts, start_box
from rover_envs.rovers.state import (
    ACTIVE,
    COS,
    LAST_ACTIVE,
    SIN,
    START_X,
    VALUE,
    VELOCITY_X,
    VELOCITY_Y,
    Worlds,
    X,
    Y,
)
from rover_envs.rovers.tables import Tables, layout_limits


class RandomLayouts(NamedTuple):
    worlds: Worlds
    lasting_pois: np.ndarray  # (worlds, X Y VALUE, POIs): as drawn, from episode to episode
    poi_low: np.ndarray  # (POIs, X Y VALUE)
    poi_span: np.ndarray
    poi_speed: np.ndarray
    # A rover starts at scale × (centre + span × a number from −½ to ½). Each is (rovers, X Y).
    start_scale: np.ndarray
    start_centre: np.ndarray
    start_span: np.ndarray
    change_fraction: float
    failure_fraction: float
    failure_step: int  # 0 for any


def new_random_layouts(tables: Tables, worlds: Worlds, lasting_pois: np.ndarray) -> RandomLayouts:
    config = tables.config
    regions, values = tables.per_poi("poi_region"), tables.per_poi("poi_value_range")
    low, high = np.c_[regions[:, :2], values[:, 0]], np.c_[regions[:, 2:], values[:, 1]]
    starts = [start_box(config, kind.rover_region) for kind in tables.rovers]
    by_rover = np.array(starts, float)[tables.rover_types]
    scale, centre, span = np.ascontiguousarray(by_rover.swapaxes(0, 1))
    return RandomLayouts(
        worlds,
        lasting_pois,
        np.ascontiguousarray(low),
        np.ascontiguousarray(high - low),
        tables.per_poi("poi_speed"),
        scale,
        centre,
        span,
        change_fraction=config.poi_change_fraction,
        failure_fraction=config.failure_fraction,
        failure_step=config.failure_step or 0,
    )


@jit
def _some_of(stream: np.ndarray, fraction: float, count: int) -> int:
    """`fraction` of `count`, rounded up or down so that it is right on average."""
    return int(fraction * count + uniform(stream))


@jit
def _draw_pois(state: RandomLayouts, world: int, stream: np.ndarray, all_new: bool) -> None:
    """Replace some of the POIs that last from episode to episode."""
    lasting = state.lasting_pois[world]
    pois = state.worlds.pois
    n_pois = len(state.poi_low)
    to_change = _some_of(stream, 1.0 if all_new else state.change_fraction, n_pois)
    for poi in range(n_pois):
        changes = random_index(stream, n_pois - poi) < to_change
        to_change -= changes
        for row in range(VALUE + 1):
            if changes:
                offset = state.poi_span[poi, row] * uniform(stream)
                lasting[row, poi] = state.poi_low[poi, row] + offset
            pois[row, world, poi] = lasting[row, poi]
        speed = state.poi_speed[poi]
        cos = sin = 0.0
        if speed:  # the direction takes nothing from the stream, so a speed changes no layout
            turns = as_uniform(random_word_at(~state.worlds.noise_key[world], np.uint64(poi)))
            cos, sin = math.cos(2 * math.pi * turns), math.sin(2 * math.pi * turns)
        pois[VELOCITY_X, world, poi], pois[VELOCITY_Y, world, poi] = speed * cos, speed * sin


@jit
def _draw_rovers(state: RandomLayouts, world: int, stream: np.ndarray, max_cycles: int) -> None:
    """Failures are drawn even when there are none, so that they change no layout."""
    rovers = state.worlds.rovers
    n_rovers = len(state.start_scale)
    to_fail = _some_of(stream, state.failure_fraction, n_rovers)
    for rover in range(n_rovers):
        for axis in range(2):
            offset = state.start_span[rover, axis] * (uniform(stream) - 0.5)
            start = state.start_scale[rover, axis] * (state.start_centre[rover, axis] + offset)
            rovers[axis, world, rover] = rovers[START_X + axis, world, rover] = start
        heading = 2 * math.pi * uniform(stream)
        rovers[COS, world, rover], rovers[SIN, world, rover] = math.cos(heading), math.sin(heading)
        fails = random_index(stream, n_rovers - rover) < to_fail
        to_fail -= fails
        at_random = random_index(stream, max_cycles)
        last_active = state.failure_step - 1 if state.failure_step else at_random
        rovers[LAST_ACTIVE, world, rover] = last_active if fails else np.inf
        rovers[ACTIVE, world, rover] = 1


def _start_episodes(
    state: RandomLayouts, selected: np.ndarray, streams: np.ndarray, all_new: bool, max_cycles: int
) -> None:
    worlds = state.worlds
    for world in range(len(selected)):
        worlds.advanced[world] = selected[world]
        if selected[world]:
            stream = streams[world]
            worlds.step[world] = 0
            worlds.last_step[world] = worlds.end_step[world] = max_cycles
            worlds.noise_key[world] = random_word_at(stream[0], stream[1])
            _draw_pois(state, world, stream, all_new)
            _draw_rovers(state, world, stream, max_cycles)


START_EPISODES = Kernel(_start_episodes)


def checked_layout(layout: Any, tables: Tables, n_worlds: int) -> Layout:
    """The name of a pattern of POIs, or a dict from the user."""
    if isinstance(layout, str):
        pattern = POI_PATTERNS[one_of("layout", layout, POI_PATTERNS)](tables.config.n_pois)
        low, high = np.hsplit(tables.per_poi("poi_region"), 2)
        return {"poi_positions": (low + pattern * (high - low))[None]}
    checked = checked_arrays(layout, layout_limits(tables.config), n_worlds)
    check_inside_walls(tables, checked)
    return checked


def lasting_layout(tables: Tables, n_worlds: int) -> Layout:
    """What the settings fix in every episode."""
    layouts = lasting_layouts(tables.config)
    named, given = (checked_layout(each, tables, n_worlds) for each in layouts)
    return named | given


def apply_layout(layout: Layout, worlds: Worlds, selected: Any) -> None:
    """`selected` is any index of worlds that keeps their axis."""
    rovers, pois = worlds.rovers, worlds.pois
    for key, array in layout.items():
        given = rows_of(array, selected)
        if given.ndim == 3:
            given = given.transpose(2, 0, 1)
        match key:
            case "rover_positions":
                rovers[X : Y + 1, selected] = rovers[START_X:, selected] = given
            case "rover_headings":
                rovers[COS, selected], rovers[SIN, selected] = np.cos(given), np.sin(given)
            case "failure_steps":
                rovers[LAST_ACTIVE, selected] = np.ceil(given) - 1
            case "poi_positions":
                pois[X : Y + 1, selected] = given
            case "poi_values":
                pois[VALUE, selected] = given
            case "poi_velocities":
                pois[VELOCITY_X:, selected] = given
