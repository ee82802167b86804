"""The stage in which rovers hear each other: headings and signals, as a mean by sector."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rover_envs.core.jit import Index, Kernel, jit
from rover_envs.core.memory import aligned_zeros
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH, Lanes
from rover_envs.rovers import noise
from rover_envs.rovers.actions import SIGNAL
from rover_envs.rovers.bearings import compile_bearings
from rover_envs.rovers.blocks import Block, block_at, cyclic, gather, read, write_features
from rover_envs.rovers.motion import frame_of
from rover_envs.rovers.observations import reading_names
from rover_envs.rovers.sectors import add_to_sectors
from rover_envs.rovers.state import ACTIVE, COS, SIN, Worlds, X, Y, sq_length
from rover_envs.rovers.tables import Tables

_UNHEARD = -1.0


class Radio(NamedTuple):
    worlds: Worlds
    commands: np.ndarray
    messages: np.ndarray  # (parts, worlds, rovers): what each sent in its world's latest step
    headings: bool  # whether the first two parts are a heading
    world_frame: bool
    sq_range: np.float32
    loss_probability: np.float32
    first_feature: int
    numbers: np.ndarray  # cyclic
    # One thread's working space.
    noise: noise.Noise
    totals: np.ndarray  # (parts, sectors, lanes)
    counts: np.ndarray  # (sectors, lanes)
    listeners: np.ndarray  # by sender, a bit for each lane that it reaches


def new_radio(tables: Tables, worlds: Worlds, commands: np.ndarray, messages: np.ndarray) -> Radio:
    config = tables.config
    return Radio(
        worlds,
        commands,
        messages,
        headings=config.announce_headings,
        world_frame=config.frame == "world",
        sq_range=np.float32(np.inf if config.comm_range is None else config.comm_range**2),
        loss_probability=np.float32(config.loss_probability),
        first_feature=len(reading_names(tables)),
        numbers=cyclic(range(config.n_rovers)),
        noise=noise.new_noise(0.0),
        totals=aligned_zeros((len(messages), config.n_sectors, WIDTH), np.float32),
        counts=aligned_zeros((config.n_sectors, WIDTH), np.float32),
        listeners=np.zeros(config.n_rovers, np.uint16),
    )


@jit
def _send(radio: Radio, world: int) -> None:
    """Before its first action, a rover's signal is all zeros."""
    messages, rovers = radio.messages, radio.worlds.rovers
    first = 2 * radio.headings
    for rover in range(messages.shape[2] if radio.headings else 0):
        messages[0, world, rover] = rovers[COS, world, rover]
        messages[1, world, rover] = rovers[SIN, world, rover]
    limit = np.float32(radio.worlds.step[world] > 0)
    for part in range(first, len(messages)):
        given, out = radio.commands[SIGNAL + part - first, world], messages[part, world]
        for rover in range(len(out)):
            out[rover] = min(given[rover], limit) if given[rover] > -limit else -limit


@jit
def _clear(array: np.ndarray) -> None:
    for at in range(0, array.size, WIDTH):
        lanes.store(array, at, lanes.splat(0.0))


@jit
def _part(radio: Radio, block: Block, sender: int, part: int) -> Lanes:
    column = radio.messages[np.uint64(part), :, sender]
    return gather((column, column, column), block)[0]


@jit
def _hear_by_sector(radio: Radio, block: Block, sender: int, sector: Lanes) -> None:
    add_to_sectors(radio.counts, sector, lanes.splat(1.0))
    for part in range(len(radio.messages)):
        add_to_sectors(radio.totals[part], sector, _part(radio, block, sender, part))


@jit
def _add_to_quadrants(totals: np.ndarray, inside: tuple[Lanes, ...], value: Lanes) -> None:
    for quadrant in range(4):
        at = quadrant * WIDTH
        lanes.store(totals, at, lanes.multiply_add(inside[quadrant], value, lanes.load(totals, at)))


@jit
def _hear_by_quadrant(radio: Radio, block: Block, sender: int, sector: Lanes) -> None:
    """The same, but it compares once for all parts."""
    one = lanes.splat(1.0)
    inside = (
        lanes.where(sector == 0.0, one, 0.0),
        lanes.where(sector == 1.0, one, 0.0),
        lanes.where(sector == 2.0, one, 0.0),
        lanes.where(sector == 3.0, one, 0.0),
    )
    _add_to_quadrants(radio.counts, inside, one)
    for part in range(len(radio.messages)):
        _add_to_quadrants(radio.totals[part], inside, _part(radio, block, sender, part))


