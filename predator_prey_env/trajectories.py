"""Recorded episodes, as users get them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.scene import Scene
from predator_prey_env.scoring.objectives import Objectives
from predator_prey_env.state import NOBODY
from rover_envs.core.frames import frame_by_step

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Episode:
    """One world's episode so far, as read-only arrays. Row 0 is the start, row t follows step t."""

    config: PredatorPreyConfig
    """The settings."""
    scenes: Scene
    """Every field has a leading axis of steps + 1."""
    objectives: Objectives
    """After the last step."""
    agents: tuple[str, ...]
    """The predators' names, in the order of the arrays."""
    capture_cells: np.ndarray
    """(prey, 2): where each was captured, or (−1, −1) while it is free."""

    @property
    def predator_positions(self) -> np.ndarray:
        """(steps + 1, predators, 2), with (−1, −1) while a predator is away."""
        return self.scenes.predator_positions

    @property
    def prey_positions(self) -> np.ndarray:
        """(steps + 1, prey, 2), with (−1, −1) from a prey's capture on."""
        return self.scenes.prey_positions

    def to_frame(self) -> "DataFrame":
        """A row per step and predator. It needs the `pandas` extra.

        Returns:
            The columns `step`, `agent`, `x`, `y`; `collided`, `captures` and `symbol` of that step,
            as in a `Scene`; `team_score` (the captures so far); and `active`.
        """
        scenes = self.scenes
        return frame_by_step(
            scenes.step,
            agent=self.agents,
            x=scenes.predator_positions[..., 0],
            y=scenes.predator_positions[..., 1],
            collided=scenes.predator_collided,
            captures=scenes.predator_captures,
            symbol=scenes.predator_symbols,
            team_score=self._team_scores()[:, None],
            active=scenes.predator_active,
        )

    def _team_scores(self) -> np.ndarray:
        if self.config.capture == "arrive":
            return self.scenes.predator_captures.sum(axis=1).cumsum()
        captured = self.scenes.prey_captured.sum(axis=1)
        return captured.cumsum() if self.config.prey_respawn else captured

    def prey_frame(self) -> "DataFrame":
        """A row per step and prey. It needs the `pandas` extra.

        Returns:
            The columns `step`, `prey` (its number), `x`, `y` and `captured`. A captured prey keeps
            the cell of its capture.
        """
        x, y = np.moveaxis(prey_cells(self.scenes, self.capture_cells), -1, 0)
        numbers, captured = np.arange(self.config.n_prey), self.scenes.prey_captured
        return frame_by_step(self.scenes.step, prey=numbers, x=x, y=y, captured=captured)


def capture_cells_of(prey: np.ndarray) -> np.ndarray:
    """From one world's records of its prey, which stay where they were captured."""
    cells = np.where(prey["captured_at"][:, None] > 0, np.c_[prey["x"], prey["y"]], NOBODY)
    cells.flags.writeable = False
    return cells


def prey_cells(scenes: Scene, capture_cells: np.ndarray) -> np.ndarray:
    """(steps, prey, 2): where each is, or where it was captured."""
    return np.where(scenes.prey_positions == NOBODY, capture_cells, scenes.prey_positions)
