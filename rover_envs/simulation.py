"""The whole state of a batch, and the compiled loop that steps it."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rover_envs.config import REWARD_MODES, RoverConfig
from rover_envs.core.jit import Kernel, jit
from rover_envs.core.lanes import padded
from rover_envs.core.memory import Zeros
from rover_envs.motion import move
from rover_envs.objectives import SYSTEM, Tally, objective
from rover_envs.observations import Extras, extras_of, write_observations
from rover_envs.scorebook import Scorebook, new_scorebook
from rover_envs.scoring import Scoring
from rover_envs.sensors import SensorKind, Sensors, compile_sensor, sensors_of
from rover_envs.world import Physics, Worlds, new_worlds, physics_of


class Payroll(NamedTuple):
    mode: int
    every_step: bool
    scaled: bool
    available: np.ndarray
    paid: np.ndarray  # (worlds, rovers): so far in this episode, unscaled


class Simulation(NamedTuple):
    physics: Physics
    sensors: Sensors
    extras: Extras
    worlds: Worlds
    book: Scorebook
    payroll: Payroll
    commands: np.ndarray  # (worlds, FORWARD LEFT, rovers)
    readings: np.ndarray  # working space, a row per thread


def new_simulation(zeros: Zeros, n_worlds: int, config: RoverConfig) -> Simulation:
    physics, (_, sensors), n_lanes = physics_of(config), sensors_of(config), padded(config.n_rovers)
    mode = config.reward_mode
    return Simulation(
        physics=physics,
        sensors=sensors,
        extras=extras_of(config),
        worlds=new_worlds(zeros, n_worlds, physics),
        book=new_scorebook(zeros, n_worlds, config, physics, with_copies=mode == "dpp"),
        payroll=Payroll(
            mode=SYSTEM if callable(mode) else REWARD_MODES.index(mode),
            every_step=config.reward_timing == "step",
            scaled=config.scale_rewards,
            available=zeros((n_worlds,), np.float64),
            paid=zeros((n_worlds, config.n_rovers), np.float64),
        ),
        commands=zeros((n_worlds, 2, n_lanes), np.float32),
        readings=zeros((n_worlds, sensors.n_groups, sensors.n_sectors, n_lanes), np.float32),
    )


@jit
def share_of(amount: float, available: float) -> float:
    return amount / available if available > 0 else 0.0


@jit
def reward_unit(payroll: Payroll, world: int) -> float:
    return share_of(1.0, payroll.available[world]) if payroll.scaled else 1.0


@jit
def _pay(tally: Tally, payroll: Payroll, world: int, due: bool, rewards: np.ndarray) -> None:
    paid, unit = payroll.paid[world], reward_unit(payroll, world)
    for rover in range(len(rewards)):
        earned = objective(tally, payroll.mode, world, rover) if due else paid[rover]
        rewards[rover] = (earned - paid[rover]) * unit
        paid[rover] = earned


def episode_memory(sim: Simulation) -> tuple[np.ndarray, ...]:
    """All that a reset sets to zero, as views of (worlds, bytes)."""
    book = sim.book
    arrays = (*book.tally, book.visits.visitors, book.passes, sim.payroll.paid, sim.worlds.step)
    return tuple(each.reshape(len(each), each[0].size).view(np.uint8) for each in arrays)


def _restart(
    selected: np.ndarray, memory: tuple[np.ndarray, ...], last_steps: np.ndarray, last_step: int
) -> None:
    for world in range(len(selected)):
        if selected[world]:
            last_steps[world] = last_step
            for array in memory:
                for index in range(array.shape[1]):
                    array[world, index] = 0


RESTART = Kernel(_restart)


@cache
def step_kernel(scoring: Scoring, sensor: SensorKind) -> Kernel:
    """The kernel for one rule and kind of sensor. Without `advance` it only reports."""
    score_step, sense = scoring.scorer(), compile_sensor(sensor)

    def step(
        first: int, stop: int, sim: Simulation, advance: bool, out: tuple[np.ndarray, ...]
    ) -> int:
        observations, rewards, terminated, truncated, score, share, n_observed = out
        physics, worlds, tally, payroll = sim.physics, sim.worlds, sim.book.tally, sim.payroll
        n_running = 0
        for world in range(first, stop):
            rovers, last_step = worlds.rovers[world], worlds.last_step[world]
            if advance and worlds.step[world] < last_step:
                worlds.step[world] += 1
                move(rovers, sim.commands[world], physics, worlds.step[world])
                score_step(world, first, worlds, physics, sim.book)

            readings, time_left = sim.readings[first], 1 - worlds.step[world] / last_step
            sense(rovers, worlds.pois[world], physics, sim.sensors, readings)
            write_observations(
                readings, rovers, physics, sim.extras, time_left, observations[world]
            )

            ended = worlds.step[world] == last_step
            _pay(tally, payroll, world, ended or payroll.every_step, rewards[world])
            for rover in range(physics.n_rovers):
                terminated[world, rover], truncated[world, rover] = ended, False
            score[world], n_observed[world] = tally.system[world], tally.n_observed[world]
            share[world] = share_of(tally.system[world], payroll.available[world])
            n_running += not ended
        return n_running

    return scoring.kernel(step, str(sensor))
