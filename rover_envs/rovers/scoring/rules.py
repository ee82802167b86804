"""Team rules: how good one window of visits to a POI is, and what it is worth.

Equation numbers are those of Knudson and Tumer.
"""

import inspect
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np

from rover_envs.core.jit import jit
from rover_envs.core.user_code import PickledByValue, name_of, snapshot
from rover_envs.core.validation import CheckedFields, as_array, bounded_array, function

RuleName = Literal["required", "flat", "nearest", "product", "encouraged", "heterogeneous"]
MAX_PARAMS = 10_000
_LEAST_QUALITY = sys.float_info.min


class Attendance(NamedTuple):
    """The rovers that visited one POI during one window."""

    size: int
    """How many they are."""
    blue: int
    """How many are of the first rover type."""
    green: int
    """How many are of the second."""
    distances: np.ndarray
    """Each one's smallest δ, nearest first."""
    counts: np.ndarray
    """How many are of each rover type."""
    types: np.ndarray
    """The number of each one's type, in the order of `distances`."""
    steps: np.ndarray
    """In how many of the window's steps each one visited, in that order. It needs `uses_steps`."""


class Terms(NamedTuple):
    """The settings of one POI that a rule may use."""

    team_size: int
    """Of all types together."""
    alpha: float
    """The α of the encouraged and heterogeneous rules."""
    beta: float
    """Their β: `team_size`, or on the heterogeneous task `beta_blue` × `beta_green`."""
    radius: float
    """Its `observation_radius`."""
    params: np.ndarray
    """The rule's own `params`."""


Score = tuple[float, float, bool]


def _face_value(values: np.ndarray, floor: float) -> np.ndarray:
    return values


def _params(name: str, value: Any) -> tuple[float, ...]:
    shape = (min(as_array(name, value).size, MAX_PARAMS),)
    return tuple(map(float, bounded_array(name, value, shape, -math.inf, math.inf)))


@dataclass(frozen=True)
class TeamRule(PickledByValue, CheckedFields):
    """What a POI pays for the rovers that visit it together.

    An env keeps the values that these functions read when it is made.

    Args:
        score: `score(attendance, value, terms)` gives a window's quality, its worth, and whether it
            makes the POI fully observed. By default a POI pays the worth of its window of highest
            quality, the earliest among equals. A window that is empty, or whose quality is not
            above 0, does not count.
        available: `available(values, floor)` is the most that POIs with these values can pay in one
            window, given the floor of δ.
        local: `local(value, distance)` is what a visit earns a rover. Without it, a rover's local
            objective is the worth of the paying windows that it attended.
        uses_distances: If not, `Attendance.distances` is left empty, which saves work.
        monotone: A promise that another rover, or a closer one, never lowers the quality or undoes
            a full observation.
        needs_full_team: A promise that the quality is 0 with fewer than `team_size`.
        params: Numbers that `score` reads as `terms.params`. They change with no new compile.
        uses_steps: Lets `score` read `Attendance.steps`. Without it, one that tries is refused.
    """

    score: Annotated[Callable[[Attendance, float, Terms], Score], function]
    available: Annotated[Callable[[np.ndarray, float], np.ndarray], function] = _face_value
    local: Annotated[Callable[[float, float], float] | None, function] = None
    uses_distances: bool = True
    monotone: bool = False
    needs_full_team: bool = False
    params: Annotated[Sequence[float] | np.ndarray, _params] = ()
    uses_steps: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_arguments(self.score, "attendance", "value", "terms")
        if self.local is not None:
            _check_arguments(self.local, "value", "distance")

    def __reduce_ex__(self, protocol: Any) -> Any:
        name = name_of_rule(self)  # a built-in rule must stay equal to itself
        return (_named_rule, (name,)) if name else super().__reduce_ex__(protocol)

    @property
    def is_built_in(self) -> bool:
        """Whether this is one of the named rules."""
        return name_of_rule(self) is not None

    def held(self) -> Self:
        """A rule that keeps the values which this one's functions read at this moment."""
        if self.is_built_in:
            return self
        functions = {name: getattr(self, name) for name in ("score", "available", "local")}
        held: Any = {name: each and snapshot(each) for name, each in functions.items()}
        return replace(self, **held)


def _check_arguments(function: Callable[..., object], *names: str) -> None:
    try:
        inspect.signature(function).bind(*names)
    except TypeError as error:
        raise TypeError(f"{name_of(function)} must take ({', '.join(names)}): {error}") from None


def least_delta(min_sq_distance: float, plain: bool) -> float:
    return math.sqrt(min_sq_distance) if plain else min_sq_distance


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
def _flat(attendance: Attendance, value: float, terms: Terms) -> Score:
    full = attendance.size >= terms.team_size
    return 1.0 if full else 0.0, value, full


@jit
def _nearest(attendance: Attendance, value: float, terms: Terms) -> Score:
    if attendance.size < terms.team_size:
        return 0.0, 0.0, False
    closeness = 1.0 / np.float64(attendance.distances[0])
    return closeness, value * closeness, True


@jit
def _product(attendance: Attendance, value: float, terms: Terms) -> Score:
    if attendance.size < terms.team_size:
        return 0.0, 0.0, False
    product = np.float64(1)
    for rank in range(terms.team_size):
        product *= attendance.distances[rank]
    closeness = terms.team_size / product
    return max(closeness, _LEAST_QUALITY), value * closeness, True


@jit
def _value_over_distance(value: Any, distance: float) -> Any:
    """Eq. 6, and at the floor of δ the most that Eq. 3 can give."""
    return value / distance


@jit
def _value(value: float, distance: float) -> float:
    return value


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
FLAT = TeamRule(_flat, local=_value, uses_distances=False, monotone=True, needs_full_team=True)
NEAREST = replace(REQUIRED, score=_nearest)
PRODUCT = replace(REQUIRED, score=_product)
ENCOURAGED = TeamRule(_encouraged, uses_distances=False, monotone=True)
HETEROGENEOUS = TeamRule(_heterogeneous, uses_distances=False, monotone=True)

NAMED_RULES: dict[Any, TeamRule] = {
    "required": REQUIRED,
    "flat": FLAT,
    "nearest": NEAREST,
    "product": PRODUCT,
    "encouraged": ENCOURAGED,
    "heterogeneous": HETEROGENEOUS,
}
_NAMES = {id(rule): name for name, rule in NAMED_RULES.items()}
TEAM_RULES = REQUIRED, FLAT, NEAREST, PRODUCT  # these score the nearest team, and ignore the rest


def name_of_rule(rule: TeamRule) -> str | None:
    return _NAMES.get(id(rule))


def _named_rule(name: str) -> TeamRule:
    return NAMED_RULES[name]
