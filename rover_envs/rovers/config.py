"""The settings of each rover task. docs/rovers.md says what they mean."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rover_envs.core.validation import (
    CheckedFields,
    bounded_array,
    flag,
    one_of,
    optional,
    real_number,
    whole_number,
)
from rover_envs.rovers.patterns import POI_PATTERNS
from rover_envs.rovers.scoring import rules as teams

REWARD_MODES = ("system", "local", "difference", "dpp")
MAX_COUNT = 10_000
MAX_CYCLES = 10_000_000  # float32 still counts these exactly
MAX_SECTORS = 360
# Within these, no reading or score can overflow float32.
SMALLEST, LARGEST = 1e-6, 1e6


@dataclass(frozen=True, kw_only=True)
class RoverConfig(CheckedFields, ABC):
    """What all rover tasks share."""

    n_rovers: int = 40
    n_pois: int = 50
    max_cycles: int = 60
    world_size: float = 250.0
    max_speed: float = 10.0
    start_fraction: float = 0.1
    poi_layout: str = "random"
    poi_value_range: tuple[float, float] = (1.0, 100.0)
    poi_change_fraction: float = 0.1
    failure_fraction: float = 0.0
    failure_step: int | None = None

    observation_radius: float | tuple[float, ...] = 15.0
    time_window: int = 5
    visits: str = "all"
    min_sq_distance: float = 5.0
    objective_distance: str = "squared"
    team_rule: teams.TeamRule | None = None
    reward_mode: str | Callable[[Any], Any] = "difference"
    reward_timing: str = "step"
    scale_rewards: bool = False

    n_sectors: int = 4
    sensor_range: float | None = None
    angular_weighting: bool = True
    frame: str = "own"
    log_readings: bool = False
    observe_time: bool = False
    record_trajectories: bool = False

    def __post_init__(self) -> None:
        self._clean("n_rovers n_pois", whole_number, 1, MAX_COUNT)
        self._clean("max_cycles", whole_number, 1, MAX_CYCLES)
        self._clean("time_window", whole_number, 0, MAX_COUNT)
        self._clean("n_sectors", whole_number, 1, MAX_SECTORS)
        self._clean("world_size max_speed min_sq_distance", real_number, SMALLEST, LARGEST)
        self._clean("start_fraction poi_change_fraction failure_fraction", real_number, 0, 1)
        self._clean("observation_radius", self._per_poi(real_number), SMALLEST, LARGEST)
        self._clean("sensor_range", optional(real_number), SMALLEST, LARGEST)
        self._clean("failure_step", optional(whole_number), 1, MAX_CYCLES)
        self._clean("poi_value_range", _value_range)
        self._clean("scale_rewards angular_weighting log_readings observe_time", flag)
        self._clean("record_trajectories", flag)
        self._clean("poi_layout", one_of, ("random", *POI_PATTERNS))
        self._clean("objective_distance", one_of, ("squared", "plain"))
        self._clean("reward_timing", one_of, ("step", "episode"))
        self._clean("visits", one_of, ("all", "closest"))
        self._clean("frame", one_of, ("own", "world"))
        if not callable(self.reward_mode):
            self._clean("reward_mode", one_of, REWARD_MODES)
        if not isinstance(self.team_rule, teams.TeamRule | None):
            raise TypeError(f"team_rule must be a TeamRule, not {self.team_rule!r}")
        if self.visits == "closest" and self.rule not in teams.BUILT_IN:
            raise ValueError('visits="closest" does not apply to a team rule of your own')
        if self.failure_step is not None and not self.failure_fraction:
            raise ValueError("failure_step does not apply while failure_fraction is 0")
        if self.objective_distance == "plain" and not (self.rule.uses_distances or self.rule.local):
            raise ValueError("objective_distance does not apply: this team rule uses no distances")

    def _per_poi(self, check: Callable[..., Any]) -> Callable[..., Any]:
        def check_each(name: str, value: Any, *limits: Any) -> Any:
            if np.ndim(value) == 0:
                return check(name, value, *limits)
            if len(value) != self.n_pois:
                raise ValueError(f"{name} has {len(value)} entries for {self.n_pois} POIs")
            return tuple(check(f"{name}[{i}]", each, *limits) for i, each in enumerate(value))

        return check_each

    @property
    def rover_counts(self) -> dict[str, int]:
        """How many rovers there are of each type, in the order of the agents."""
        return {"rover": self.n_rovers}

    @property
    def rover_types(self) -> np.ndarray:
        """For each rover, 1 if it is green and 0 otherwise."""
        counts = list(self.rover_counts.values())
        return np.arange(len(counts)).repeat(counts)

    @property
    def rule(self) -> teams.TeamRule:
        """How a window of visits is scored."""
        return self.team_rule or self._task_rule()

    @abstractmethod
    def _task_rule(self) -> teams.TeamRule: ...

    @abstractmethod
    def terms(self) -> tuple[Any, Any, Any]:
        """The fields of `teams.Terms`, each one number or one per POI."""


@dataclass(frozen=True, kw_only=True)
class _TeamSizeConfig(RoverConfig):
    team_size: int | tuple[int, ...] = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        self._clean("team_size", self._per_poi(whole_number), 1, MAX_COUNT)


@dataclass(frozen=True, kw_only=True)
class _CrowdingConfig(RoverConfig):
    alpha: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._clean("alpha", optional(real_number), SMALLEST, LARGEST)

    def _crowding_terms(self, team_size: Any, beta: Any) -> tuple[Any, Any, Any]:
        return team_size, self.alpha or np.divide(math.e, beta), beta


@dataclass(frozen=True, kw_only=True)
class RequiredConfig(_TeamSizeConfig):
    """A POI pays nothing until `team_size` rovers have visited it together."""

    def _task_rule(self) -> teams.TeamRule:
        return teams.REQUIRED

    def terms(self) -> tuple[Any, Any, Any]:
        return self.team_size, 1.0, 1.0


@dataclass(frozen=True, kw_only=True)
class ClassicConfig(RequiredConfig):
    """The required task as later papers run it: small, with the whole team there at once."""

    n_rovers: int = 12
    n_pois: int = 10
    max_cycles: int = 40
    world_size: float = 30.0
    max_speed: float = 1.0
    poi_value_range: tuple[float, float] = (1.0, 10.0)
    observation_radius: float | tuple[float, ...] = 4.0
    time_window: int = 0
    min_sq_distance: float = 1.0
    objective_distance: str = "plain"
    team_size: int | tuple[int, ...] = 3


@dataclass(frozen=True, kw_only=True)
class EncouragedConfig(_TeamSizeConfig, _CrowdingConfig):
    """A POI pays most for `team_size` rovers, and less for fewer or more."""

    def _task_rule(self) -> teams.TeamRule:
        return teams.ENCOURAGED

    def terms(self) -> tuple[Any, Any, Any]:
        return self._crowding_terms(self.team_size, self.team_size)


@dataclass(frozen=True, kw_only=True)
class HeterogeneousConfig(_CrowdingConfig):
    """A POI pays most for one blue and one green rover."""

    blue_fraction: float = 0.5
    beta_blue: float = 1.0
    beta_green: float = 1.0
    observe_type: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._clean("n_rovers", whole_number, 2, MAX_COUNT)
        self._clean("blue_fraction", real_number, 0, 1)
        self._clean("beta_blue beta_green", real_number, SMALLEST, LARGEST)
        self._clean("observe_type", flag)

    @property
    def rover_counts(self) -> dict[str, int]:
        share = round(self.blue_fraction * self.n_rovers, 9)  # so that 0.58 × 25 is 14.5
        n_blue = min(max(math.floor(share + 0.5), 1), self.n_rovers - 1)
        return {"blue": n_blue, "green": self.n_rovers - n_blue}

    def _task_rule(self) -> teams.TeamRule:
        return teams.HETEROGENEOUS

    def terms(self) -> tuple[Any, Any, Any]:
        return self._crowding_terms(2, self.beta_blue * self.beta_green)


def _value_range(name: str, value: Any) -> tuple[float, float]:
    low, high = map(float, bounded_array(name, value, (2,), 0, LARGEST))
    if low > high or high < SMALLEST:
        raise ValueError(f"{name} must be (low, high) with low ≤ high and high > 0, not {value!r}")
    return low, high
