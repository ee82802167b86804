"""Recorded episodes, as users get them."""

from dataclasses import dataclass

import numpy as np

from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.scene import Scene
from predator_prey_env.scoring.objectives import Objectives
from rover_envs.core.recording import Recorder


@dataclass(frozen=True)
class Episode:
    """One world's episode so far, as read-only arrays. Row 0 is the start, row t follows step t."""

    config: PredatorPreyConfig
    """The settings."""
    scenes: Scene
    """Every field has a leading axis of steps + 1."""
    objectives: Objectives
    """After the last step."""

    @property
    def predator_positions(self) -> np.ndarray:
        """(steps + 1, predators, 2)."""
        return self.scenes.predator_positions

    @property
    def prey_positions(self) -> np.ndarray:
        """(steps + 1, prey, 2), with (−1, −1) from a prey's capture on."""
        return self.scenes.prey_positions


def new_recorder(no_worlds: Scene, n_worlds: int, n_steps: int) -> Recorder:
    """`no_worlds` is a scene that gives the shapes and types."""
    changing = {
        name: (field.shape[1:], field.dtype)
        for name, field in no_worlds._asdict().items()
        if field.ndim > 1
    }
    return Recorder(changing, n_worlds, n_steps)
