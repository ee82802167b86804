"""A rover episode as a vector drawing."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch, Polygon
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from rover_envs.core import canvas as paint
from rover_envs.core.batch import one_world
from rover_envs.core.plotting import (
    CIRCLE,
    CROSS,
    GROUND,
    INK,
    LABELS,
    MUTED,
    PLACES,
    Pen,
    Plot,
    hex_of,
    outline,
)
from rover_envs.rovers.render import symbols
from rover_envs.rovers.scene import Scene
from rover_envs.rovers.tables import PoiType, Tables
from rover_envs.rovers.trajectories import Episode

_OWN_COLOURS = paint.BLUE, paint.GREEN, paint.INK, paint.PURPLE, paint.RED, paint.SKY
_DASHES = "solid", (0, (4, 1.2)), (0, (1, 1)), (0, (5, 1, 1, 1))  # one for each shape
_EARNED, _OBSERVED = hex_of(paint.ORANGE), hex_of(paint.ORANGE, 0.84)
_RIM = hex_of(paint.MUTED, 0.5)
_COSTLY, _HATCHING = hex_of(paint.RED), hex_of(paint.RED, 0.55)
_TRIANGLE = outline(1.3j * np.exp(2j * np.pi * np.arange(3) / 3))
_POI_TRAIL = Pen(MUTED, (0, (1, 1.5)))
_MARGIN = 0.035  # for marks that stand on the edge
_LETTER = 6  # its font size
_UNCROWDED = 20  # so many rovers or POIs have marks of the full size


def plot_rovers(
    episode: Episode, scenes: Scene, ax: Axes | None, by_agent: bool, legend: bool
) -> Axes:
    """Draw `scenes`, which are some steps of the episode. POIs are as in the last of them."""
    tables = episode.tables
    corners = np.array(tables.size) * [(0, 0), (1, 0), (1, 1), (0, 1)]
    trails = scenes.rover_positions, scenes.poi_positions
    shown = np.concatenate([corners, *(each.reshape(-1, 2) for each in trails)])
    plot = Plot(ax, shown.min(axis=0), shown.max(axis=0), _MARGIN)

    walls = tables.config.walls
    edge = Polygon(corners, fill=False, edgecolor=MUTED, linewidth=0.6, zorder=GROUND + 0.5)
    edge.set(linestyle="solid" if walls else (0, (6, 4)), gid="world")
    plot.ax.add_artist(edge)
    _draw_rovers(plot, episode, scenes, by_agent)
    _draw_pois(plot, tables, one_world(scenes, -1))
    _draw_poi_trails(plot, scenes.poi_positions)
    _draw_radii(plot, tables, one_world(scenes, -1), edge if walls else None)
    return plot.finish(legend, "unit")


def _thinning(count: int) -> float:
    return min(1, max(0.25, (_UNCROWDED / count) ** 0.35))


def _draw_rovers(plot: Plot, episode: Episode, scenes: Scene, by_agent: bool) -> None:
    tables = episode.tables
    kinds = tables.rover_types
    size = _thinning(len(kinds))
    forms = [symbols.own_shape(kind) for kind in kinds]
    colours = cycle(_OWN_COLOURS) if by_agent else map(symbols.rover_colour, kinds)
    pens = [Pen(hex_of(each), _DASHES[form]) for form, each in zip(forms, colours, strict=False)]
    bodies = [symbols.ROVER_SHAPES[form] / 8 for form in forms]

    shares_colours = by_agent and len(kinds) > len(_OWN_COLOURS)
    has_own_colour = by_agent and not shares_colours
    for rover in range(len(kinds)) if has_own_colour else np.unique(kinds, return_index=True)[1]:
        name = episode.agents[rover] if has_own_colour else tables.rovers[kinds[rover]].name
        pen = pens[rover]._replace(colour=MUTED) if shares_colours else pens[rover]
        plot.explain(name, plot.sample(outline(bodies[rover]), 0.6, pen.colour, "none", pen))

    plot.trails(list(scenes.rover_positions.swapaxes(0, 1)), pens, 0.8 * size, 1.4 * size)
    at, working = scenes.rover_positions[-1], scenes.rover_active[-1]
    inks = np.array([pen.colour for pen in pens])
    headings = scenes.rover_directions[-1] @ (1, 1j)
    turned = [outline(bodies[rover] * headings[rover]) for rover in np.flatnonzero(working)]
    style = {"facecolor": inks[working], "edgecolor": "white", "linewidth": 0.3}
    plot.marks("rovers", at[working], turned, 4.4 * size, **style)
    if not working.all():
        style = {"facecolor": "none", "edgecolor": inks[~working], "linewidth": 1.2 * size}
        plot.marks("absent", at[~working], [CROSS], 2.2 * size, **style)
        plot.explain("absent", plot.sample(CROSS, 0.3, "none", INK))


def _draw_pois(plot: Plot, tables: Tables, scene: Scene) -> None:
    at = scene.poi_positions
    is_hazard = tables.per_poi("poi_weight") < 0
    values = np.abs(scene.poi_values)
    radii = _thinning(len(at)) * (2 + 3.5 * np.sqrt(values / (values.max() or 1)))
    shapes = [_TRIANGLE if each else CIRCLE for each in is_hazard]
    costs = is_hazard & (scene.poi_paid < 0)
    flat = {"zorder": PLACES, "edgecolor": "none", "linewidth": 0}
    plot.marks("pois", at, shapes, radii, facecolor=np.where(costs, _COSTLY, "white"), **flat)
    paying = ~is_hazard & (scene.poi_earned > 0)
    dials = [outline(symbols.dial(share)) for share in scene.poi_earned[paying]]
    plot.marks("earned", at[paying], dials, radii[paying], facecolor=_EARNED, **flat)
    rims = {"zorder": PLACES, "facecolor": "none", "edgecolor": INK, "linewidth": 0.5}
    plot.marks("rims", at, shapes, radii, **rims)

    if not is_hazard.all():
        fill = plot.sample(outline(symbols.dial(0.7)), 0.5, _EARNED, "none")
        plot.explain("POI, share earned", fill, plot.sample(CIRCLE, 0.5, "none", INK))
    if is_hazard.any():
        plot.explain("hazard", plot.sample(_TRIANGLE, 0.42, "white", INK))
    if costs.any():
        plot.explain("hazard that cost", plot.sample(_TRIANGLE, 0.42, _COSTLY, INK))
    if len(tables.pois) > 1:
        _draw_letters(plot, tables, at, radii)


def _draw_letters(plot: Plot, tables: Tables, at: np.ndarray, radii: np.ndarray) -> None:
    glyphs = [_glyph(style.letter) for style in symbols.poi_styles(tables)]
    size = _LETTER * _thinning(len(at)) ** 0.5
    corners = np.where(at > 0.9 * np.array(tables.size), -1, 1)  # upper right, unless at an edge
    shifts = corners * (0.71 * radii[:, None] + 0.45 * size)
    letters = [
        glyphs[kind].transformed(Affine2D().scale(size).translate(*shift))
        for kind, shift in zip(tables.poi_types, shifts, strict=True)
    ]
    plot.marks("halos", at, letters, 1, color="white", linewidth=1.2, zorder=LABELS)
    plot.marks("letters", at, letters, 1, facecolor=INK, linewidth=0, zorder=LABELS)
    for kind, glyph in zip(tables.pois, glyphs, strict=True):
        plot.explain(_described(kind), plot.sample(glyph, 1, INK, "none"))


def _glyph(letter: str) -> Path:
    """Centred, in a font of size 1."""
    path = TextPath((0, 0), letter, 1, FontProperties(weight="bold"))
    return path.transformed(Affine2D().translate(*-path.get_extents().corners().mean(axis=0)))


def _described(kind: PoiType) -> str:
    """With a space at the end, so that it is never the label of another entry."""
    steps = "" if kind.is_always_open else ", steps {}–{}".format(*kind.open_steps)
    return f"{kind.name}{steps} "


def _draw_poi_trails(plot: Plot, positions: np.ndarray) -> None:
    moved = positions[:, (positions != positions[0]).any(axis=(0, 2))]
    if pens := [_POI_TRAIL] * moved.shape[1]:
        size = _thinning(len(pens))
        plot.trails(list(moved.swapaxes(0, 1)), pens, 0.8 * size, 1.1 * size)
        plot.explain("POI's path", Line2D([], [], color=MUTED, linestyle=_POI_TRAIL.dashes))


def _draw_radii(plot: Plot, tables: Tables, scene: Scene, walls: Patch | None) -> None:
    is_hazard = tables.per_poi("poi_weight") < 0
    shut = ~scene.poi_open | scene.poi_locked
    # Any larger covers the view all the same, and its dashes would take for ever to draw.
    radii = tables.per_poi("observation_radius").clip(max=2 * plot.sides.max())
    tint = {"facecolor": _OBSERVED, "edgecolor": "none"}
    line = {"facecolor": "none", "edgecolor": _RIM, "linewidth": 0.5}
    for label, among, style in (
        ("fully observed", scene.poi_observed & ~is_hazard, tint),
        ("radius", ~shut & ~is_hazard, line),
        ("closed or locked", shut, line | {"edgecolor": MUTED, "linestyle": (0, (5, 4))}),
        ("hazard's radius", ~shut & is_hazard, line | {"edgecolor": _HATCHING, "hatch": "////"}),
    ):
        if among.any():
            circles = list(map(Circle, scene.poi_positions[among], radii[among]))
            discs = PatchCollection(circles, zorder=GROUND, gid=label, **style)
            plot.ax.add_collection(discs, autolim=False)
            if walls:
                discs.set_clip_path(walls)
            plot.explain(label, Circle((0, 0), **style))
