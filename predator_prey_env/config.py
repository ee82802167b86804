"""The settings of the predator/prey task. docs/predator_prey.md says what they mean."""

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

PREY_STRATEGIES = ("random", "linear", "greedy")
OBSERVATIONS = ("features", "binary")
REWARD_MODES = ("system", "local", "difference")
ROLES = ("north", "south", "east", "west")

MAX_GRID_SIZE = 1000
MAX_COUNT = 2000
MAX_STEPS = 10**9
LARGEST = 10**6


@dataclass(frozen=True, kw_only=True)
class PredatorPreyConfig(CheckedFields):
    """The defaults are those of Abramson and Mittu, where they give one."""

    grid_size: int = 20
    n_predators: int = 8
    n_prey: int = 2
    max_cycles: int = 1000
    prey_strategy: str = "random"
    prey_move_probability: float = 0.7
    skip_probability: float | tuple[float, ...] = 0.0
    capabilities: tuple[tuple[float, ...], ...] | None = None

    perception_range: int = 2
    comm_range: float = 7.0
    ttl: int = 2
    lossless: bool = False
    intention_filter: bool = False
    message_size: int = 0
    belief_lifetime: int = 10

    observation: str = "features"
    observed_prey: int | None = None
    observed_predators: int = 3
    reward_mode: str = "system"
    collision_penalty: float = 0.01
    shaping_reward: float = 0.0

    def __post_init__(self) -> None:
        self._clean("grid_size", whole_number, 3, MAX_GRID_SIZE)
        self._clean("perception_range", whole_number, 1, MAX_GRID_SIZE)
        self._clean("n_predators n_prey ttl", whole_number, 1, MAX_COUNT)
        self._clean("message_size observed_predators", whole_number, 0, MAX_COUNT)
        self._clean("max_cycles", whole_number, 1, MAX_STEPS)
        self._clean("belief_lifetime", whole_number, 1, LARGEST)
        self._clean("comm_range collision_penalty shaping_reward", real_number, 0, LARGEST)
        self._clean("lossless intention_filter", flag)
        self._clean("prey_strategy", one_of, PREY_STRATEGIES)
        self._clean("observation", one_of, OBSERVATIONS)
        self._clean("reward_mode", one_of, REWARD_MODES)
        self._clean("prey_move_probability", real_number, 0, 1)
        self._clean("skip_probability", _chance_for_each, self.n_predators)
        self._clean("capabilities", optional(_capabilities), self.n_predators)
        self._clean("observed_prey", optional(whole_number), 1, self.n_prey)
        self._check_room()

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
    def n_animals(self) -> int:
        return self.n_predators + self.n_prey

    @property
    def capability_table(self) -> np.ndarray:
        """C of Eq. 1.1, as (predators, ROLES)."""
        if self.capabilities is None:
            return np.ones((self.n_predators, len(ROLES)))
        return np.array(self.capabilities)


def _chance_for_each(name: str, value: Any, count: int) -> float | tuple[float, ...]:
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0:
        return tuple(map(float, bounded_array(name, value, (count,), 0, 1)))
    return real_number(name, value, 0, 1)


def _capabilities(name: str, value: Any, count: int) -> tuple[tuple[float, ...], ...]:
    table = bounded_array(name, value, (count, len(ROLES)), 0, 1)
    return tuple(tuple(map(float, row)) for row in table)
