"""The stage that senses: from each channel's sectors to the readings in an observation."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from rover_envs.core.jit import Kernel, jit
from rover_envs.core.memory import aligned_zeros
from rover_envs.core.simd import lanes
from rover_envs.core.simd.elementary import log10
from rover_envs.core.simd.lanes import WIDTH
from rover_envs.rovers import noise
from rover_envs.rovers.blocks import Block, block_at, cyclic, read, write_features
from rover_envs.rovers.observations import Channel, channels_of
from rover_envs.rovers.sectors import HIDDEN, SectorKind, Sensors, compile_channel_reader
from rover_envs.rovers.state import ACTIVE, VALUE, Worlds
from rover_envs.rovers.tables import Tables

SHOWN, FLAGGED = range(2)
_LARGEST_GAIN_EXPONENT = 25.0  # so that a gain times a reading stays within float32


class SensorKind(NamedTuple):
    sectors: SectorKind
    takes_mean: bool
    selective: bool  # some rovers cannot sense some types
    noisy: bool
    logarithmic: bool


def sensor_kind(tables: Tables) -> SensorKind:
    config = tables.config
    sectors = SectorKind(
        quadrants=config.n_sectors == 4,
        edged=config.sectors == "edged",
        weighted=config.angular_weighting,
        limited=any(kind.sensor_range for kind in tables.rovers),
        falloff=config.sensor_falloff,
        takes_largest=config.sensor_reduce == "max",
        counts_things=config.sensor_reduce == "mean" or config.empty_reading != 0,
    )
    selective = not _senses(tables, channels_of(tables)).all()
    takes_mean, noisy = config.sensor_reduce == "mean", config.sensor_noise > 0
    return SensorKind(sectors, takes_mean, selective, noisy, config.log_readings)


def new_sensors(tables: Tables, worlds: Worlds, shown_values: np.ndarray) -> Sensors:
    config = tables.config
    channels = channels_of(tables)
    side = max(tables.size)
    scale = config.sensor_scale or side / 10
    gain = {
        "inverse_square": side**2,
        "inverse": side,
        "exponential": math.exp(min(side / scale, _LARGEST_GAIN_EXPONENT)),
        "none": 1,
    }[config.sensor_falloff]
    _, of_rovers, flagged, first, stop = map(np.array, zip(*channels, strict=True))
    sq_ranges = np.array([(kind.sensor_range or np.inf) ** 2 for kind in tables.rovers])
    return Sensors(
        worlds,
        poi_values=shown_values if len(shown_values) else worlds.pois[VALUE : VALUE + 1],
        world_frame=config.frame == "world",
        floor=np.float32(config.sensor_floor or config.min_sq_distance),
        decay=np.float32(1 / scale),
        empty_reading=np.float32(config.empty_reading),
        of_rovers=of_rovers,
        flagged=flagged.astype(np.uint64),
        first=first.astype(np.uint64),
        stop=stop.astype(np.uint64),
        gain=np.where(of_rovers, gain, gain / tables.highest_value).astype(np.float32),
        numbers=cyclic(range(config.n_rovers)),
        sq_range=cyclic(sq_ranges[tables.rover_types]),
        senses=cyclic(_senses(tables, channels)[:, tables.rover_types]),
        noise=noise.new_noise(config.sensor_noise),
        readings=aligned_zeros((len(channels), config.n_sectors, WIDTH), np.float32),
        counts=aligned_zeros((config.n_sectors, WIDTH), np.float32),
    )


def _senses(tables: Tables, channels: list[Channel]) -> np.ndarray:
    return np.array(
        [[each.type_name in kind.senses for kind in tables.rovers] for each in channels]
    )


@cache
def sensor_kernel(kind: SensorKind) -> Kernel:
    _, takes_mean, selective, noisy, logarithmic = kind
    pose_of, read_channel = compile_channel_reader(kind.sectors)
    counts_things = kind.sectors.counts_things
    needs_finishing = counts_things or selective or noisy or logarithmic

    @jit
    def finish(sensors: Sensors, block: Block, channel: int, totals: np.ndarray) -> None:
        for sector in range(len(totals)):
            reading, count = lanes.load(totals, sector * WIDTH), lanes.splat(1.0)
            if counts_things:
                count = lanes.load(sensors.counts, sector * WIDTH)
            if takes_mean:
                reading = reading / lanes.maximum(count, 1.0)
            if noisy:
                number = noise.FIRST_SENSOR_DRAW + channel * len(totals) + sector
                reading = reading * lanes.maximum(1.0 + noise.draw(sensors.noise, number), 0.0)
            if logarithmic:
                reading = log10(reading * sensors.gain[channel] + 1.0)
            if selective:
                count = count * lanes.load(sensors.senses[channel], block.rover)
            reading = lanes.where(count > 0.0, reading, sensors.empty_reading)
            lanes.store(totals, sector * WIDTH, reading)

    def sense(first: int, stop: int, sensors: Sensors, observations: np.ndarray) -> None:
        worlds = sensors.worlds
        n_rovers = observations.shape[1]
        for start in range(first * n_rovers, stop * n_rovers, WIDTH):
            block = block_at(start, stop * n_rovers, n_rovers)
            pose = pose_of(worlds.rovers, block, sensors.world_frame)
            if noisy:
                noise.start_block(sensors.noise, worlds, block)
            for channel in range(len(sensors.readings)):
                things, values = worlds.pois, sensors.poi_values[sensors.flagged[channel]]
                if sensors.of_rovers[channel]:
                    things, values = worlds.rovers, worlds.rovers[ACTIVE]
                totals = sensors.readings[channel]
                read_channel(sensors, block, pose, channel, things, values, totals)
                if needs_finishing:
                    finish(sensors, block, channel, totals)
            active = read(worlds.rovers, ACTIVE, block)
            write_features(sensors.readings, block, active, 0, observations)

    return Kernel(sense, str(kind))


class Visibility(NamedTuple):
    """For POIs that close, vanish or are flagged."""

    worlds: Worlds
    observed: np.ndarray  # (worlds, POIs)
    shown_values: np.ndarray  # as `Sensors.poi_values`
    first_open: np.ndarray
    last_open: np.ndarray
    stays: np.ndarray
    hidden: np.float32


def n_shown_rows(tables: Tables) -> int:
    always = all(kind.is_always_open and kind.when_observed == "stay" for kind in tables.pois)
    return 0 if always else FLAGGED + 1


def new_visibility(
    tables: Tables, worlds: Worlds, observed: np.ndarray, shown_values: np.ndarray
) -> Visibility | None:
    if not len(shown_values):
        return None
    first_open, last_open = tables.per_poi("open_steps").T.astype(np.int32, order="C")
    hidden = np.float32(HIDDEN if sensor_kind(tables).sectors.counts_things else 0)
    stays = tables.per_poi("when_observed") == "stay"
    return Visibility(worlds, observed, shown_values, first_open, last_open, stays, hidden)


def _show_pois(first: int, stop: int, state: Visibility) -> None:
    for world in range(np.uint64(first), np.uint64(stop)):
        step, values = state.worlds.step[world], state.worlds.pois[VALUE, world]
        shown, flagged = state.shown_values[SHOWN, world], state.shown_values[FLAGGED, world]
        for poi in range(len(values)):
            is_open = (state.first_open[poi] <= step) & (step <= state.last_open[poi])
            value = values[poi] if is_open else state.hidden
            moved_on = state.observed[world, poi] & (not state.stays[poi])
            shown[poi] = state.hidden if moved_on else value
            flagged[poi] = value if moved_on else state.hidden


SHOW_POIS = Kernel(_show_pois)
