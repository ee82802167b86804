"""The layout of an observation: readings and messages by sector, memory, and last the extras."""

from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from rover_envs.core.jit import Kernel
from rover_envs.rovers.settings import RoverSettings
from rover_envs.rovers.state import Worlds
from rover_envs.rovers.tables import Tables

_MOVE = "move_forward", "move_left"
_QUADRANTS = {
    "centred": ("front", "left", "back", "right"),
    "edged": ("front_left", "back_left", "back_right", "front_right"),
}


class Channel(NamedTuple):
    """The POIs or rovers of one type."""

    type_name: str
    of_rovers: bool
    flagged: bool  # those that have been fully observed
    first: int
    stop: int


def channels_of(tables: Tables) -> list[Channel]:
    channels = []
    for of_rovers, types in ((False, tables.pois), (True, tables.rovers)):
        first = 0
        for kind in types:
            for flagged in range(1 + (getattr(kind, "when_observed", "") == "flag")):
                channels.append(
                    Channel(kind.name, of_rovers, bool(flagged), first, first + kind.count)
                )
            first += kind.count
    return channels


def message_parts(config: RoverSettings) -> list[str]:
    headings = ["heading_forward", "heading_left"] * config.announce_headings
    return headings + [f"signal_{number}" for number in range(config.signal_size)]


def _by_sector(channels: list[str], config: RoverSettings) -> list[str]:
    sectors = _QUADRANTS[config.sectors] if config.n_sectors == 4 else range(config.n_sectors)
    return [f"{channel}_{sector}" for channel in channels for sector in sectors]


def channel_names(tables: Tables) -> list[str]:
    return [each.type_name + "_flagged" * each.flagged for each in channels_of(tables)]


def reading_names(tables: Tables) -> list[str]:
    return _by_sector(channel_names(tables), tables.config)


def present_names(tables: Tables) -> list[str]:
    return reading_names(tables) + _by_sector(message_parts(tables.config), tables.config)


def observation_names(tables: Tables) -> tuple[str, ...]:
    present, ages = present_names(tables), range(1, tables.config.memory_steps + 1)
    earlier = [f"{name}_{age}_ago" for age in ages for name in (*_MOVE, *present)]
    return (*present, *earlier, *extra_names(tables))


def extra_names(tables: Tables) -> list[str]:
    others = [f"is_{kind.name}" for kind in tables.rovers[1:]]
    return ["time_left"] * tables.config.observe_time + others * tables.config.observe_type


def observation_length(tables: Tables) -> int:
    """Without naming each entry, so that a batch that is too large is refused at once."""
    config = tables.config
    n_present = (len(channels_of(tables)) + len(message_parts(config))) * config.n_sectors
    return n_present + (len(_MOVE) + n_present) * config.memory_steps + len(extra_names(tables))


def observation_space(tables: Tables) -> spaces.Box:
    config, signed = tables.config, (-1, 1)
    present = [
        ((min(config.empty_reading, 0), np.inf), len(channels_of(tables)) * config.n_sectors),
        (signed, len(message_parts(config)) * config.n_sectors),
    ]
    earlier = [(signed, len(_MOVE)), *present] * config.memory_steps
    bounds, counts = zip(*present, *earlier, ((0, 1), len(extra_names(tables))), strict=True)
    return spaces.Box(*np.array(bounds, np.float32).T.repeat(counts, 1))


class Extras(NamedTuple):
    worlds: Worlds
    constants: np.ndarray  # (rovers, extras)
    first: int  # where they stand in an observation
    time_left: int  # where that stands among them, or −1


def new_extras(tables: Tables, worlds: Worlds) -> Extras | None:
    if not (names := extra_names(tables)):
        return None
    own_names = np.array([f"is_{kind.name}" for kind in tables.rovers])[tables.rover_types]
    constants = (own_names[:, None] == names).astype(np.float32)
    time_left = names.index("time_left") if "time_left" in names else -1
    return Extras(worlds, constants, observation_length(tables) - len(names), time_left)


def _write_extras(first: int, stop: int, extras: Extras, observations: np.ndarray) -> None:
    worlds, (n_rovers, n_extras) = extras.worlds, extras.constants.shape
    for world in range(np.uint64(first), np.uint64(stop)):
        time_left = np.float32(1 - worlds.step[world] / worlds.last_step[world])
        for extra in range(n_extras):
            at, is_time = np.uint64(extras.first + extra), extra == extras.time_left
            for rover in range(n_rovers):
                observations[world, rover, at] = (
                    time_left if is_time else extras.constants[rover, extra]
                )


WRITE_EXTRAS = Kernel(_write_extras)
