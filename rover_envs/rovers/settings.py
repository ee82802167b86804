"""The settings of the rover domain, each declared once, with its default and its meaning."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from rover_envs.core import rewards, roster
from rover_envs.core.config import INTERFACE, REWARD, TASK, Config
from rover_envs.core.extras import Extra, checked_extras
from rover_envs.core.features import FeaturesSetting, checked_features
from rover_envs.core.validation import Check, checks_of, function, one_or_more, real, whole
from rover_envs.core.variables import VariablesSetting, checked_variables
from rover_envs.rovers import setting_checks as check
from rover_envs.rovers.scoring.modes import Difference, RewardName
from rover_envs.rovers.scoring.rules import RuleName, TeamRule
from rover_envs.rovers.setting_checks import LARGEST, MAX_COUNT, MAX_CYCLES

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
# api/signatures.pyi tells type checkers what a user's functions are given.
RewardMode: TypeAlias = RewardName | Difference | rewards.Batched | Callable[..., ArrayLike]
BY_ROVER_TYPE, BY_POI_TYPE = "rovers", "pois"  # marks a setting that a type may override


@cache
def _checks_by_type(kind: str) -> dict[str, Check]:
    marked = [field.name for field in fields(RoverSettings) if kind in get_args(field.type)]
    return {setting: checks_of(RoverSettings)[setting] for setting in marked}


def _types(name: str, value: Any) -> Any:
    return check.types(name, value, _checks_by_type(name))


def _reward_mode(name: str, value: Any) -> Any:
    kinds: Any = rewards.Batched, Difference, Callable
    return rewards.reward_mode(name, value, get_args(RewardName), kinds)


@dataclass(frozen=True, kw_only=True)
class RoverSettings(Config):
    """Each setting, checked alone. `RoverConfig` checks them together."""

    task: Annotated[Task, TASK] = "required"
    """The paper's task. It gives the default `team_rule`, and the α and β of a rule of your own."""

    n_rovers: Annotated[int, TASK, check.count] = 40
    """How many rovers there are, up to 10,000. An id's own types share them in the same
    proportions, with at least one each."""
    rovers: Annotated[Types | None, TASK, _types] = None
    """Up to 16 rover types: for each name, a `count` and the settings that it overrides. Without
    any `count`, it amends the id's types."""
    blue_fraction: Annotated[float | None, TASK, check.fraction] = None
    """On the heterogeneous task without `rovers`, the share of the rovers that is blue: rounded
    half up, with at least one of each type."""
    max_speed: Annotated[float, TASK, check.positive, BY_ROVER_TYPE] = 10.0
    """The longest move on each axis. It is refused if float32 positions could not move that far to
    within 0.1%. By rover type."""
    start_fraction: Annotated[float, TASK, check.fraction] = 0.1
    """Rovers start uniformly in the middle of the world, within this share of each side."""
    rover_region: Annotated[Numbers | None, TASK, check.region, BY_ROVER_TYPE] = None
    """(x0, y0, x1, y1), where rovers start; by default `start_fraction` decides. By rover type."""
    failure_fraction: Annotated[float, TASK, check.fraction] = 0.0
    """The share of the rovers that fails in each episode."""
    failure_step: Annotated[int | None, TASK, whole(1, MAX_CYCLES)] = None
    """The first step that they miss, within the episode; by default a random one for each."""
    team_range: Annotated[Sequence[int] | np.ndarray | None, TASK, roster.team_range] = None
    """(least, greatest): each episode starts with a random team of a size in this range, and chance
    keeps it there. By default all start, and at least one stays."""
    join_probability: Annotated[float, TASK, real(0, 1)] = 0.0
    """The chance in each step that a rover which is away joins the team."""
    leave_probability: Annotated[float, TASK, real(0, 1)] = 0.0
    """The chance in each step that a rover which is there leaves the team."""
    actions: Annotated[Actions, INTERFACE] = "continuous"
    """A move forward and left, each from −1 to 1; or one of nine: 0 stays, and 1 to 8 are unit
    vectors, anticlockwise from forward."""
    action_noise: Annotated[float, INTERFACE, real(0, LARGEST)] = 0.0
    """σ: each axis of a move gains σ N(0, 1), before it is clipped."""

    n_pois: Annotated[int, TASK, check.count] = 50
    """How many POIs there are, up to 10,000. An id's own types share them in the same proportions,
    with at least one each."""
    pois: Annotated[Types | None, TASK, _types] = None
    """Up to 16 POI types: for each name, a `count` and the settings that it overrides. Without any
    `count`, it amends the id's types."""
    poi_layout: Annotated[PoiLayout, TASK] = "random"
    """Where the POIs stand. Their values stay random."""
    poi_region: Annotated[Numbers | None, TASK, check.region, BY_POI_TYPE] = None
    """(x0, y0, x1, y1), where POIs stand; by default the world. By POI type."""
    poi_value_range: Annotated[Numbers, TASK, check.value_range, BY_POI_TYPE] = (1.0, 100.0)
    """Values are uniform in (low, high). By POI type."""
    poi_change_fraction: Annotated[float, REWARD, check.fraction] = 0.1
    """The share of the POIs that gets a new place and value at each unseeded reset."""
    poi_speed: Annotated[float, TASK, real(0, LARGEST), BY_POI_TYPE] = 0.0
    """How far a POI moves in each step, open or not, in a random direction. Walls reflect it. By
    POI type."""

    world_size: Annotated[float | Numbers, TASK, check.world_size] = 250.0
    """The side of a square, or (width, height)."""
    walls: Annotated[bool, TASK] = True
    """Whether positions are clipped to the world. If not, rovers and POIs may leave it."""
    max_cycles: Annotated[int, TASK, whole(1, MAX_CYCLES)] = 60
    """The steps in an episode."""
    end_when_done: Annotated[bool, TASK] = False
    """End an episode once every POI of positive weight is fully observed."""
    layout: Annotated[Mapping[str, ArrayLike] | PoiLayout | None, TASK] = None
    """Positions, headings, values and the like that last through every reset. An array may have a
    leading axis of worlds."""
    variables: Annotated[VariablesSetting | None, TASK, checked_variables] = None
    """State of your own: for each name, whether there is one per "agent", "target" (POI) or
    "world", and its value at a reset, as in `{"battery": ("agent", 30.0)}`."""
    dynamics: Annotated[Callable[..., object] | None, TASK, function] = None
    """A function that is called once a step for the whole batch, after the moves. It may change
    positions, values and variables, stop rovers, and draw random numbers."""

    observation_radius: Annotated[
        float | Numbers, TASK, one_or_more(check.positive), BY_POI_TYPE
    ] = 15.0
    """A rover that is strictly nearer visits the POI. One number, or one per POI. By POI type."""
    observed_by: Annotated[Sequence[str] | None, TASK, check.type_names, BY_POI_TYPE] = None
    """The rover types whose visits count; by default all. By POI type."""
    team_size: Annotated[
        int | Numbers | Mapping[str, int] | None, TASK, check.team_size, BY_POI_TYPE
    ] = None
    """How many rovers make a team: one number, one per POI, or one per rover type, as `{"blue": 1,
    "green": 2}`, for the nearest that many of each. None is one of each type that observes. Not
    with the heterogeneous rule. By POI type."""
    team_rule: Annotated[RuleName | TeamRule | None, TASK, check.team_rule, BY_POI_TYPE] = None
    """What a window of visits is worth: a name or a `TeamRule`; by default the task's. By POI
    type."""
    alpha: Annotated[float | None, TASK, check.positive, BY_POI_TYPE] = None
    """α, the scale of the encouraged and heterogeneous rules; by default e / β. By POI type."""
    beta_blue: Annotated[float | None, TASK, check.positive] = None
    """The heterogeneous rule's β is this times `beta_green`. None is 1."""
    beta_green: Annotated[float | None, TASK, check.positive] = None
    """The other factor of that β. None is 1."""
    scoring: Annotated[Scoring, TASK, BY_POI_TYPE] = "best"
    """The window that pays: the best, the first full one, the latest, or all. By POI type."""
    open_steps: Annotated[Numbers | None, TASK, check.step_range, BY_POI_TYPE] = None
    """(first, last), inclusive. At other steps a POI is not visited, scored or sensed. By POI
    type."""
    after: Annotated[Sequence[str], TASK, check.type_names, BY_POI_TYPE] = ()
    """A POI is locked until one of each of these POI types has been fully observed. By POI type."""
    poi_weight: Annotated[float, TASK, real(-LARGEST, LARGEST), BY_POI_TYPE] = 1.0
    """Multiplies a POI's worth in every objective, and is not sensed. Below 0 the POI is a hazard,
    which adds nothing to the available value. By POI type."""
    when_observed: Annotated[WhenObserved, TASK, BY_POI_TYPE] = "stay"
    """From the step in which it is fully observed, a POI stays on the sensors, leaves them, or
    moves to a channel of its own, after its type's. No score changes. By POI type."""
    time_window: Annotated[int, TASK, whole(0, MAX_COUNT)] = 5
    """A team's first and last visit are at most this many steps apart, up to 10,000. Scoring costs
    more as it grows, up to the episode's length."""
    visits: Annotated[Visits, TASK] = "all"
    """Whether every visit counts, or only each rover's closest pass."""
    score_start: Annotated[bool, TASK] = False
    """Make the start a step 0 with visits. What it earns is paid with step 1."""
    min_sq_distance: Annotated[float, TASK, check.positive] = 5.0
    """The floor of δ, the squared distance."""
    objective_distance: Annotated[Distance, TASK] = "squared"
    """Whether team rules get δ or √δ. Only where a rule uses distances."""

    reward_mode: Annotated[RewardMode, REWARD, _reward_mode] = "difference"
    """The objective whose change is paid: a name, a reward of your own, or its "module:name" as
    text."""
    reward_timing: Annotated[Timing, REWARD] = "step"
    """Pay after each step, or everything after the last."""
    scale_rewards: Annotated[bool, REWARD] = False
    """Divide rewards by the available value."""
    vector_rewards: Annotated[bool, REWARD] = False
    """Pay an array with an entry per POI type."""
    influence_radius: Annotated[float, REWARD, check.positive] = 5.0
    """Under the indirect rewards, a rover influences those that are at most this far away."""

    senses: Annotated[Sequence[str] | None, INTERFACE, check.type_names, BY_ROVER_TYPE] = None
    """The POI and rover types that can be sensed; by default all. The others' channels read as
    empty. By rover type."""
    sensor_range: Annotated[float | None, INTERFACE, check.positive, BY_ROVER_TYPE] = None
    """Only what is strictly nearer is sensed; by default everything. By rover type."""
    n_sectors: Annotated[int, INTERFACE, whole(1, 360)] = 4
    """The sectors of each channel, anticlockwise, up to 360."""
    sectors: Annotated[Sectors, INTERFACE] = "centred"
    """Whether the first sector is centred on the heading, or begins there."""
    angular_weighting: Annotated[bool, INTERFACE] = True
    """Whether a thing counts less towards the edges of its sector."""
    sensor_falloff: Annotated[Falloff, INTERFACE] = "inverse_square"
    """A thing of value V reads V / δ, V / √δ, V e^(−d / `sensor_scale`) or V. The distance d has no
    floor."""
    sensor_scale: Annotated[float | None, INTERFACE, check.positive] = None
    """The length of the exponential falloff; by default a tenth of the world's longer side."""
    sensor_floor: Annotated[float | None, INTERFACE, check.positive] = None
    """The floor of δ for sensors; by default `min_sq_distance`."""
    sensor_reduce: Annotated[Reduce, INTERFACE] = "sum"
    """How the things that are sensed in one sector, even those of value 0, make its reading."""
    empty_reading: Annotated[float, INTERFACE, real(-LARGEST, LARGEST)] = 0.0
    """What a sector reads when nothing is sensed in it. A failed rover still reads zeros."""
    sensor_noise: Annotated[float, INTERFACE, real(0, LARGEST)] = 0.0
    """σ: a reading is multiplied by max(0, 1 + σ N(0, 1)), before `log_readings`. An empty sector
    gets neither."""
    announce_headings: Annotated[bool, INTERFACE] = False
    """Each rover sends its heading, which a listener reads as its own forward and left."""
    signal_size: Annotated[int, INTERFACE, whole(0, 256)] = 0
    """k, up to 256: an action has k more numbers, clipped to ±1, which the rover sends. A discrete
    action becomes `MultiDiscrete([9, k])`, and its symbol is sent as a 1 among zeros."""
    comm_range: Annotated[float | None, INTERFACE, real(0, LARGEST)] = None
    """Headings, signals and the extra "heard" reach only the rovers that are strictly nearer,
    whatever `senses` says; by default all."""
    loss_probability: Annotated[float, INTERFACE, check.fraction] = 0.0
    """The chance that one listener misses one sender in one step, independent of all others."""
    frame: Annotated[Frame, INTERFACE] = "own"
    """Whether forward is the rover's heading or +x, for sensors and actions alike."""
    log_readings: Annotated[bool, INTERFACE] = False
    """Observe log₁₀(1 + reading / r), where r is what the highest POI value of any type, or a
    rover, reads from the length of the world's longer side."""
    memory_steps: Annotated[int, INTERFACE, whole(0, 16)] = 0
    """Append, for each of up to 16 earlier steps, latest first, the move that the rover asked for
    (forward and left, clipped) and the readings and messages that it had before it. Steps before
    the start hold no move and the first readings."""
    observe_time: Annotated[bool, INTERFACE] = False
    """Append to each observation the share of the episode that is left."""
    observe_type: Annotated[bool, INTERFACE] = False
    """Append, for each rover type after the first, 1 if it is the rover's own and else 0. Needs
    several rover types."""
    extras: Annotated[Sequence[Extra], REWARD, checked_extras] = ()
    """Arrays by agent that join each info: "active", "action_mask" (with discrete actions),
    "heard" and "entities" (without `sensor_noise`)."""
    features: Annotated[FeaturesSetting | None, INTERFACE, checked_features] = None
    """Append entries of your own to each observation: for each name, a function from the batch's
    scene to (worlds, agents) or (worlds, agents, k)."""
    record_trajectories: Annotated[bool, REWARD] = False
    """Keep every step, for `episode()`."""
