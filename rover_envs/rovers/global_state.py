"""The global state that a centralised critic sees."""

from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from rover_envs.core.jit import Kernel
from rover_envs.rovers.scene import SceneSource
from rover_envs.rovers.scoring.rewards import share_of
from rover_envs.rovers.state import ACTIVE, COS, SIN, VALUE, VELOCITY_X, VELOCITY_Y, X, Y
from rover_envs.rovers.tables import Tables

_PER_ROVER, _PER_POI, _MORE_PER_POI = 6, 4, 3


class StateScales(NamedTuple):
    width: np.float32
    height: np.float32
    highest_value: np.float32
    speed: np.float32
    rover_types: np.ndarray  # from 0 to 1
    n_detailed: int  # all POIs or none: whether each is observed, and its velocity


def state_scales(tables: Tables) -> StateScales:
    config, kinds = tables.config, tables.pois
    detailed = (
        config.end_when_done
        or "poi_velocities" in (config.layout or ())
        or any(
            k.poi_speed or k.after or k.when_observed != "stay" or k.scoring == "first"
            for k in kinds
        )
    )
    speed = max(kind.max_speed for kind in tables.rovers)
    return StateScales(
        width=np.float32(tables.size[0]),
        height=np.float32(tables.size[1]),
        highest_value=np.float32(tables.highest_value),
        speed=np.float32(speed),
        rover_types=(tables.rover_types / max(len(tables.rovers) - 1, 1)).astype(np.float32),
        n_detailed=config.n_pois * detailed,
    )


def state_space(tables: Tables) -> spaces.Box:
    config = tables.config
    any_number = (-np.inf, np.inf)
    unit, signed = (0, 1), (-1, 1)
    place = unit if config.walls else any_number
    paid = (0, np.inf) if all(kind.team_rule.is_built_in for kind in tables.pois) else any_number
    bounds = [place, place, signed, signed, unit, unit] * config.n_rovers
    bounds += [place, place, (0, np.inf), paid] * config.n_pois
    bounds += [unit, any_number, any_number] * state_scales(tables).n_detailed + [unit]
    return spaces.Box(*np.array(bounds, np.float32).T.copy())


def _write_state(source: SceneSource, scales: StateScales, state: np.ndarray) -> None:
    """Six numbers per rover, four per POI, three more per POI if need be, and the time."""
    worlds, rovers, pois = source.worlds, source.worlds.rovers, source.worlds.pois
    one = np.float32(1)
    for world in range(len(state)):
        out = state[world]
        for rover in range(rovers.shape[2]):
            at = _PER_ROVER * rover
            out[at] = rovers[X, world, rover] / scales.width
            out[at + 1] = rovers[Y, world, rover] / scales.height
            out[at + 2] = min(max(rovers[COS, world, rover], -one), one)
            out[at + 3] = min(max(rovers[SIN, world, rover], -one), one)
            out[at + 4], out[at + 5] = scales.rover_types[rover], rovers[ACTIVE, world, rover]
        out = out[_PER_ROVER * rovers.shape[2] :]
        for poi in range(pois.shape[2]):
            at = _PER_POI * poi
            out[at] = pois[X, world, poi] / scales.width
            out[at + 1] = pois[Y, world, poi] / scales.height
            out[at + 2] = pois[VALUE, world, poi] / scales.highest_value
            out[at + 3] = share_of(source.poi_paid[world, poi], worlds.poi_available[world, poi])
        out = out[_PER_POI * pois.shape[2] :]
        for poi in range(scales.n_detailed):
            at = _MORE_PER_POI * poi
            out[at] = source.poi_observed[world, poi]
            out[at + 1] = pois[VELOCITY_X, world, poi] / scales.speed
            out[at + 2] = pois[VELOCITY_Y, world, poi] / scales.speed
        out[_MORE_PER_POI * scales.n_detailed] = worlds.step[world] / worlds.last_step[world]


WRITE_STATE = Kernel(_write_state)
