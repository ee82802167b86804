"""The settings of the rover domain, each declared once, with its default and its meaning."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from rover_envs.core import layouts, rewards
from rover_envs.core.config import Config
from rover_envs.core.validation import flag, one_of, optional
from rover_envs.rovers import consistency
from rover_envs.rovers import setting_checks as check
from rover_envs.rovers.patterns import POI_PATTERNS
from rover_envs.rovers.scoring.modes import Difference, RewardName
from rover_envs.rovers.scoring.rules import RuleName, TeamRule
from rover_envs.rovers.setting_checks import (
    LARGEST,
    MAX_COUNT,
    MAX_CYCLES,
    MAX_MEMORY_STEPS,
    MAX_SECTORS,
    MAX_SIGNAL_SIZE,
)
from rover_envs.rovers.tables import Tables, layout_limits

if TYPE_CHECKING:
    from rover_envs.rovers.dynamics import Movables
    from rover_envs.rovers.scene import Scene
    from rover_envs.rovers.scoring.objectives import Objectives
    from rover_envs.rovers.trajectories import Episode

Task = Literal["required", "encouraged", "heterogeneous"]
PoiLayout = Literal["random", "ring", "corners", "grid"]
Scoring = Literal["best", "first", "last", "sum"]
WhenObserved = Literal["stay", "vanish", "flag"]
Visits = Literal["all", "closest"]
Distance = Literal["squared", "plain"]
Timing = Literal["step", "episode"]
Sectors = Literal["centred", "edged"]
Falloff = Literal["inverse_square", "inverse", "exponential", "none"]
Reduce = Literal["sum", "mean", "max"]
Frame = Literal["own", "world"]
Actions = Literal["continuous", "discrete"]
Numbers: TypeAlias = Sequence[float] | np.ndarray
Types: TypeAlias = Mapping[str, Mapping[str, object]]
# "module:name" is left out, or a type checker would let any misspelt name pass.
RewardMode: TypeAlias = (
    "RewardName | Difference | rewards.Batched[Scene, Objectives] | Callable[[Episode], ArrayLike]"
)
BY_ROVER_TYPE, BY_POI_TYPE = "rovers", "pois"  # marks a setting that a type may override


@cache
def _checks(mark: str | None = None) -> dict[str, check.Check]:
    """The check of each setting, or of those with this mark."""
    notes = {each.name: get_args(each.type)[1:] for each in fields(RoverConfig)}
    return {name: clean for name, (clean, *marks) in notes.items() if mark in (None, *marks)}


def _types(name: str, value: Any) -> Any:
    return check.types(name, value, _checks(name))


def _reward_mode(name: str, value: Any) -> Any:
    kinds: Any = rewards.Batched, Difference, Callable
    return rewards.reward_mode(name, value, get_args(RewardName), kinds)


def _function(name: str, value: Any) -> Any:
    if not callable(value):
        raise TypeError(f"{name} must be a function, not {value!r}")
    return value


def _unchecked(name: str, value: Any) -> Any:
    return value


@dataclass(frozen=True, kw_only=True)
class RoverConfig(Config):
    """The settings of a rover env. An id is a dict of them.

    A type in `rovers` or `pois` overrides, under their own names, those marked "by rover type" or
    "by POI type". Lists become tuples.
    """

    task: Annotated[Task, check.choice(Task)] = "required"
    """The paper's task. It gives the default `team_rule`, and the α and β of your own rule."""

    n_rovers: Annotated[int, check.count] = 40
    """How many rovers there are. It scales the counts of an id's own `rovers`."""
    rovers: Annotated[Types | None, optional(_types)] = None
    """Up to 16 rover types: for each name, a `count` and the settings that it overrides."""
    blue_fraction: Annotated[float | None, optional(check.fraction)] = None
    """On the heterogeneous task without `rovers`, the share of the rovers that is blue."""
    max_speed: Annotated[float, check.positive, BY_ROVER_TYPE] = 10.0
    """The longest move on each axis. By rover type."""
    start_fraction: Annotated[float, check.fraction] = 0.1
    """Rovers start in the middle, within this share of each side."""
    rover_region: Annotated[Numbers | None, optional(check.region), BY_ROVER_TYPE] = None
    """(x0, y0, x1, y1), where rovers start instead. By rover type."""
    failure_fraction: Annotated[float, check.fraction] = 0.0
    """The share of the rovers that fails in each episode."""
    failure_step: Annotated[int | None, optional(check.whole(1, MAX_CYCLES))] = None
    """The first step that they miss; by default a random one for each."""
    actions: Annotated[Actions, check.choice(Actions)] = "continuous"
    """Forward and left; or 0 to stay and 1 to 8 for unit vectors, anticlockwise from forward."""
    action_noise: Annotated[float, check.real(0, LARGEST)] = 0.0
    """The standard deviation of Gaussian noise, added to an action before it is clipped."""

    n_pois: Annotated[int, check.count] = 50
    """How many POIs there are. It scales the counts of an id's own `pois`."""
    pois: Annotated[Types | None, optional(_types)] = None
    """Up to 16 POI types: for each name, a `count` and the settings that it overrides."""
    poi_layout: Annotated[PoiLayout, check.choice(PoiLayout)] = "random"
    """Where the POIs stand. Their values stay random."""
    poi_region: Annotated[Numbers | None, optional(check.region), BY_POI_TYPE] = None
    """(x0, y0, x1, y1), where POIs stand; by default the world. By POI type."""
    poi_value_range: Annotated[Numbers, check.value_range, BY_POI_TYPE] = (1.0, 100.0)
    """Values are uniform in (low, high). By POI type."""
    poi_change_fraction: Annotated[float, check.fraction] = 0.1
    """The share of the POIs that gets a new place and value at each unseeded reset."""
    poi_speed: Annotated[float, check.real(0, LARGEST), BY_POI_TYPE] = 0.0
    """How far a POI moves in a step, in a random direction, reflected at walls. By POI type."""

    world_size: Annotated[float | Numbers, check.world_size] = 250.0
    """The side of a square, or (width, height)."""
    walls: Annotated[bool, flag] = True
    """Whether positions are clipped to the world."""
    max_cycles: Annotated[int, check.whole(1, MAX_CYCLES)] = 60
    """The steps in an episode."""
    end_when_done: Annotated[bool, flag] = False
    """End an episode once every POI of positive weight is fully observed."""
    layout: Annotated[Mapping[str, ArrayLike] | PoiLayout | None, _unchecked] = None
    """A layout that lasts through every reset. An array may have a leading axis of worlds."""
    dynamics: Annotated["Callable[[Movables], object] | None", optional(_function)] = None
    """Called once a step for the whole batch, after the moves. It may change what it is given."""

    observation_radius: Annotated[
        float | Numbers, check.one_or_more(check.positive), BY_POI_TYPE
    ] = 15.0
    """A rover that is strictly nearer visits the POI. One number, or one per POI. By POI type."""
    observed_by: Annotated[Sequence[str] | None, optional(check.type_names), BY_POI_TYPE] = None
    """The rover types whose visits count; by default all. By POI type."""
    team_size: Annotated[
        int | Numbers | Mapping[str, int] | None, optional(check.team_size), BY_POI_TYPE
    ] = None
    """One number, one per POI, or one per rover type. None is one of each type. By POI type."""
    team_rule: Annotated[RuleName | TeamRule | None, optional(check.team_rule), BY_POI_TYPE] = None
    """What a window of visits is worth; by default the task's. By POI type."""
    alpha: Annotated[float | None, optional(check.positive), BY_POI_TYPE] = None
    """The scale of the encouraged and heterogeneous rules; by default e / β. By POI type."""
    beta_blue: Annotated[float | None, optional(check.positive)] = None
    """The heterogeneous rule's β is this times `beta_green`. None is 1."""
    beta_green: Annotated[float | None, optional(check.positive)] = None
    """See `beta_blue`."""
    scoring: Annotated[Scoring, check.choice(Scoring), BY_POI_TYPE] = "best"
    """The window that pays: the best, the first full one, the latest, or all. By POI type."""
    open_steps: Annotated[Numbers | None, optional(check.step_range), BY_POI_TYPE] = None
    """(first, last), outside which a POI is not visited, scored or sensed. By POI type."""
    after: Annotated[Sequence[str], check.type_names, BY_POI_TYPE] = ()
    """It is locked until a POI of each of these types has been fully observed. By POI type."""
    poi_weight: Annotated[float, check.real(-LARGEST, LARGEST), BY_POI_TYPE] = 1.0
    """Multiplies a POI's worth in every objective. Below 0 it is a hazard. By POI type."""
    when_observed: Annotated[WhenObserved, check.choice(WhenObserved), BY_POI_TYPE] = "stay"
    """A fully observed POI stays on the sensors, leaves them, or changes channel. By POI type."""
    time_window: Annotated[int, check.whole(0, MAX_COUNT)] = 5
    """A team's first and last visit are at most this many steps apart."""
    visits: Annotated[Visits, check.choice(Visits)] = "all"
    """Whether every visit counts, or only each rover's closest pass."""
    score_start: Annotated[bool, flag] = False
    """Make the start a step 0 with visits. What it earns is paid with step 1."""
    min_sq_distance: Annotated[float, check.positive] = 5.0
    """The floor of δ, the squared distance."""
    objective_distance: Annotated[Distance, check.choice(Distance)] = "squared"
    """Whether rules that use distances get δ or √δ."""

    reward_mode: Annotated[RewardMode, _reward_mode] = "difference"
    """The objective whose change is paid: a name, a reward of your own, or its "module:name"."""
    reward_timing: Annotated[Timing, check.choice(Timing)] = "step"
    """Pay after each step, or everything after the last."""
    scale_rewards: Annotated[bool, flag] = False
    """Divide rewards by the available value."""
    vector_rewards: Annotated[bool, flag] = False
    """Pay an array with an entry per POI type."""
    influence_radius: Annotated[float, check.positive] = 5.0
    """Under the indirect rewards, a rover influences those that are at most this far away."""

    senses: Annotated[Sequence[str] | None, optional(check.type_names), BY_ROVER_TYPE] = None
    """The POI and rover types that can be sensed; by default all. By rover type."""
    sensor_range: Annotated[float | None, optional(check.positive), BY_ROVER_TYPE] = None
    """Only what is strictly nearer is sensed. By rover type."""
    n_sectors: Annotated[int, check.whole(1, MAX_SECTORS)] = 4
    """The sectors of each channel, anticlockwise."""
    sectors: Annotated[Sectors, check.choice(Sectors)] = "centred"
    """Whether the first sector is centred on the heading, or begins there."""
    angular_weighting: Annotated[bool, flag] = True
    """Whether a thing counts less towards the edges of its sector."""
    sensor_falloff: Annotated[Falloff, check.choice(Falloff)] = "inverse_square"
    """A thing of value V reads V / δ, V / √δ, V e^(−distance / `sensor_scale`), or V."""
    sensor_scale: Annotated[float | None, optional(check.positive)] = None
    """For the exponential falloff; by default a tenth of the world's longer side."""
    sensor_floor: Annotated[float | None, optional(check.positive)] = None
    """The floor of δ for sensors; by default `min_sq_distance`."""
    sensor_reduce: Annotated[Reduce, check.choice(Reduce)] = "sum"
    """How the things that are sensed in one sector make its reading."""
    empty_reading: Annotated[float, check.real(-LARGEST, LARGEST)] = 0.0
    """What a sector reads when nothing is sensed in it."""
    sensor_noise: Annotated[float, check.real(0, LARGEST)] = 0.0
    """The standard deviation of Gaussian noise, as a share of the reading."""
    announce_headings: Annotated[bool, flag] = False
    """Each rover tells the others its heading. They read the mean in each sector."""
    signal_size: Annotated[int, check.whole(0, MAX_SIGNAL_SIZE)] = 0
    """So many numbers join each action, and others read their mean in each sector; or, with
    discrete actions, one of so many symbols, and others read each one's share."""
    comm_range: Annotated[float | None, optional(check.real(0, LARGEST))] = None
    """Headings and signals reach only the rovers that are strictly nearer."""
    loss_probability: Annotated[float, check.fraction] = 0.0
    """The chance that one rover misses what another sends in a step."""
    frame: Annotated[Frame, check.choice(Frame)] = "own"
    """Whether forward is the rover's heading or +x, for sensors and actions alike."""
    log_readings: Annotated[bool, flag] = False
    """Give log₁₀(1 + reading / r), where r is what the top value reads from across the world."""
    memory_steps: Annotated[int, check.whole(0, MAX_MEMORY_STEPS)] = 0
    """Append, for each of so many earlier steps, the rover's move and what it sensed before it."""
    observe_time: Annotated[bool, flag] = False
    """Append the share of the episode that is left."""
    observe_type: Annotated[bool, flag] = False
    """Append, for each rover type after the first, 1 if it is the rover's own and else 0."""
    record_trajectories: Annotated[bool, flag] = False
    """Keep every step, for `episode()`."""

    def __post_init__(self) -> None:
        for name, clean in _checks().items():
            self._clean(name, clean)
        for kind, total in _TOTALS.items():
            if types := getattr(self, kind):
                count = sum(settings["count"] for settings in types.values())
                object.__setattr__(self, total, check.count(f"the number of {kind}", count))
        self._clean("layout", optional(self._lasting_layout))
        consistency.check(self.tables())

    def _lasting_layout(self, name: str, layout: Any) -> Any:
        if isinstance(layout, str):
            return one_of(name, layout, POI_PATTERNS)
        return layouts.as_setting(layout, layout_limits(self))

    @classmethod
    def resolve(cls, defaults: Mapping[str, object], given: Mapping[str, object]) -> Self:
        """As `Config.resolve`. A number of rovers or POIs is shared out between the id's types."""
        defaults = dict(defaults)
        for kind, total in _TOTALS.items():
            if total in given and kind not in given and (types := defaults.get(kind)):
                defaults[kind] = _scaled(types, total, given[total])
        config = super().resolve(defaults, given)
        for kind, total in _TOTALS.items():
            if total in given and given[total] != getattr(config, total):
                count = getattr(config, total)
                raise ValueError(
                    f"{total} is {given[total]}, but the counts in {kind} make {count}"
                )
        return config

    def tables(self) -> Tables:
        """The settings as a row per rover type and per POI type, with every default filled in."""
        return Tables.of(self)

    @property
    def rover_counts(self) -> dict[str, int]:
        """How many rovers there are of each type, in the order of the agents."""
        return {kind.name: kind.count for kind in self.tables().rovers}

    @property
    def rover_types(self) -> np.ndarray:
        """The number of each rover's type."""
        return self.tables().rover_types


_TOTALS = {"rovers": "n_rovers", "pois": "n_pois"}


def _scaled(types: Any, setting: str, value: object) -> Types:
    """The types with their counts in the same proportions, as nearly as can be, and none empty."""
    total = check.whole(len(types), MAX_COUNT)(setting, value)
    wanted = np.array([settings["count"] for settings in types.values()], float)
    counts = np.ones(len(types), int)
    for _ in range(total - len(types)):
        counts[(wanted / (counts + 0.5)).argmax()] += 1
    return {name: {**types[name], "count": n} for name, n in zip(types, counts, strict=True)}
