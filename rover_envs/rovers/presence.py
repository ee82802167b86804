"""The stages that take rovers out of an open team, and bring them in."""

from typing import NamedTuple

import numpy as np

from rover_envs.core.jit import Index, Kernel, jit
from rover_envs.core.roster import Roster, Turnover, call_roll
from rover_envs.rovers.state import ACTIVE, LAST_ACTIVE, Worlds


class Presence(NamedTuple):
    worlds: Worlds
    commands: np.ndarray
    roster: Roster
    turnover: Turnover
    was_away: np.ndarray  # one thread's working space


@jit
def _follow_roll(state: Presence, world: Index) -> None:
    """The move that follows stops those who fail, even as they join."""
    rovers, away = state.worlds.rovers, state.roster.away[world]
    for rover in range(len(away)):
        has_stopped = (rovers[ACTIVE, world, rover] == 0) & (not state.was_away[rover])
        last_active = rovers[LAST_ACTIVE, world, rover]
        rovers[LAST_ACTIVE, world, rover] = np.float32(0) if has_stopped else last_active
        rovers[ACTIVE, world, rover] = not away[rover]


def _come_and_go(first: int, stop: int, state: Presence) -> None:
    worlds, roster = state.worlds, state.roster
    for part in range(len(state.commands)):  # what they chose while they were away is ignored
        commands, away = state.commands[part, first:stop].flat, roster.away[first:stop].flat
        for rover in range(np.uint64((stop - first) * len(state.was_away))):
            commands[rover] = np.float32(0) if away[rover] else commands[rover]
    for world in range(np.uint64(first), np.uint64(stop)):
        if worlds.step[world] < worlds.end_step[world]:
            for rover in range(len(state.was_away)):
                state.was_away[rover] = roster.away[world, rover]
            if call_roll(roster, state.turnover, world, worlds.step[world] + 1):
                _follow_roll(state, world)


def _blank(first: int, stop: int, state: Presence, observations: np.ndarray) -> None:
    """Readings and messages are zeros already. This is for all that follows them."""
    for world in range(np.uint64(first), np.uint64(stop)):
        for rover in range(observations.shape[1]):
            for feature in range(observations.shape[2] if state.roster.away[world, rover] else 0):
                observations[world, rover, feature] = 0


COME_AND_GO = Kernel(_come_and_go)
BLANK = Kernel(_blank)
