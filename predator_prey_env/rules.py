"""The rules in which other hunts depart from the paper's, and their numbers."""

from typing import Literal, NamedTuple, TypeAlias

Moves: TypeAlias = Literal["simultaneous", "swapping", "sequential", "unhindered"]
Capture: TypeAlias = Literal["beside", "catch", "arrive"]
CatchersAfter: TypeAlias = Literal["hunt", "freeze", "leave"]
SIMULTANEOUS, SWAPPING, SEQUENTIAL, UNHINDERED = range(4)
BESIDE, BY_CATCH, ARRIVE = range(3)
HUNT_ON, FREEZE, LEAVE_GRID = range(3)

VARIATIONS = (
    *("walls", "moves", "capture", "catchers_needed", "catchers_after", "prey_respawn"),
    *("prey_policy", "turnover", "capture_reward", "pack_exponent", "lone_penalty", "step_cost"),
)


class Rules(NamedTuple):
    """Those settings, for kernels."""

    moves: int
    capture: int
    catchers_needed: int
    catchers_after: int
    prey_respawn: bool
    prey_are_told: bool  # by a `prey_policy`
    capture_reward: float
    pack_exponent: float
    lone_penalty: float
    step_cost: float
    waves: bool
    min_stay: int
