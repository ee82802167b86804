"""The settings of the predator/prey task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from predator_prey_env.grid import N_MOVES
from predator_prey_env.rules import (
    VARIATIONS,
    Capture,
    CatchersAfter,
    Moves,
)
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
Observation: TypeAlias = Literal["features", "binary", "cells", "features+cells", "whole"]
RewardMode: TypeAlias = Literal["system", "local", "difference"]
PREY_STRATEGIES = get_args(PreyStrategy)
REWARD_MODES = get_args(RewardMode)
ROLES = ("north", "south", "east", "west")
"""The sides of a prey, in the order of the columns of `capabilities`."""

MAX_GRID_SIZE = 1000
_MAX_SIDE_WITH_WALLS = 500  # a belief's rank holds distances of up to 1,023 moves
MAX_COUNT = 2000
MAX_STEPS = 10**9
LARGEST = 10**6


def _reward_mode(name: str, value: object) -> object:
    return rewards.reward_mode(name, value, REWARD_MODES, (rewards.Batched,))


@dataclass(frozen=True, kw_only=True)
class PredatorPreyConfig(Config):
    """The checked settings of a predator/prey id.

    The defaults are those of `predator_prey_v0`, and so of Abramson and Mittu, where they give one.
    """

    grid_size: Annotated[int, TASK, whole(3, MAX_GRID_SIZE)] = 20
    """Cells along each side of the grid, from 3 to 1000, or to 500 with walls."""
    walls: Annotated[bool, TASK] = False
    """Whether the edges are walls, and a move into one is a stay. Otherwise the grid is a torus."""
    n_predators: Annotated[int, TASK, whole(1, MAX_COUNT)] = 8
    """The number of agents, up to 2000."""
    n_prey: Annotated[int, TASK, whole(1, MAX_COUNT)] = 2
    """The number of prey, up to 2000. On a torus they never enter a cell on the edge."""
    max_cycles: Annotated[int, TASK, whole(1, MAX_STEPS)] = 1000
    """Steps in the longest episode."""
    prey_strategy: Annotated[PreyStrategy, TASK] = "random"
    """Whether a prey takes any free cell, keeps its direction, or flees the nearest predator."""
    prey_move_probability: Annotated[float, TASK, real(0, 1)] = 0.7
    """The chance that a prey tries to move in a step."""
    prey_policy: Annotated[Callable[..., object] | None, TASK, function] = None
    """A function that moves the prey, in place of those two settings. It is called once a step with
    the scene of the whole batch, and returns moves as (worlds, prey)."""
    moves: Annotated[Moves, TASK] = "simultaneous"
    """All move at once; the same, but two may swap cells; they move one at a time, in a random
    order and predators first; or all move at once, and share cells."""
    capture: Annotated[Capture, TASK] = "beside"
    """Who attempts a prey: each predator beside it; those of them that choose a sixth action,
    catch; or each that arrives on its cell, which counts as a capture and leaves the prey there."""
    catchers_needed: Annotated[int, TASK, whole(1, len(ROLES))] = 4
    """How many must attempt a prey in the same step to capture it, from 1 to 4."""
    catchers_after: Annotated[CatchersAfter, TASK] = "hunt"
    """Whether those who made a capture hunt on, stand still for good, or leave the grid."""
    prey_respawn: Annotated[bool, TASK] = False
    """Whether a captured prey returns on a random empty cell, as the next step begins."""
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
    turnover: Annotated[Literal["independent", "waves"], TASK] = "independent"
    """Whether those chances are each predator's own, or those of a wave of one or two predators. In
    waves, `predator_0` never leaves, and the team starts with one more than its least."""
    min_stay: Annotated[int, TASK, whole(0, MAX_STEPS)] = 0
    """In waves, a predator can leave only after more steps than this."""
    layout: Annotated[Mapping[str, ArrayLike] | None, TASK] = None
    """Starts and schedules that last through every reset. An array may have a leading axis of
    worlds."""
    variables: Annotated[VariablesSetting | None, TASK, checked_variables] = None
    """State of your own: for each name, whether there is one per "agent", "target" (prey) or
    "world", and its value at a reset, as in `{"battery": ("agent", 30.0)}`."""
    dynamics: Annotated[Callable[..., object] | None, TASK, function] = None
    """A function that is called once a step for the whole batch, after the moves and captures. It
    may change the `variables`, and draw random numbers."""

    perception_range: Annotated[int, INTERFACE, whole(0, MAX_GRID_SIZE)] = 2
    """How many cells away a predator senses, on each axis: 2 is a 5×5 square. Greedy prey sense as
    far, so with them it is part of the task too."""
    comm_range: Annotated[float | Sequence[float] | np.ndarray, INTERFACE] = 7.0
    """How far a predator's transmission carries, in a straight line, round any torus: one number,
    or one per predator. With 0 it reaches nobody."""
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
    """Offsets and confidences in [−1, 1]; the paper's cell numbers in binary; how many predators
    and prey are on each cell that it senses; the first and the third; or every animal's cell and
    last move, whatever it senses."""
    observed_prey: Annotated[int | None, INTERFACE] = None
    """How many of the nearest known prey an observation shows. None is all."""
    observed_predators: Annotated[int, INTERFACE, whole(0, MAX_COUNT)] = 3
    """How many of the nearest other known predators an observation shows."""
    memory_steps: Annotated[int, INTERFACE, whole(0, 16)] = 0
    """Append, for each of up to 16 earlier steps, latest first, the move that the predator chose,
    as a 1 among zeros, and what it observed before it. Steps before it arrived hold no move and
    its first observation."""
    features: Annotated[FeaturesSetting | None, INTERFACE, checked_features] = None
    """Append entries of your own to each observation: for each name, a function from the batch's
    scene to (worlds, agents) or (worlds, agents, k)."""
    reward_mode: Annotated[RewardMode | rewards.Batched, REWARD, _reward_mode] = "system"
    """What is paid: the team's outcome, a predator's own part, or the difference that it made. Or a
    `credit.Batched` of your own, or its "module:name" as text."""
    capture_reward: Annotated[float, REWARD, real(0, LARGEST)] = 1.0
    """What a capture pays the team. Its catchers have equal shares of it in local rewards."""
    pack_exponent: Annotated[float, REWARD, real(0, 4)] = 0.0
    """A capture by n predators pays `capture_reward` times n to this power."""
    lone_penalty: Annotated[float, REWARD, real(0, LARGEST)] = 0.0
    """The cost of each prey that some attempt, but too few. They share it in local rewards."""
    step_cost: Annotated[float, REWARD, real(0, LARGEST)] = 0.0
    """The cost of one predator that is still hunting after a step."""
    collision_penalty: Annotated[float, REWARD, real(0, LARGEST)] = 0.01
    """The cost of one predator being held back for one step."""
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
        self._check_rules()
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

    def _changed_among(self, *names: str) -> list[str]:
        """Those of these settings that do not have their default."""
        return [name for name in names if getattr(self, name) != getattr(type(self), name)]

    def _refuse(self, reason: str, *names: str) -> None:
        for name in self._changed_among(*names):
            raise InapplicableError(name, reason)

    def _check_rules(self) -> None:
        """Refuse the settings that have no meaning beside the others."""
        if self.walls and self.grid_size > _MAX_SIDE_WITH_WALLS:
            raise ValueError(f"with walls, grid_size must be at most {_MAX_SIDE_WITH_WALLS}")
        if self.capture == "arrive":
            if self.moves != "unhindered" or self.catchers_after == "hunt":
                raise ValueError(
                    'capture="arrive" needs moves="unhindered", to enter a prey\'s cell, and '
                    'catchers_after="freeze" or "leave", since a predator arrives once'
                )
            unused = (
                "catchers_needed",
                "prey_respawn",
                "pack_exponent",
                "lone_penalty",
                "capabilities",
            )
            self._refuse("each predator arrives on its own, and the prey stays", *unused)
        if self.catchers_needed == 1:
            self._refuse("a single predator is enough for a capture", "lone_penalty")
        if self.prey_policy is not None:
            self._refuse("prey_policy moves the prey", "prey_strategy", "prey_move_probability")
        if not self.has_slots:
            reason = f"observation={self.observation!r} has no slots"
            self._refuse(reason, "observed_prey", "observed_predators", "intention_filter")
        if self.turnover == "independent":
            self._refuse('only turnover="waves" has one', "min_stay")
        elif self.team_range is None or self.team_range[0] < 1:
            raise InapplicableError("turnover", "waves need a team_range that starts at 1 or more")
        elif self.catchers_after != "hunt":
            raise InapplicableError("turnover", 'waves need catchers_after="hunt"')

    def _check_room(self) -> None:
        size = self.grid_size
        if self.n_animals > size**2:
            raise ValueError(
                f"{self.n_predators} predators and {self.n_prey} prey do not fit "
                f"in the {size**2} cells of a {size}×{size} grid"
            )
        if self.prey_respawn and self.n_animals >= (room := (size - 2 * self._prey_margin) ** 2):
            raise ValueError(
                f"prey_respawn needs an empty cell, but {self.n_animals} animals can fill "
                f"the {room} cells that prey may enter"
            )
        if self.n_prey > (size - 2) ** 2 and not self.walls:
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
    def loses_agents(self) -> bool:
        """Whether the task's own rules take agents away."""
        return self.catchers_after == "leave"

    @property
    def lap(self) -> int:
        """The `size` for `offset` and `distance`. With walls, it is so large that no way wraps."""
        return self.grid_size * (2 if self.walls else 1)

    @property
    def _prey_margin(self) -> int:
        return 0 if self.walls else 1

    @property
    def has_slots(self) -> bool:
        """Whether an observation shows the nearest animals that a predator knows of."""
        return self.observation not in ("cells", "whole")

    @property
    def variations(self) -> list[str]:
        """The settings by which its rules, or its kind of observation, depart from the paper's."""
        of_the_paper = self.observation in ("features", "binary")
        return self._changed_among(*VARIATIONS) + ([] if of_the_paper else ["observation"])

    @property
    def most_captures(self) -> int | None:
        """The most that `team_score` can be, or None if only time limits it."""
        if self.capture == "arrive":
            return self.n_predators
        limits = [] if self.prey_respawn else [self.n_prey]
        if self.catchers_after != "hunt":
            limits.append(max(self.n_predators // self.catchers_needed, 1))
        return min(limits, default=None)

    @property
    def layout_limits(self) -> layouts.Limits:
        """Each layout key's shape, and its least and greatest entry."""
        margin = self._prey_margin
        return {
            "predator_positions": ((self.n_predators, 2), 0, self.grid_size - 1),
            "prey_positions": ((self.n_prey, 2), margin, self.grid_size - 1 - margin),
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
        n_moves = N_MOVES + (self.capture == "catch")
        return (n_moves, n_symbols) if n_symbols else (n_moves,)

    @property
    def capability_table(self) -> np.ndarray:
        """C of Eq. 1.1, as (predators, ROLES)."""
        if self.capabilities is None:
            return np.ones((self.n_predators, len(ROLES)))
        return np.array(self.capabilities)
