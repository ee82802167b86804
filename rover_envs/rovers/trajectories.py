"""A recorded episode, as users get it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from rover_envs.core.frames import frame_by_step
from rover_envs.rovers.config import RoverConfig
from rover_envs.rovers.scene import Scene
from rover_envs.rovers.scoring.objectives import Objectives
from rover_envs.rovers.tables import Tables

if TYPE_CHECKING:
    from pandas import DataFrame

UNCHANGING = "rover_types", "rover_starts", "poi_types", "step", "last_step"


@dataclass(frozen=True)
class Episode:
    """One world's episode so far, as read-only arrays. Row 0 is the start, row t follows step t."""

    config: RoverConfig
    """The settings."""
    scenes: Scene
    """Each field has a leading axis of steps + 1."""
    objectives: Objectives
    """As of the last row."""
    tables: Tables = field(repr=False)
    """The types, with any rule of your own as the env held it."""
    agents: tuple[str, ...]
    """The rovers' names, in the order of the arrays."""

    def __post_init__(self) -> None:
        for array in (*self.objectives, *vars(self.objectives).values()):
            if isinstance(array, np.ndarray):
                array.flags.writeable = False

    @property
    def rover_positions(self) -> np.ndarray:
        """(steps + 1, rovers, 2)."""
        return self.scenes.rover_positions

    @property
    def rover_directions(self) -> np.ndarray:
        """(steps + 1, rovers, 2): headings as unit vectors."""
        return self.scenes.rover_directions

    @property
    def rover_active(self) -> np.ndarray:
        """(steps + 1, rovers): False while it is away, and once it has failed."""
        return self.scenes.rover_active

    @property
    def rover_types(self) -> np.ndarray:
        """(rovers,): the number of each one's type."""
        return self.scenes.rover_types[0]

    @property
    def poi_positions(self) -> np.ndarray:
        """(POIs, 2), at the start."""
        return self.scenes.poi_positions[0]

    @property
    def poi_values(self) -> np.ndarray:
        """(POIs,), at the start."""
        return self.scenes.poi_values[0]

    @property
    def poi_paid(self) -> np.ndarray:
        """(steps + 1, POIs): what each has paid so far."""
        return self.scenes.poi_paid

    @property
    def poi_observed(self) -> np.ndarray:
        """(steps + 1, POIs): whether each has been fully observed."""
        return self.scenes.poi_observed

    def to_frame(self) -> "DataFrame":
        """A row per step and rover. It needs the `pandas` extra.

        Returns:
            The columns `step`, `agent`, `type`, `x`, `y`, `heading` (in radians, anticlockwise
            from +x), `active`, and `team_score` (G so far).
        """
        scenes = self.scenes
        return frame_by_step(
            scenes.step,
            agent=self.agents,
            type=self.tables.per_rover("name"),
            x=scenes.rover_positions[..., 0],
            y=scenes.rover_positions[..., 1],
            heading=np.arctan2(scenes.rover_directions[..., 1], scenes.rover_directions[..., 0]),
            active=scenes.rover_active,
            team_score=scenes.poi_paid.sum(axis=1, keepdims=True),
        )

    def poi_frame(self) -> "DataFrame":
        """A row per step and POI. It needs the `pandas` extra.

        Returns:
            The columns `step`, `poi` (its number), `type`, `x`, `y`, `value`, and `paid`,
            `observed`, `open` and `locked` as in a `Scene`.
        """
        scenes = self.scenes
        return frame_by_step(
            scenes.step,
            poi=np.arange(self.config.n_pois),
            type=self.tables.per_poi("name"),
            x=scenes.poi_positions[..., 0],
            y=scenes.poi_positions[..., 1],
            value=scenes.poi_values,
            paid=scenes.poi_paid,
            observed=scenes.poi_observed,
            open=scenes.poi_open,
            locked=scenes.poi_locked,
        )


def require_rover_episode(function: str, episode: object) -> None:
    """Raise unless `episode` is one that the function of this name can score again."""
    if hasattr(episode, "prey_positions"):
        raise TypeError(
            f"{function}() has no meaning on predator/prey. It changes the team and keeps all "
            "other paths, but predators block each other and the prey, and a capture ends a prey's "
            "path. For what each predator added step by step, see objectives().difference."
        )
    if not isinstance(episode, Episode):
        raise TypeError(f"{function}() takes a rover env's episode(), not {type(episode).__name__}")
