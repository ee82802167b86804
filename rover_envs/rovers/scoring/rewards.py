"""Rewards: each rover is paid the change in its objective."""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.jit import jit
from rover_envs.core.memory import Zeros
from rover_envs.rovers.config import REWARD_MODES, RoverConfig
from rover_envs.rovers.scoring.objectives import SYSTEM, Tally, objective


class Payroll(NamedTuple):
    mode: int
    every_step: bool
    scaled: bool
    available: np.ndarray
    paid: np.ndarray  # (worlds, rovers): so far in this episode, unscaled


def new_payroll(zeros: Zeros, n_worlds: int, config: RoverConfig) -> Payroll:
    mode = config.reward_mode
    return Payroll(
        mode=SYSTEM if callable(mode) else REWARD_MODES.index(mode),
        every_step=config.reward_timing == "step",
        scaled=config.scale_rewards,
        available=zeros((n_worlds,), np.float64),
        paid=zeros((n_worlds, config.n_rovers), np.float64),
    )


@jit
def share_of(amount: Any, available: Any) -> Any:
    """For numbers and for arrays; 0 where nothing is available."""
    return amount * (available > 0) / (abs(available) + (available == 0))


@jit
def reward_unit(payroll: Payroll, world: int) -> float:
    return share_of(1.0, payroll.available[world]) if payroll.scaled else 1.0


@jit
def pay(tally: Tally, payroll: Payroll, world: int, rewards: np.ndarray) -> None:
    paid, unit = payroll.paid[world], reward_unit(payroll, world)
    for rover in range(len(rewards)):
        earned = objective(tally, payroll.mode, world, rover)
        rewards[rover] = (earned - paid[rover]) * unit
        paid[rover] = earned
