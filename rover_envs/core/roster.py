"""Who is there: agents keep fixed slots, and come and go by a schedule and by chance.

Chance works on all slots and takes nothing from a world's stream. So neither a schedule nor chance
changes anything else that a seed decides.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.config import Config, InapplicableError
from rover_envs.core.jit import Index, Kernel, jit
from rover_envs.core.layouts import checked_arrays
from rover_envs.core.rng import as_uniform, random_word_at
from rover_envs.core.state import CALL, EPISODE, MOVE, declare
from rover_envs.core.validation import is_list, whole_number

SCHEDULE_KEYS = "join_steps", "leave_steps"
JOIN, LEAVE = range(2)
NO_SCHEDULE = np.array([[[0.0], [math.inf]]])
_AGENT_BITS = 16


class Roster(NamedTuple):
    """It has no entries until a batch's team is `open`."""

    schedule: np.ndarray = declare(EPISODE, "worlds 2 agents*open", np.float64)  # JOIN, LEAVE
    key: np.ndarray = declare(EPISODE, "worlds open", np.uint64)  # decides an episode's chance
    resting: np.ndarray = declare(MOVE, "worlds agents*open", np.bool_)  # away by chance
    turned: np.ndarray = declare(CALL, "worlds agents*open", np.bool_)  # by chance, in this step
    away: np.ndarray = declare(MOVE, "worlds agents*open", np.bool_)  # by chance or by schedule


class Turnover(NamedTuple):
    join_probability: float
    leave_probability: float
    least: int
    greatest: int
    least_at_start: int


def turnover_of(config: Config, n_agents: int) -> Turnover:
    least, greatest = (1, n_agents) if config.team_range is None else config.team_range
    least_at_start = n_agents if config.team_range is None else least
    chances = config.join_probability, config.leave_probability
    return Turnover(*chances, least, greatest, least_at_start)


def is_open(config: Config) -> bool:
    """Whether the settings themselves let agents be away."""
    by_chance = config.team_range is not None or config.leave_probability > 0
    return by_chance or config.loses_agents or bool(_schedule_in(config.layout))


def team_range(name: str, value: Any) -> tuple[int, int]:
    if not is_list(value) or len(value) != 2:
        raise ValueError(f"{name} must be (least, greatest), not {value!r}")
    least = whole_number(f"{name}[0]", value[0], 0)
    return least, whole_number(f"{name}[1]", value[1], max(least, 1))


def check_turnover(config: Config, n_agents: int) -> None:
    join, leave, least, greatest, least_at_start = turnover_of(config, n_agents)
    if greatest > n_agents:
        raise ValueError(f"team_range goes up to {greatest}, but there are {n_agents} agents")
    can_swap = join and leave and greatest < n_agents
    if leave and least == greatest and not can_swap:
        raise InapplicableError("leave_probability", f"the team must always have {least}")
    if join and not leave and least_at_start == greatest:
        raise InapplicableError("join_probability", "the team starts full, and nobody leaves")


def schedule_limits(n_agents: int) -> dict[str, tuple[tuple[int, ...], float, float]]:
    return dict.fromkeys(SCHEDULE_KEYS, ((n_agents,), 0, math.inf))


def narrowed(schedule: np.ndarray, layout: object, n_agents: int, n_worlds: int) -> np.ndarray:
    """`schedule` with a layout's on top: the later join holds, and the earlier leave.

    A schedule is (worlds or 1, JOIN LEAVE, agents or 1).
    """
    if not (given := _schedule_in(layout)):
        return schedule
    steps = checked_arrays(given, schedule_limits(n_agents), n_worlds)
    join = np.maximum(schedule[:, JOIN], steps.get("join_steps", 0))
    leave = np.minimum(schedule[:, LEAVE], steps.get("leave_steps", math.inf))
    return np.stack(np.broadcast_arrays(join, leave), axis=1)


def _schedule_in(layout: object) -> dict[str, object]:
    if not isinstance(layout, Mapping):
        return {}
    return {key: layout[key] for key in SCHEDULE_KEYS if key in layout}


@jit
def _luck(key: np.uint64, step: int, agent: int) -> float:
    return as_uniform(random_word_at(key, np.uint64(step << _AGENT_BITS | agent)))


@jit
def _draw_first_team(turnover: Turnover, key: np.uint64, resting: np.ndarray) -> None:
    """Every size is as likely, and so is every team of that size."""
    n_sizes = turnover.greatest - turnover.least_at_start + 1
    to_pick = turnover.least_at_start + int(_luck(key, 0, len(resting)) * n_sizes)
    for agent in range(len(resting)):
        picked = _luck(key, 0, agent) * (len(resting) - agent) < to_pick
        resting[agent] = not picked
        to_pick -= picked


@jit
def _take_back_one(roster: Roster, world: Index, step: int, left: bool) -> None:
    """Of those who have just `left`, or else joined, the one with the highest draw does not."""
    resting = roster.resting[world]
    highest = -1.0
    chosen = 0
    for agent in range(len(resting)):
        if roster.turned[world, agent] & (resting[agent] == left):
            luck = _luck(roster.key[world, 0], step, agent)
            chosen = agent if luck > highest else chosen
            highest = max(luck, highest)
    resting[chosen] = not left
    roster.turned[world, chosen] = False


@jit
def _come_and_go(roster: Roster, turnover: Turnover, world: Index, step: int) -> None:
    key, resting, turned = roster.key[world, 0], roster.resting[world], roster.turned[world]
    size = 0
    for agent in range(len(resting)):
        rests = resting[agent]
        chance = turnover.join_probability if rests else turnover.leave_probability
        turned[agent] = turns = _luck(key, step, agent) < chance
        resting[agent] = rests != turns
        size += rests == turns
    for _ in range(max(turnover.least - size, size - turnover.greatest)):
        _take_back_one(roster, world, step, size < turnover.least)


@jit
def _is_away(roster: Roster, world: Index, step: int, agent: int) -> bool:
    join, leave = roster.schedule[world, JOIN, agent], roster.schedule[world, LEAVE, agent]
    return roster.resting[world, agent] | (step < join) | (step >= leave)


@jit
def call_roll(roster: Roster, turnover: Turnover, world: Index, step: int) -> bool:
    """Bring `away` to the step that is about to be taken, and say whether it changed."""
    if turnover.join_probability or turnover.leave_probability:
        _come_and_go(roster, turnover, world, step)
    return update_away(roster, world, step)


@jit
def update_away(roster: Roster, world: Index, step: int) -> bool:
    """From `resting` and the schedule as they are now. Says whether it changed."""
    changed = False
    for agent in range(roster.away.shape[1]):
        away = _is_away(roster, world, step, agent)
        changed |= away != roster.away[world, agent]
        roster.away[world, agent] = away
    return changed


def _start(roster: Roster, turnover: Turnover, selected: np.ndarray, streams: np.ndarray) -> None:
    """For worlds that have their `schedule`."""
    for world in range(len(selected)):
        if selected[world]:
            key = roster.key[world, 0] = random_word_at(streams[world, 2], streams[world, 0])
            _draw_first_team(turnover, key, roster.resting[world])
            for agent in range(roster.away.shape[1]):
                roster.away[world, agent] = _is_away(roster, world, 0, agent)


START = Kernel(_start)
