"""The extra `entities`: a row for each rover and POI that a rover's sensors pick up."""

from typing import NamedTuple

import numpy as np

from rover_envs.core.extras import ROW_LENGTH, STRENGTH
from rover_envs.core.jit import Index, Kernel, jit
from rover_envs.core.memory import aligned_zeros
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH
from rover_envs.rovers.observations import channels_of
from rover_envs.rovers.sensors import FLAGGED, SHOWN
from rover_envs.rovers.state import ACTIVE, COS, SIN, VALUE, Worlds, X, Y, sq_length
from rover_envs.rovers.tables import Tables

_KIND = STRENGTH + 1


class Entities(NamedTuple):
    """An entity is a rover or a POI. The rovers come first, and rows of them are padded."""

    worlds: Worlds
    poi_values: np.ndarray  # as `Sensors.poi_values`
    world_frame: bool
    per_length: np.float32
    per_value: np.float32
    rover_types: np.ndarray
    sq_ranges: np.ndarray  # (rover types, entities); 0 for one that the type cannot sense
    numbers: np.ndarray
    kinds: np.ndarray  # each one's channel, until it is flagged
    may_flag: np.ndarray  # by POI
    columns: np.ndarray  # one thread's working space: (X Y STRENGTH _KIND, entities)


def new_entities(tables: Tables, worlds: Worlds, shown_values: np.ndarray) -> Entities:
    config = tables.config
    n_padded = lanes.padded(config.n_rovers + config.n_pois)
    kinds = np.zeros(n_padded, np.float32)
    sq_ranges = np.zeros((len(tables.rovers), n_padded), np.float32)
    for number, channel in enumerate(channels_of(tables)):
        before = 0 if channel.of_rovers else config.n_rovers
        members = slice(before + channel.first, before + channel.stop)
        kinds[members] = number - channel.flagged
        for row, kind in zip(sq_ranges, tables.rovers, strict=True):
            if channel.type_name in kind.senses:
                row[members] = (kind.sensor_range or np.inf) ** 2
    return Entities(
        worlds,
        poi_values=shown_values if len(shown_values) else worlds.pois[VALUE : VALUE + 1],
        world_frame=config.frame == "world",
        per_length=np.float32(1 / max(tables.size)),
        per_value=np.float32(1 / tables.highest_value),
        rover_types=tables.rover_types,
        sq_ranges=sq_ranges,
        numbers=np.arange(n_padded, dtype=np.float32),
        kinds=kinds,
        may_flag=tables.per_poi("when_observed") == "flag",
        columns=aligned_zeros((ROW_LENGTH, n_padded), np.float32),
    )


@jit
def _line_up(state: Entities, world: Index) -> None:
    """Fill `columns` for one world. What no sensor picks up has a strength of 0 or less."""
    rovers, pois, columns = state.worlds.rovers, state.worlds.pois, state.columns
    n_rovers = rovers.shape[2]
    for rover in range(n_rovers):
        columns[X, rover] = rovers[X, world, rover]
        columns[Y, rover] = rovers[Y, world, rover]
        columns[STRENGTH, rover] = rovers[ACTIVE, world, rover]
        columns[_KIND, rover] = state.kinds[rover]
    for poi in range(pois.shape[2]):
        entity = np.uint64(n_rovers + poi)
        flagged = state.may_flag[poi] and state.poi_values[FLAGGED, world, poi] > 0
        value = state.poi_values[np.uint64(FLAGGED if flagged else SHOWN), world, poi]
        columns[X, entity] = pois[X, world, poi]
        columns[Y, entity] = pois[Y, world, poi]
        columns[STRENGTH, entity] = value * state.per_value
        columns[_KIND, entity] = state.kinds[entity] + flagged


@jit
def _write_rows(state: Entities, world: Index, rover: int, first: int, out: np.ndarray) -> None:
    """From row `first` of a world's `out`. Whole lanes run on into the next rover's rows."""
    rovers, columns = state.worlds.rovers, state.columns
    x, y = rovers[X, world, rover], rovers[Y, world, rover]
    cos = np.float32(1) if state.world_frame else rovers[COS, world, rover]
    sin = np.float32(0) if state.world_frame else rovers[SIN, world, rover]
    sq_ranges = state.sq_ranges[np.uint64(state.rover_types[rover])]
    for start in range(0, columns.shape[1], WIDTH):
        dx = lanes.load(columns[X], start) - x
        dy = lanes.load(columns[Y], start) - y
        strength = lanes.load(columns[STRENGTH], start) * rovers[ACTIVE, world, rover]
        sensed = (
            (strength > 0.0)
            & (sq_length(dx, dy) < lanes.load(sq_ranges, start))
            & ~(lanes.load(state.numbers, start) == np.int32(rover))
        )
        row = (
            lanes.where(sensed, (dx * cos + dy * sin) * state.per_length, 0.0),
            lanes.where(sensed, (dy * cos - dx * sin) * state.per_length, 0.0),
            lanes.where(sensed, strength, 0.0),
            lanes.where(sensed, lanes.load(columns[_KIND], start), 0.0),
        )
        at = (first + start) * ROW_LENGTH
        room = (out.size - at) // ROW_LENGTH
        if room >= WIDTH:  # a fixed count compiles to whole vectors
            lanes.store_rows(out, at, WIDTH, ROW_LENGTH, row)
        else:
            lanes.store_rows(out, at, room, ROW_LENGTH, row)


def _write_entities(
    first: int, stop: int, state: Entities, entities: np.ndarray, mask: np.ndarray
) -> None:
    _, n_rovers, n_entities = mask.shape
    for world in range(np.uint64(first), np.uint64(stop)):
        _line_up(state, world)
        for rover in range(n_rovers):
            _write_rows(state, world, rover, rover * n_entities, entities[world])
        numbers, shown = entities[world].flat, mask[world].flat
        for row in range(n_rovers * n_entities):
            shown[np.uint64(row)] = numbers[np.uint64(row * ROW_LENGTH + STRENGTH)] > 0


WRITE_ENTITIES = Kernel(_write_entities)
