"""The stage that pays each rover the change in its objective, and reports on each world."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.jit import Index, Kernel, jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH, Lanes
from rover_envs.rovers.scoring.ledger import REMOVED, Totals
from rover_envs.rovers.scoring.objectives import local_of, loss_in, system_of, write_column
from rover_envs.rovers.state import Worlds

UNPAID, SYSTEM, LOCAL, DIFFERENCE = range(4)


class Outputs(NamedTuple):
    observations: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    team_score: np.ndarray
    team_score_share: np.ndarray
    pois_observed: np.ndarray


class Rewards(NamedTuple):
    worlds: Worlds
    totals: Totals
    objective: int
    row: int  # of the counterfactual that a difference is taken from
    divisors: np.ndarray  # of the gain in each of D++'s counterfactuals
    every_step: bool
    # By world.
    busy: np.ndarray  # whether an objective may have changed in this step
    risen: np.ndarray  # whether the available value has, which changes a scaled objective
    unit: np.ndarray  # what rewards are multiplied by
    paid: np.ndarray  # (entries of a reward, rovers): so far in this episode, unscaled
    spare: np.ndarray  # one thread's working space


@jit
def share_of(amount: Any, available: Any) -> Any:
    """For numbers and for arrays; 0 where nothing is available."""
    return amount * (available > 0) / (abs(available) + (available == 0))


@jit
def _objective(state: Rewards, world: Index, first: int, stop: int, start: int) -> Lanes:
    """Of the rovers from `start`, at the POI types from `first` to `stop`."""
    totals = state.totals
    if state.objective == SYSTEM:
        return lanes.widen(lanes.splat(0.0)) + system_of(totals, world, first, stop)
    if state.objective == LOCAL:
        return local_of(totals, world, first, stop, start)
    earned = loss_in(totals, world, first, stop, start, state.row)
    for index in range(len(state.divisors)):
        gain = 0.0 - loss_in(totals, world, first, stop, start, REMOVED + 1 + index)
        earned = lanes.maximum(gain / state.divisors[index], earned)
    return earned


@jit
def _change(state: Rewards, world: Index, entry: int, stop: int, start: int) -> Lanes:
    earned = _objective(state, world, entry, stop, start)
    paid = state.paid[world, np.uint64(entry)]
    change = earned - lanes.load(paid, start)
    lanes.store(paid, start, earned)
    return change * state.unit[world]


@jit
def _pay_number(state: Rewards, world: Index, rewards: np.ndarray) -> None:
    for start in range(0, len(rewards), WIDTH):
        change = _change(state, world, 0, state.totals.system.shape[1], start)
        lanes.store_first(rewards, start, min(len(rewards) - start, WIDTH), change)


@jit
def _pay_vector(state: Rewards, world: Index, rewards: np.ndarray) -> None:
    for kind in range(rewards.shape[1]):
        for start in range(0, len(rewards), WIDTH):
            write_column(
                rewards, start, kind, _change(state, world, kind, kind + 1, start), state.spare
            )


@jit
def _zero(array: np.ndarray) -> None:
    entries = array.flat
    for index in range(np.uint64(array.size)):
        entries[index] = 0


@cache
def reward_kernel(vector: bool) -> Kernel:
    """It counts the worlds that still run."""
    pay = _pay_vector if vector else _pay_number

    def reward(first: int, stop: int, state: Rewards, out: Outputs) -> int:
        worlds = state.worlds
        totals = state.totals
        n_running = 0
        _zero(out.rewards[first:stop])
        _zero(out.terminated[first:stop])
        _zero(out.truncated[first:stop])
        for world in range(np.uint64(first), np.uint64(stop)):  # unsigned indices cost less
            step = worlds.step[world]
            ended = step == worlds.end_step[world]
            # What the start earned is paid with step 1.
            changed = state.busy[world] | state.risen[world] | (step == 1)
            due = ended | (state.every_step & changed)
            if due & worlds.advanced[world] & (step > 0) & (state.objective != UNPAID):
                pay(state, world, out.rewards[world])
            out.team_score[world] = system = system_of(totals, world, 0, totals.system.shape[1])
            out.team_score_share[world] = share_of(system, worlds.available[world])
            out.pois_observed[world] = totals.n_observed[world]
            n_running += not ended
            for rover in range(out.terminated.shape[1] if ended else 0):
                out.terminated[world, rover] = True
        return n_running

    return Kernel(reward, f"vector={vector}")