@jit
def _luck(radio: Radio, sender: Index) -> Lanes:
    """Call it for each sender in turn: one draw serves two."""
    if sender % 2:
        return noise.spare_uniform(radio.noise)
    return noise.draw_uniform(radio.noise, noise.FIRST_LOSS_DRAW + sender)


@jit
def _reach(
    radio: Radio, block: Block, x: Lanes, y: Lanes, sender: Index
) -> tuple[Lanes, Lanes, Lanes]:
    """Which of a block at (x, y) a sender reaches, and its offsets. Call it for each in turn."""
    rovers = radio.worlds.rovers
    columns = rovers[X, :, sender], rovers[Y, :, sender], rovers[ACTIVE, :, sender]
    there_x, there_y, active = gather(columns, block)
    dx, dy = there_x - x, there_y - y
    own_number = lanes.load(radio.numbers, block.rover)
    heard = (
        (active > 0.0) & ~(own_number == np.int32(sender)) & (sq_length(dx, dy) < radio.sq_range)
    )
    if radio.loss_probability:
        heard = heard & ~(_luck(radio, np.int64(sender)) < radio.loss_probability)
    return heard, dx, dy


@jit
def _take_means(radio: Radio, block: Block) -> None:
    totals = radio.totals
    cos, sin = frame_of(radio.worlds.rovers, block, radio.world_frame)
    for at in range(0, radio.counts.size, WIDTH):
        if radio.headings:  # as the listener's forward and left
            x, y = lanes.load(totals[0], at), lanes.load(totals[1], at)
            lanes.store(totals[0], at, x * cos + y * sin)
            lanes.store(totals[1], at, y * cos - x * sin)
        count = lanes.maximum(lanes.load(radio.counts, at), 1.0)
        for part in range(len(totals)):
            mean = lanes.load(totals[part], at) / count
            lanes.store(totals[part], at, lanes.minimum(lanes.maximum(mean, -1.0), 1.0))


@cache
def radio_kernel(quadrants: bool, edged: bool) -> Kernel:
    pose_of, _, sector_of = compile_bearings(quadrants, edged)
    hear = _hear_by_quadrant if quadrants else _hear_by_sector

    def communicate(first: int, stop: int, radio: Radio, observations: np.ndarray) -> None:
        worlds, rovers = radio.worlds, radio.worlds.rovers
        n_rovers = observations.shape[1]
        for world in range(first, stop):
            if worlds.advanced[world]:
                _send(radio, world)
        for start in range(first * n_rovers, stop * n_rovers, WIDTH):
            block = block_at(start, stop * n_rovers, n_rovers)
            pose = pose_of(rovers, block, radio.world_frame)
            _clear(radio.totals)
            _clear(radio.counts)
            if radio.loss_probability:
                noise.start_block(radio.noise, worlds, block)
            for sender in range(np.uint64(n_rovers)):
                heard, dx, dy = _reach(radio, block, pose[0], pose[1], sender)
                if lanes.to_bits(heard):
                    sector = sector_of(pose, dx, dy, len(radio.counts))[0]
                    hear(radio, block, sender, lanes.where(heard, sector, _UNHEARD))
            _take_means(radio, block)
            active = read(rovers, ACTIVE, block)
            write_features(radio.totals, block, active, radio.first_feature, observations)

    return Kernel(communicate, f"quadrants={quadrants} edged={edged}")


def _write_heard(first: int, stop: int, radio: Radio, heard: np.ndarray) -> None:
    """(worlds, listener, sender). A loss is the same draw that `radio_kernel` makes."""
    rovers, listeners = radio.worlds.rovers, radio.listeners
    n_rovers = len(listeners)
    for start in range(first * n_rovers, stop * n_rovers, WIDTH):
        block = block_at(start, stop * n_rovers, n_rovers)
        x, y = read(rovers, X, block), read(rovers, Y, block)
        listening = read(rovers, ACTIVE, block) > 0.0
        if radio.loss_probability:
            noise.start_block(radio.noise, radio.worlds, block)
        for sender in range(np.uint64(n_rovers)):
            listeners[sender] = lanes.to_bits(_reach(radio, block, x, y, sender)[0] & listening)
        for lane in range(block.size):
            row, bit = np.uint64((start + lane) * n_rovers), np.uint16(1 << lane)
            for sender in range(np.uint64(n_rovers)):
                heard.flat[row + sender] = np.uint16(listeners[sender] & bit) != 0


WRITE_HEARD = Kernel(_write_heard)
