"""The whole state of a batch, and the compiled loop that steps it."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.batch import Outputs
from rover_envs.core.jit import Kernel, jit
from rover_envs.core.memory import Zeros
from rover_envs.core.simd.lanes import WIDTH
from rover_envs.rovers.blocks import stretch_at
from rover_envs.rovers.config import RoverConfig
from rover_envs.rovers.motion import move
from rover_envs.rovers.observations import Extras, extras_of, write_extras, write_readings
from rover_envs.rovers.scoring.rewards import Payroll, new_payroll, pay, share_of
from rover_envs.rovers.scoring.scorers import Scoring
from rover_envs.rovers.scoring.state import Scorebook, new_scorebook
from rover_envs.rovers.scoring.visits import find_visitors
from rover_envs.rovers.sensors import SensorKind, Sensors, compile_sensor, sensors_of
from rover_envs.rovers.state import Physics, Worlds, new_worlds, physics_of


class Simulation(NamedTuple):
    physics: Physics
    sensors: Sensors
    extras: Extras
    worlds: Worlds
    book: Scorebook
    payroll: Payroll
    commands: np.ndarray  # (FORWARD LEFT, worlds, rovers)
    busy: np.ndarray  # working space: the worlds to score in this step
    readings: np.ndarray  # working space, a row per thread


def new_simulation(zeros: Zeros, n_worlds: int, config: RoverConfig) -> Simulation:
    physics, (_, sensors) = physics_of(config), sensors_of(config)
    return Simulation(
        physics=physics,
        sensors=sensors,
        extras=extras_of(config),
        worlds=new_worlds(zeros, n_worlds, physics),
        book=new_scorebook(zeros, n_worlds, config, physics, config.reward_mode == "dpp"),
        payroll=new_payroll(zeros, n_worlds, config),
        commands=zeros((2, n_worlds, config.n_rovers), np.float32),
        busy=zeros((n_worlds,), np.uint64),
        readings=zeros((n_worlds, sensors.n_groups, sensors.n_sectors, WIDTH), np.float32),
    )


def episode_memory(sim: Simulation) -> tuple[np.ndarray, ...]:
    """All that a reset sets to zero."""
    book = sim.book
    return *book.tally, book.visits.visitors, book.passes, sim.payroll.paid, sim.worlds.step


@jit
def _zero(array: np.ndarray) -> None:
    for index in range(array.size):
        array.flat[index] = 0


@jit
def _tick(sim: Simulation, numbers: Any, monotone: bool, busy: np.ndarray) -> int:
    """Count a step in each running world; list and count those that may have something to pay.

    Under a monotone rule, no objective changes in a step without a visit.
    """
    worlds, count = sim.worlds, 0
    for world in numbers:
        if worlds.step[world] < worlds.last_step[world]:
            worlds.step[world] += 1
            visited = find_visitors(worlds, world, sim.book.sq_radii, sim.book.visits)
            busy[np.uint64(count)] = world
            count += visited | (worlds.step[world] == worlds.last_step[world]) | (not monotone)
    return count


@jit
def _report(sim: Simulation, numbers: Any, out: Outputs) -> int:
    """Fill in the endings, info and extras of a range of worlds; count those that still run."""
    observations, _, terminated, _, score, share, n_observed = out
    tally, steps, last_steps = sim.book.tally, sim.worlds.step, sim.worlds.last_step
    n_running = 0
    for world in numbers:
        score[world], n_observed[world] = tally.system[world], tally.n_observed[world]
        share[world] = share_of(tally.system[world], sim.payroll.available[world])
        if steps[world] == last_steps[world]:
            for rover in range(sim.physics.n_rovers):
                terminated[world, rover] = True
        else:
            n_running += 1
        if sim.extras.time_left or sim.extras.own_type:
            time_left = 1 - steps[world] / last_steps[world]
            write_extras(sim.physics, sim.extras, time_left, observations[world])
    return n_running


@cache
def step_kernel(scoring: Scoring, sensor: SensorKind) -> Kernel:
    """The kernel for one rule and kind of sensor. Without `advance` it only reports."""
    score_step, sense = scoring.scorer(), compile_sensor(sensor)
    monotone = scoring.rule.monotone

    def step(first: int, stop: int, sim: Simulation, advance: bool, out: Outputs) -> int:
        observations, rewards, terminated, truncated = out[:4]
        physics, worlds, readings = sim.physics, sim.worlds, sim.readings[first]
        first_rover, stop_rover = first * physics.n_rovers, stop * physics.n_rovers
        for start in range(first_rover, stop_rover if advance else 0, WIDTH):
            move(worlds, stretch_at(start, stop_rover, physics.n_rovers), sim.commands, physics)

        for start in range(first_rover, stop_rover, WIDTH):
            stretch = stretch_at(start, stop_rover, physics.n_rovers)
            sense(worlds, stretch, physics, sim.sensors, readings)
            write_readings(readings, worlds.rovers, stretch, sim.extras, observations)

        _zero(rewards[first:stop])
        _zero(terminated[first:stop])
        _zero(truncated[first:stop])
        numbers = range(np.uint64(first), np.uint64(stop))  # unsigned indices cost less
        busy = sim.busy[first:stop]
        n_busy = _tick(sim, numbers, monotone, busy) if advance else 0
        for world in busy[:n_busy]:
            score_step(world, first, worlds, physics, sim.book)
            if sim.payroll.every_step or worlds.step[world] == worlds.last_step[world]:
                pay(sim.book.tally, sim.payroll, world, rewards[world])
        return _report(sim, numbers, out)

    return scoring.kernel(step, str(sensor))
