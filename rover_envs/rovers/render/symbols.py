"""The symbols of a picture. Rover types have shapes, and POI types letters, beside colours."""

from itertools import pairwise
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from rover_envs.core import canvas as paint
from rover_envs.core.canvas import Canvas, Colour, Point, as_points, blend
from rover_envs.rovers.tables import Tables

_ROVER_COLOURS = paint.BLUE, paint.GREEN, paint.INK, paint.PURPLE
_POI_COLOURS = paint.ORANGE, paint.SKY, paint.PURPLE, paint.GREEN
# Outlines as complex numbers, heading along +x, by their left halves.
_ARROWHEAD = 8, -5 + 5j, -2.5
_PLANE = 8, 2.5 + 1.5j, 1 + 8j, -1.5 + 8j, -1 + 1.5j, -7 + 1.5j, -7
_BOX = 9, 4 + 1.5j, 4 + 4.5j, -5 + 4.5j, -5
_DISC = 10, *(5 * np.exp(1j * np.linspace(0.35, np.pi, 9)))
ROVER_SHAPES = [
    np.append(half, np.conj(half[-2:0:-1])) for half in (_ARROWHEAD, _PLANE, _BOX, _DISC)
]
_TRIANGLE = np.array([(0, -1.25), (1.15, 0.75), (-1.15, 0.75)])
_HATCH_GAP, _DASH = 7, 5


class PoiStyle(NamedTuple):
    colour: Colour
    rim: Colour
    letter: str  # empty where there is one type
    is_hazard: bool


def poi_styles(tables: Tables) -> list[PoiStyle]:
    """One for each POI type."""
    styles: list[PoiStyle] = []
    for kind, letter in zip(tables.pois, ascii_uppercase, strict=False):
        colour = _POI_COLOURS[sum(not each.is_hazard for each in styles) % len(_POI_COLOURS)]
        rim = paint.RED if colour == paint.ORANGE else blend(colour, paint.INK, 0.35)
        colours = (paint.RED, paint.INK) if kind.poi_weight < 0 else (colour, rim)
        styles.append(PoiStyle(*colours, letter * (len(tables.pois) > 1), kind.poi_weight < 0))
    return styles


def rover_colour(kind: int) -> Colour:
    return _ROVER_COLOURS[kind % len(_ROVER_COLOURS)]


def own_shape(kind: int) -> int:
    """Each of 16 types has its own pair of shape and colour."""
    return (kind + kind // 4) % len(ROVER_SHAPES)


def rover_shape(kind: int, tables: Tables) -> int:
    """In a frame, blue and green go by colour."""
    return 0 if [each.name for each in tables.rovers] == ["blue", "green"] else own_shape(kind)


def rover(canvas: Canvas, at: Point, shape: int, colour: Colour, direction: Point = (1, 0)) -> None:
    outline = as_points(ROVER_SHAPES[shape] * complex(direction[0], -direction[1]) + complex(*at))
    canvas.polygon(outline, paint.WHITE, 1.5)
    canvas.polygon(outline, colour)


def dial(share: float) -> np.ndarray:
    """The outline of a share of the unit disc, filled clockwise from the top."""
    return np.append(0, 1j * np.exp(-2j * np.pi * min(share, 1) * np.linspace(0, 1, 49)))


def poi(canvas: Canvas, at: Point, style: PoiStyle, size: float, earned: float) -> None:
    """A dial that fills as it is earned; or a warning sign, filled if `earned` is not 0."""
    if style.is_hazard:
        size = max(size, 7)
        canvas.polygon(at + size * _TRIANGLE, style.colour if earned else paint.WHITE)
        canvas.polygon(at + size * _TRIANGLE, style.rim, 1)
        canvas.text("!", (at[0], at[1] + 0.5), round(2 * size), style.rim, "center")
        return
    canvas.circle(at, size, paint.WHITE)
    if earned > 0.005:
        canvas.polygon(complex(*at) + size * dial(earned).conj(), style.colour)
    canvas.circle(at, size + 0.5, style.rim, 1)


def closed(style: PoiStyle) -> PoiStyle:
    return style._replace(colour=blend(paint.MUTED, paint.WHITE, 0.3), rim=paint.MUTED)


def vanished(style: PoiStyle) -> PoiStyle:
    colour, rim = (blend(each, paint.WHITE, 0.6) for each in (style.colour, style.rim))
    return style._replace(colour=colour, rim=rim)


def hatching(canvas: Canvas, at: Point, radius: float, colour: Colour) -> None:
    across = np.arange(_HATCH_GAP / 2 - radius, radius, _HATCH_GAP)
    along = np.sqrt(radius**2 - across**2)
    ends = (across[:, None] + along[:, None] * (-1j, 1j)) * np.exp(0.25j * np.pi) + complex(*at)
    for stroke in as_points(ends):
        canvas.line(stroke, colour, 1)


def dashed_circle(canvas: Canvas, at: Point, radius: float, colour: Colour) -> None:
    n_dashes = min(max(round(np.pi * radius / _DASH), 6), 200)
    corners = radius * np.exp(2j * np.pi * np.arange(2 * n_dashes) / (2 * n_dashes))
    for dash in as_points(corners + complex(*at)).reshape(-1, 2, 2):
        canvas.line(dash, colour, 1)


def dashed_outline(canvas: Canvas, corners: np.ndarray, colour: Colour) -> None:
    for start, end in pairwise([*corners, corners[0]]):
        n_dashes = round(np.linalg.norm(end - start) / (2 * _DASH)) + 1
        for dash in np.linspace(start, end, 2 * n_dashes).reshape(-1, 2, 2):
            canvas.line(dash, colour, 1)


def arrow(canvas: Canvas, at: Point, direction: Point, gap: float, colour: Colour) -> None:
    """It begins `gap` away from `at`."""
    turn = np.exp(-1j * np.arctan2(direction[1], direction[0]))
    shaft, head = np.array([0, 10]), np.array([15, 8 + 3.5j, 8 - 3.5j])
    canvas.line((gap + shaft) * turn + complex(*at), colour, 1.5)
    canvas.polygon((gap + head) * turn + complex(*at), colour)


def padlock(canvas: Canvas, at: Point) -> None:
    x, y = at
    canvas.circle((x, y - 3), 4, paint.INK, 1.5)
    canvas.rectangle((x - 5, y - 2, 10, 8), paint.INK)
    canvas.circle((x, y + 2), 1.25, paint.WHITE)


def clock(canvas: Canvas, at: Point) -> None:
    x, y = at
    canvas.circle(at, 6.5, paint.WHITE)
    canvas.circle(at, 6.5, paint.INK, 1)
    canvas.line([(x, y - 4.5), (x, y), (x + 3, y + 1.5)], paint.INK, 1)


def flag(canvas: Canvas, at: Point) -> None:
    x, y = at
    canvas.line([(x - 4, y + 7), (x - 4, y - 7)], paint.INK, 1.5)
    canvas.polygon([(x - 4, y - 7), (x + 6, y - 3.5), (x - 4, y)], paint.INK)
