"""Pictures of a rover world."""

from collections import deque
from itertools import pairwise
from typing import Any

import numpy as np

from rover_envs.core import canvas as paint
from rover_envs.core.batch import one_world
from rover_envs.core.canvas import BAND, FIELD, MARGIN, SIDE, Canvas, Colour, blend
from rover_envs.core.validation import whole_number
from rover_envs.rovers.config import RoverConfig
from rover_envs.rovers.scene import Scene
from rover_envs.rovers.trajectories import Episode

_TYPE_COLOURS = (paint.BLUE, paint.GREEN)
_ARROWHEAD = np.array([8, -5 + 5j, -2.5, -5 - 5j])
_TRAIL_STEPS, _TRAIL_SHADES = 200, 6


class RoverRenderer:
    """Draws one world of a batch, with the trails of its last steps."""

    def __init__(self, batch: Any, world: int) -> None:
        self._batch, self._world = batch, world
        self._trail: deque[np.ndarray] = deque(maxlen=_TRAIL_STEPS)

    def record(self) -> None:
        scene = self._scene()
        if scene.step == 0:
            self._trail.clear()
        self._trail.append(scene.rover_positions)

    def draw(self) -> np.ndarray:
        scene = self._scene()
        trail = np.array(self._trail or [scene.rover_positions])
        return draw_scene(self._batch.config, scene, trail)

    def _scene(self) -> Scene:
        return one_world(self._batch.scene(slice(self._world, self._world + 1)), 0)


def draw_episode(episode: Episode, step: int | None = None) -> np.ndarray:
    """The frame after `step`, by default the last, with whole trails up to it."""
    last = len(episode.rover_positions) - 1
    step = last if step is None else whole_number("step", step, 0, last)
    scene = one_world(episode.scenes, step)
    return draw_scene(episode.config, scene, episode.rover_positions[: step + 1])


def episode_frames(episode: Episode) -> list[np.ndarray]:
    """A frame for the start and for each step."""
    return [draw_episode(episode, step) for step in range(len(episode.rover_positions))]


def draw_scene(config: RoverConfig, scene: Scene, trail: np.ndarray) -> np.ndarray:
    """One frame. `trail` is (steps, rovers, 2), oldest first."""
    canvas = Canvas(SIDE + 2 * MARGIN, SIDE + 2 * BAND)
    scale = SIDE / max(config.tables().size)

    def pixels(positions: np.ndarray) -> np.ndarray:
        return positions * (scale, -scale) + (MARGIN, BAND + SIDE)

    canvas.rectangle(FIELD, paint.WHITE)
    canvas.clip(FIELD)
    pois = pixels(scene.poi_positions)
    radii = config.tables().per_poi("observation_radius") * scale
    radii = radii.clip(max=2 * SIDE)  # any larger covers the field just the same
    for shade, width in ((0.92, 0), (0.7, 1)):
        for centre, radius in zip(pois, radii, strict=True):
            canvas.circle(centre, radius, blend(paint.ORANGE, paint.WHITE, shade), width)
    canvas.clip(None)
    canvas.rectangle(FIELD, paint.FAINT, 1)

    colours = [_TYPE_COLOURS[kind % 2] for kind in scene.rover_types]
    _draw_trails(canvas, pixels(trail), colours)
    sizes = 3 + 7 * np.sqrt(scene.poi_values / (scene.poi_values.max() or 1))
    for centre, size, share in zip(pois, sizes, scene.poi_earned, strict=True):
        _draw_poi(canvas, centre, size, share)
    rovers = pixels(scene.rover_positions), scene.rover_directions, scene.rover_active, colours
    for centre, direction, active, colour in zip(*rovers, strict=True):
        _draw_rover(canvas, centre, direction, colour if active else paint.MUTED)

    _draw_header(canvas, scene)
    _draw_legend(canvas, config, anyone_failed=not scene.rover_active.all())
    return canvas.pixels()


def _draw_trails(canvas: Canvas, trail: np.ndarray, colours: list[Colour]) -> None:
    """Older stretches are paler, and lie underneath."""
    cuts = np.linspace(0, len(trail) - 1, _TRAIL_SHADES + 1).astype(int)
    for (start, end), paleness in zip(
        pairwise(cuts), np.linspace(0.86, 0.4, _TRAIL_SHADES), strict=True
    ):
        shades = {colour: blend(colour, paint.WHITE, paleness) for colour in _TYPE_COLOURS}
        for rover, colour in enumerate(colours):
            canvas.line(trail[start : end + 1, rover], shades[colour], 1)


def _draw_poi(canvas: Canvas, centre: Any, size: float, earned: float) -> None:
    canvas.circle(centre, size, paint.WHITE)
    if earned > 0.005:
        angles = np.linspace(0, 2 * np.pi * min(earned, 1), 32)
        rim = centre + size * np.stack([np.sin(angles), -np.cos(angles)], axis=1)
        canvas.polygon([centre, *rim], paint.ORANGE)
    canvas.circle(centre, size + 0.5, paint.RED, 1)


def _draw_rover(canvas: Canvas, centre: Any, direction: Any, colour: Colour) -> None:
    corners = _ARROWHEAD * complex(direction[0], -direction[1]) + complex(*centre)
    outline = np.stack([corners.real, corners.imag], axis=1)
    canvas.polygon(outline, paint.WHITE, 1.5)
    canvas.polygon(outline, colour)


def _draw_header(canvas: Canvas, scene: Scene) -> None:
    share = scene.poi_paid.sum() / (scene.poi_available.sum() or 1)
    observed = f"{scene.poi_observed.sum()} of {len(scene.poi_observed)} POIs fully observed"
    y = BAND / 2
    canvas.text(f"{share:.0%} of the available value", (MARGIN, y), 26)
    progress = f"{observed}  ·  step {scene.step} of {scene.last_step}"
    canvas.text(progress, (MARGIN + SIDE, y + 1), 19, paint.MUTED, "midright")


def _draw_legend(canvas: Canvas, config: RoverConfig, anyone_failed: bool) -> None:
    x, y = MARGIN + 8.0, SIDE + 1.5 * BAND
    rovers = list(zip(config.rover_counts, _TYPE_COLOURS, strict=False))
    for name, colour in rovers + [("failed", paint.MUTED)] * anyone_failed:
        _draw_rover(canvas, (x, y), (1, 0), colour)
        x += 40 + canvas.text(name, (x + 14, y), 19, paint.MUTED)
    _draw_poi(canvas, np.array([x, y]), 8, 0.7)
    x += 44 + canvas.text("POI: size is value, fill is earned", (x + 15, y), 19, paint.MUTED)
    canvas.circle((x, y), 11, blend(paint.ORANGE, paint.WHITE, 0.85))
    canvas.circle((x, y), 11, blend(paint.ORANGE, paint.WHITE, 0.6), 1)
    canvas.text("its radius", (x + 17, y), 19, paint.MUTED)
