"""Team rules: how good one window of visits to a POI is, and what it is worth.

Equation numbers are those of Knudson and Tumer.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.jit import jit


class Attendance(NamedTuple):
    """The rovers that visited one POI during one window."""

    size: int
    blue: int  # all of them, where there is one type
    green: int
    distances: np.ndarray  # each one's smallest δ, nearest first


class Terms(NamedTuple):
    """The settings of one POI that a rule may use."""

    team_size: int
    alpha: float
    beta: float


Score = tuple[float, float, bool]


def _face_value(values: np.ndarray, floor: float) -> np.ndarray:
    return values


@dataclass(frozen=True)
class TeamRule:
    """What a POI pays for the rovers that visit it together.

    `score(attendance, value, terms)` gives a window's quality, its worth, and whether it makes the
    POI fully observed. A POI pays the worth of its window of highest quality, the earliest among
    equals. A window that is empty, or whose quality is not above 0, does not count.
    """

    score: Callable[[Attendance, float, Terms], Score]
    # The most that POIs with these values can pay, given the floor of δ.
    available: Callable[[np.ndarray, float], np.ndarray] = _face_value
    # What a visit at δ to a POI of this value earns a rover, which keeps its best at each POI.
    # Without it, a rover's local objective is the worth of each POI whose best window it attended.
    local: Callable[[float, float], float] | None = None

    # Promises about `score` that save work.
    uses_distances: bool = True  # if not, `Attendance.distances` is left empty
    monotone: bool = False  # another rover, or a closer one, never lowers the quality
    needs_full_team: bool = False  # the quality is 0 with fewer than `team_size`

    def __post_init__(self) -> None:
        for name in ("score", "available", "local"):
            function = getattr(self, name)
            if not callable(function) and not (name == "local" and function is None):
                raise TypeError(f"a TeamRule's {name} must be a function, not {function!r}")


@jit
def _required(attendance: Attendance, value: float, terms: Terms) -> Score:
    """Eq. 3: the value over the mean δ of the nearest `team_size`."""
    if attendance.size < terms.team_size:
        return 0.0, 0.0, False
    total = 0.0
    for rank in range(terms.team_size):
        total += attendance.distances[rank]
    closeness = terms.team_size / total
    return closeness, value * closeness, True


@jit
def _value_over_distance(value: Any, distance: float) -> Any:
    """Eq. 6, and at the floor of δ the most that Eq. 3 can give."""
    return value / distance


@jit
def _crowding(crowd: float, value: float, terms: Terms) -> float:
    return terms.alpha * value * crowd * math.exp(-crowd / terms.beta)


@jit
def _encouraged(attendance: Attendance, value: float, terms: Terms) -> Score:
    """Eq. 8."""
    crowd = float(attendance.size)
    return crowd, _crowding(crowd, value, terms), attendance.size >= terms.team_size


@jit
def _heterogeneous(attendance: Attendance, value: float, terms: Terms) -> Score:
    """Eq. 11."""
    pairs = float(attendance.blue * attendance.green)
    return pairs, _crowding(pairs, value, terms), pairs > 0


REQUIRED = TeamRule(
    _required, _value_over_distance, _value_over_distance, monotone=True, needs_full_team=True
)
ENCOURAGED = TeamRule(_encouraged, uses_distances=False, monotone=True)
HETEROGENEOUS = TeamRule(_heterogeneous, uses_distances=False, monotone=True)
BUILT_IN = (REQUIRED, ENCOURAGED, HETEROGENEOUS)
