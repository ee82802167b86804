"""One frame: a header, the world, and the legend."""

import math
from itertools import pairwise

import numpy as np

from rover_envs.core import canvas as paint
from rover_envs.core.canvas import BAND, LEGEND_ROW_HEIGHT, MARGIN, SIDE, Canvas, blend
from rover_envs.rovers.render import symbols
from rover_envs.rovers.render.legend import legend_of
from rover_envs.rovers.scene import Scene
from rover_envs.rovers.tables import Tables

_TRAIL_SHADES = 6
_VIDEO_BLOCK = 16  # codecs want each side to be a multiple of this
_BREATHING_ROOM = 1.1  # round all that is shown of a world without walls


class Painter:
    """Draws the frames of one scenario, all of one size. It keeps only plain data."""

    def __init__(self, tables: Tables) -> None:
        self._size = np.array(tables.size)
        self._walls = tables.config.walls
        sides = self._size * SIDE / self._size.max() if self._walls else (SIDE, SIDE)
        width, height = (max(round(side), 2) for side in sides)
        self._field = MARGIN + (SIDE - width) / 2, BAND, width, height
        self._legends = [legend_of(tables, anyone_absent) for anyone_absent in (False, True)]
        needed = 2 * BAND + height + LEGEND_ROW_HEIGHT * (max(map(len, self._legends)) - 1)
        self._height = math.ceil(needed / _VIDEO_BLOCK) * _VIDEO_BLOCK

        self._shapes = [symbols.rover_shape(kind, tables) for kind in tables.rover_types]
        self._colours = [symbols.rover_colour(kind) for kind in tables.rover_types]
        styles = symbols.poi_styles(tables)
        self._styles = [styles[kind] for kind in tables.poi_types]
        self._radii = tables.per_poi("observation_radius")
        self._is_hazard = tables.per_poi("poi_weight") < 0
        fates = tables.per_poi("when_observed")
        self._vanishes, self._is_flagged = fates == "vanish", fates == "flag"

    def draw(self, scene: Scene, rover_trails: np.ndarray, poi_trails: np.ndarray) -> np.ndarray:
        """The frame as bytes. Trails are (steps, things, 2), oldest first."""
        canvas = Canvas(SIDE + 2 * MARGIN, self._height)
        scale, origin = self._view(rover_trails, poi_trails)

        def pixels(positions: np.ndarray) -> np.ndarray:
            return positions * (scale, -scale) + origin

        pois = pixels(scene.poi_positions)
        gone = self._vanishes & scene.poi_observed
        canvas.rectangle(self._field, paint.WHITE)
        canvas.clip(self._field)
        radii = (self._radii * scale).clip(max=2 * SIDE)  # any larger covers the field all the same
        self._draw_radii(canvas, scene, pois, radii, gone)
        canvas.clip(None)
        if self._walls:
            canvas.rectangle(self._field, paint.FAINT, 1)
        else:
            corners = self._size * [(0, 0), (1, 0), (1, 1), (0, 1)]
            symbols.dashed_outline(canvas, pixels(corners), blend(paint.MUTED, paint.WHITE, 0.4))

        for poi in np.flatnonzero((poi_trails != poi_trails[0]).any(axis=(0, 2))):
            colour = blend(self._styles[poi].rim, paint.WHITE, 0.45)
            for dot in pixels(poi_trails[:, poi]):
                canvas.circle(dot, 1, colour)
        self._draw_trails(canvas, pixels(rover_trails))
        sizes = 3 + 7 * np.sqrt(scene.poi_values / (scene.poi_values.max() or 1))
        self._draw_pois(canvas, scene, pois, sizes, gone)
        for rover, at in enumerate(pixels(scene.rover_positions)):
            colour = self._colours[rover] if scene.rover_active[rover] else paint.MUTED
            symbols.rover(canvas, at, self._shapes[rover], colour, scene.rover_directions[rover])
        self._draw_badges(canvas, scene, pois, sizes)

        self._draw_header(canvas, scene)
        canvas.legend(self._legends[not scene.rover_active.all()], BAND + self._field[3])
        return canvas.pixels()

    def _view(self, *trails: np.ndarray) -> tuple[float, np.ndarray]:
        """The pixels per unit, and the pixel of (0, 0). Without walls, it widens to hold all."""
        left, top, width, height = self._field
        if self._walls:
            return SIDE / self._size.max(), np.array([left, top + height])
        points = np.concatenate([[(0, 0), self._size], *(each.reshape(-1, 2) for each in trails)])
        low, high = points.min(axis=0), points.max(axis=0)
        scale = SIDE / (high - low).max() / _BREATHING_ROOM
        return scale, (left + width / 2, top + height / 2) - (low + high) / 2 * (scale, -scale)

    def _draw_radii(
        self, canvas: Canvas, scene: Scene, pois: np.ndarray, radii: np.ndarray, gone: np.ndarray
    ) -> None:
        """Tinted where a visit can pay, hatched where it costs, dashed where it does nothing."""
        counts = scene.poi_open & ~scene.poi_locked
        tinted, hatched = counts & ~gone & ~self._is_hazard, counts & ~gone & self._is_hazard
        for shown, paleness, width in ((tinted, 0.92, 0), (tinted | hatched, 0.7, 1)):
            colours = {each: blend(each.colour, paint.WHITE, paleness) for each in {*self._styles}}
            for poi in np.flatnonzero(shown):
                canvas.circle(pois[poi], radii[poi], colours[self._styles[poi]], width)
        for poi in np.flatnonzero(hatched):
            symbols.hatching(canvas, pois[poi], radii[poi], blend(paint.RED, paint.WHITE, 0.7))
        for poi in np.flatnonzero(~counts & ~gone):
            colour = self._styles[poi].colour if scene.poi_open[poi] else paint.MUTED
            symbols.dashed_circle(canvas, pois[poi], radii[poi], blend(colour, paint.WHITE, 0.35))

    def _draw_trails(self, canvas: Canvas, trail: np.ndarray) -> None:
        """Older stretches are paler, and lie underneath."""
        cuts = np.linspace(0, len(trail) - 1, _TRAIL_SHADES + 1).astype(int)
        for (start, end), paleness in zip(
            pairwise(cuts), np.linspace(0.86, 0.4, _TRAIL_SHADES), strict=True
        ):
            shades = {colour: blend(colour, paint.WHITE, paleness) for colour in {*self._colours}}
            for rover, colour in enumerate(self._colours):
                canvas.line(trail[start : end + 1, rover], shades[colour], 1)

    def _draw_pois(
        self, canvas: Canvas, scene: Scene, pois: np.ndarray, sizes: np.ndarray, gone: np.ndarray
    ) -> None:
        fills = np.where(self._is_hazard, scene.poi_paid < 0, scene.poi_earned)
        moving = np.hypot(*scene.poi_velocities.T) > 0
        for poi, style in enumerate(self._styles):
            if gone[poi]:
                style = symbols.vanished(style)
            elif not scene.poi_open[poi]:
                style = symbols.closed(style)
            if moving[poi]:
                symbols.arrow(canvas, pois[poi], scene.poi_velocities[poi], sizes[poi], style.rim)
            symbols.poi(canvas, pois[poi], style, sizes[poi], fills[poi])

    def _draw_badges(
        self, canvas: Canvas, scene: Scene, pois: np.ndarray, sizes: np.ndarray
    ) -> None:
        """A POI's letter stands below it, and its states above."""
        if self._styles[0].letter:
            for style, (x, y), size in zip(self._styles, pois, sizes, strict=True):
                canvas.text(style.letter, (x, y + size + 9), 18, paint.INK, "center")
        badges = np.array([symbols.padlock, symbols.clock, symbols.flag])
        states = np.c_[scene.poi_locked, ~scene.poi_open, self._is_flagged & scene.poi_observed]
        for poi in np.flatnonzero(states.any(axis=1)):
            x, y = pois[poi]
            own = badges[states[poi]]
            for number, badge in enumerate(own):
                badge(canvas, (x + 15 * (number - (len(own) - 1) / 2), y - sizes[poi] - 10))

    def _draw_header(self, canvas: Canvas, scene: Scene) -> None:
        share = scene.poi_paid.sum() / (scene.poi_available.sum() or 1)
        wanted = scene.poi_observed[~self._is_hazard]
        observed = f"{wanted.sum()} of {len(wanted)} POIs fully observed"
        progress = f"{observed}  ·  step {scene.step} of {scene.last_step}"
        canvas.header(f"{share:.0%} of the available value", progress)
