"""Pictures of a rover world."""

from collections import deque
from typing import TYPE_CHECKING

import numpy as np

from rover_envs.core.batch import one_world
from rover_envs.core.validation import whole_number
from rover_envs.rovers.render.painter import Painter
from rover_envs.rovers.scene import Scene
from rover_envs.rovers.trajectories import Episode

if TYPE_CHECKING:
    from rover_envs.rovers.batch import RoverBatch

_TRAIL_STEPS = 200


class RoverRenderer:
    """Draws one world of a batch, with the trails of its last steps."""

    def __init__(self, batch: "RoverBatch", world: int) -> None:
        self._batch, self._world = batch, world
        self._painter = Painter(batch.config.tables())
        self._trail: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_TRAIL_STEPS)

    def record(self) -> None:
        scene = self._scene()
        if scene.step == 0:
            self._trail.clear()
        self._trail.append((scene.rover_positions, scene.poi_positions))

    def draw(self) -> np.ndarray:
        scene = self._scene()
        trail = self._trail or [(scene.rover_positions, scene.poi_positions)]
        rovers, pois = zip(*trail, strict=True)
        return self._painter.draw(scene, np.array(rovers), np.array(pois))

    def _scene(self) -> Scene:
        return one_world(self._batch.scene(slice(self._world, self._world + 1)), 0)


def draw_episode(episode: Episode, step: int | None = None) -> np.ndarray:
    """Draw one moment of an episode, with whole trails up to it.

    Args:
        episode: From `env.episode()`.
        step: The frame shows the world after this step; by default the last.

    Returns:
        The frame as (height, width, 3) bytes.
    """
    last = len(episode.rover_positions) - 1
    step = last if step is None else whole_number("step", step, 0, last)
    return _draw(Painter(episode.tables), episode.scenes, step)


def episode_frames(episode: Episode) -> list[np.ndarray]:
    """Draw a whole episode.

    Args:
        episode: From `env.episode()`.

    Returns:
        A frame for the start and for each step, all of one size.
    """
    painter, scenes = Painter(episode.tables), episode.scenes
    return [_draw(painter, scenes, step) for step in range(len(scenes.rover_positions))]


def _draw(painter: Painter, scenes: Scene, step: int) -> np.ndarray:
    trails = scenes.rover_positions[: step + 1], scenes.poi_positions[: step + 1]
    return painter.draw(one_world(scenes, step), *trails)
