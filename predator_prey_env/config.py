"""The settings of the predator/prey task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from predator_prey_env.grid import N_MOVES
from rover_envs.core import layouts, rewards, roster
from rover_envs.core.config import INTERFACE, REWARD, TASK, Config, InapplicableError, Settings
from rover_envs.core.extras import Extra, checked_extras
from rover_envs.core.features import FeaturesSetting, checked_features
from rover_envs.core.validation import (
    as_array,
    bounded_array,
    function,
    is_list,
    optional,
    real,
    real_number,
    whole,
)
from rover_envs.core.variables import VariablesSetting, checked_variables

PreyStrategy: TypeAlias = Literal["random", "linear", "greedy"]
Observation: TypeAlias = Literal["features", "binary"]
RewardMode: TypeAlias = Literal["system", "local", "difference"]
PREY_STRATEGIES = get_args(PreyStrategy)
REWARD_MODES = get_args(RewardMode)
ROLES = ("north", "south", "east", "west")
"""The sides of a prey, in the order of the columns of `capabilities`."""

MAX_GRID_SIZE = 1000
MAX_COUNT = 2000
MAX_STEPS = 10**9
LARGEST = 10**6


def _reward_mode(name: str, value: object) -> object:
    return rewards.reward_mode(name, value, REWARD_MODES, (rewards.Batched,))


@dataclass(frozen=True, kw_only=True)
class PredatorPreyConfig(Config):
    """The checked settings of `predator_prey_v0`.

    The defaults are those of Abramson and Mittu, where they give one.
    """

    grid_size: Annotated[int, TASK, whole(3, MAX_GRID_SIZE)] = 20
    """Cells along each side of the torus, from 3 to 1000."""
    n_predators: Annotated[int, TASK, whole(1, MAX_COUNT)] = 8
    """The number of agents, up to 2000."""
    n_prey: Annotated[int, TASK, whole(1, MAX_COUNT)] = 2
    """The number of prey, up to 2000. They never enter a cell on the edge."""
    max_cycles: Annotated[int, TASK, whole(1, MAX_STEPS)] = 1000
    """Steps in the longest episode."""
    prey_strategy: Annotated[PreyStrategy, TASK] = "random"
    """Whether a prey takes any free cell, keeps its direction, or flees the nearest predator."""
    prey_move_probability: Annotated[float, TASK, real(0, 1)] = 0.7
    """The chance that a prey tries to move in a step."""
    skip_probability: Annotated[float | Sequence[float] | np.ndarray, TASK] = 0.0
    """The chance that a predator's move becomes a stay: one number, or one per predator."""
    capabilities: Annotated[Sequence[Sequence[float]] | np.ndarray | None, TASK] = None
    """How well each predator can take a prey's north, south, east and west, from 0 to 1: a row per
    predator, the paper's C. None is all 1."""
    team_range: Annotated[Sequence[int] | np.ndarray | None, TASK, roster.team_range] = None
    """(least, greatest): each episode starts with a random team of a size in this range, and chance
    keeps it there. By default all start, and at least one stays."""
    join_probability: Annotated[float, TASK, real(0, 1)] = 0.0
    """The chance in each step that a predator which is away joins the team."""
    leave_probability: Annotated[float, TASK, real(0, 1)] = 0.0
    """The chance in each step that a predator which is there leaves the team."""
    layout: Annotated[Mapping[str, ArrayLike] | None, TASK] = None
    """Starts and schedules that last through every reset. An array may have a leading axis of
    worlds."""
    variables: Annotated[VariablesSetting | None, TASK, checked_variables] = None
    """State of your own: for each name, whether there is one per "agent", "target" (prey) or
    "world", and its value at a reset, as in `{"battery": ("agent", 30.0)}`."""
    dynamics: Annotated[Callable[..., object] | None, TASK, function] = None
    """A function that is called once a step for the whole batch, after the moves and captures. It
    may change the `variables`, and draw random numbers."""

    perception_range: Annotated[int, INTERFACE, whole(1, MAX_GRID_SIZE)] = 2
    """How many cells away a predator senses, on each axis: 2 is a 5×5 square. Greedy prey sense as
    far, so with them it is part of the task too."""
    comm_range: Annotated[float | Sequence[float] | np.ndarray, INTERFACE] = 7.0
    """How far a predator's transmission carries, in a straight line round the torus: one number, or
    one per predator. With 0 it reaches nobody."""
    ttl: Annotated[int, INTERFACE, whole(1, MAX_COUNT)] = 2
    """How many hops a message may travel."""
    lossless: Annotated[bool, INTERFACE] = False
    """Whether reception is the same throughout the range. Otherwise it fades with distance."""
    loss_probability: Annotated[float, INTERFACE, real(0, 1)] = 0.0
    """The chance that a transmission is dropped on its way to a receiver, on top of any fading."""
    message_delay: Annotated[int, INTERFACE, whole(0, LARGEST)] = 0
    """Steps from the sending of a message until it arrives, whatever its hops."""
    share_sightings: Annotated[bool, INTERFACE] = True
    """Whether a message tells where its origin is and what it senses, or holds only the symbol."""
    intention_filter: Annotated[bool, INTERFACE] = False
    """Whether a predator that is after a prey ignores those who are not after the same one."""
    message_size: Annotated[int, INTERFACE, whole(0, MAX_COUNT)] = 0
    """How many symbols a predator can choose from, to send one with its message."""
    allow_silence: Annotated[bool | None, INTERFACE] = None
    """Whether an action can send nothing. None allows it if there is a `message_cost`."""
    message_cost: Annotated[float, REWARD, real(0, LARGEST)] = 0.0
    """The cost of one predator not staying silent for one step."""
    belief_lifetime: Annotated[int, INTERFACE, whole(1, LARGEST)] = 10
    """Steps from a sighting until the belief in it expires."""

    observation: Annotated[Observation, INTERFACE] = "features"
    """Offsets and confidences in [−1, 1], or the paper's cell numbers in binary."""
    observed_prey: Annotated[int | None, INTERFACE] = None
    """How many of the nearest known prey an observation shows. None is all."""
    observed_predators: Annotated[int, INTERFACE, whole(0, MAX_COUNT)] = 3
    """How many of the nearest other known predators an observation shows."""
    features: Annotated[FeaturesSetting | None, INTERFACE, checked_features] = None
    """Append entries of your own to each observation: for each name, a function from the batch's
    scene to (worlds, agents) or (worlds, agents, k)."""
    reward_mode: Annotated[RewardMode | rewards.Batched, REWARD, _reward_mode] = "system"
    """What is paid: the team's outcome, a predator's own part, or the difference that it made. Or a
    `credit.Batched` of your own, or its "module:name" as text."""
    collision_penalty: Annotated[float, REWARD, real(0, LARGEST)] = 0.01
    """The cost of one predator being held back for one step. A capture pays 1."""
    shaping_reward: Annotated[float, REWARD, real(0, LARGEST)] = 0.0
    """Paid to a predator, in any mode, for each cell that it gains on the nearest prey."""
    extras: Annotated[Sequence[Extra], REWARD, checked_extras] = ()
    """Arrays by agent that join each info: "active", "action_mask", "heard" and "entities"."""
    record_trajectories: Annotated[bool, REWARD] = False
    """Keep every step, for `episode()`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._clean("skip_probability", partial(self._number_for_each, high=1))
        self._clean("comm_range", partial(self._number_for_each, high=LARGEST))
        self._clean("capabilities", optional(self._capabilities))
        self._clean("observed_prey", optional(whole(1, self.n_prey)))
        self._check_room()
        roster.check_turnover(self, self.n_predators)
        if self.layout is not None:
            object.__setattr__(self, "layout", layouts.as_setting(self.layout, self.layout_limits))
        if self.dynamics is not None and self.variables is None:
            raise InapplicableError("dynamics", "on predator/prey it can change only `variables`")
        if self.intention_filter and not self.share_sightings:
            raise ValueError(
                "intention_filter needs share_sightings=True: a bare symbol names no prey"
            )

    def _number_for_each(self, name: str, value: object, high: float) -> float | tuple[float, ...]:
        if not is_list(value):
            return real_number(name, value, 0, high)
        shape, given = (self.n_predators,), as_array(name, value).shape
        if given != shape:
            raise ValueError(
                f"{name} must have shape {shape}, not {given}: give one number, or one for each of "
                f"the {self.n_predators} predators. A trained team brings the {name} that it had, "
                "unless you give another"
            )
        return tuple(map(float, bounded_array(name, value, shape, 0, high)))

    def _capabilities(self, name: str, value: object) -> tuple[tuple[float, ...], ...]:
        table = bounded_array(name, value, (self.n_predators, len(ROLES)), 0, 1)
        return tuple(tuple(map(float, row)) for row in table)

    def _check_room(self) -> None:
        size = self.grid_size
        if self.n_animals > size**2:
            raise ValueError(
                f"{self.n_predators} predators and {self.n_prey} prey do not fit "
                f"in the {size**2} cells of a {size}×{size} grid"
            )
        if self.n_prey > (size - 2) ** 2:
            raise ValueError(
                f"{self.n_prey} prey do not fit in the {(size - 2) ** 2} cells "
                f"off the edge of a {size}×{size} grid"
            )

    @property
    def interface(self) -> Settings:
        """The settings of the interface. Passed to any id, they give it this one."""
        return super().interface | {"allow_silence": self.silence is not None}

    @property
    def task_settings(self) -> Settings:
        """All that decides the task, as data to compare with another config's."""
        settings = super().task_settings
        if self.prey_strategy == "greedy":
            settings["perception_range"] = self.perception_range
        return settings

    @property
    def agent_types(self) -> np.ndarray:
        """The number of each agent's type. All predators are of one."""
        return np.zeros(self.n_predators, int)

    @property
    def n_targets(self) -> int:
        """How many prey there are."""
        return self.n_prey

    @property
    def n_animals(self) -> int:
        """Predators and prey together."""
        return self.n_predators + self.n_prey

    @property
    def layout_limits(self) -> layouts.Limits:
        """Each layout key's shape, and its least and greatest entry."""
        return {
            "predator_positions": ((self.n_predators, 2), 0, self.grid_size - 1),
            "prey_positions": ((self.n_prey, 2), 1, self.grid_size - 2),  # off the edge
            **roster.schedule_limits(self.n_predators),
        }

    @property
    def silence(self) -> int | None:
        """The second part of an action that sends nothing, if any. It follows the symbols."""
        allowed = self.message_cost > 0 if self.allow_silence is None else self.allow_silence
        return max(self.message_size, 1) if allowed else None

    @property
    def action_counts(self) -> tuple[int, ...]:
        """The choices in each part of an action: the move, and then any symbols and silence."""
        n_symbols = self.message_size if self.silence is None else self.silence + 1
        return (N_MOVES, n_symbols) if n_symbols else (N_MOVES,)

    @property
    def capability_table(self) -> np.ndarray:
        """C of Eq. 1.1, as (predators, ROLES)."""
        if self.capabilities is None:
            return np.ones((self.n_predators, len(ROLES)))
        return np.array(self.capabilities)
