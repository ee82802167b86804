"""Vector drawing with matplotlib: what the plots of both domains' episodes share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.container import Container
from matplotlib.font_manager import FontProperties
from matplotlib.legend_handler import HandlerPatch
from matplotlib.lines import Line2D
from matplotlib.offsetbox import AnchoredOffsetbox, AuxTransformBox, HPacker, TextArea
from matplotlib.patches import Circle
from matplotlib.path import Path
from matplotlib.transforms import Bbox, Transform, offset_copy

from rover_envs.core import canvas as paint
from rover_envs.core.canvas import Colour, as_points
from rover_envs.core.legends import fitted_legend


def hex_of(colour: Colour, paleness: float = 0) -> str:
    """As matplotlib takes it. Mixed with white, it prints alike in every format, unlike alpha."""
    red, green, blue = paint.blend(colour, paint.WHITE, paleness)
    return to_hex((red / 255, green / 255, blue / 255))


INK, MUTED = hex_of(paint.INK), hex_of(paint.MUTED)
CIRCLE = Path.unit_circle()
CROSS = Path([(-1, -1), (1, 1), (-1, 1), (1, -1)], [Path.MOVETO, Path.LINETO] * 2)
GROUND, TRAILS, PLACES, AGENTS, STARTS, LABELS = range(6)  # from back to front

_COLUMN = 240  # points: a paper's column, in which marks have their nominal size
_NEW_SIDE, _NEW_LEAST_WIDTH, _NEW_MARGINS = 4.5, 3.3, 0.1  # inches
_SCALE_LINES = 1.6  # the height of the scale bar's row, in font sizes


def _disc(width: float, height: float, fontsize: float, **_: Any) -> Circle:
    return Circle((width / 2, height / 2), 0.62 * fontsize)


_AS_DISCS = {Circle: HandlerPatch(_disc)}  # a legend would show a circle as a rectangle


class Pen(NamedTuple):
    """How a trail is drawn."""

    colour: str
    dashes: Any = "solid"


def outline(corners: np.ndarray) -> Path:
    """The polygon through these complex numbers."""
    return Path(as_points(np.append(corners, corners[0])), closed=True)


class Plot:
    """A world on an `Axes`, with a scale and a legend below it, all within the axes' own room.

    Marks and lines are sized in points of a plot one column wide, and grow with the axes.

    Args:
        ax: By default, those of a new pyplot figure.
        low: The least x and y to show.
        high: The greatest.
        margin: More room on each side, as a share of the longer one.
    """

    def __init__(
        self, ax: Axes | None, low: np.ndarray, high: np.ndarray, margin: float = 0
    ) -> None:
        padding = margin * (high - low).max()
        low, high = low - padding, high + padding
        self._right = 1 - padding / (high - low)[0]  # where the scale ends
        self.sides = high - low
        self._is_new = ax is None
        if ax is None:
            from matplotlib import pyplot

            width, height = _NEW_SIDE * self.sides / self.sides.max() + _NEW_MARGINS
            size = max(width, _NEW_LEAST_WIDTH), height
            _, ax = pyplot.subplots(figsize=size, dpi=150, layout="constrained")
        elif not isinstance(ax, Axes):
            raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
        self.ax = ax
        self._entries: dict[str, Any] = {}
        ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
        ax.set(xticks=[], yticks=[], frame_on=False)

        if layout := ax.figure.figure.get_layout_engine():
            layout.execute(ax.figure.figure)  # only then is the axes' room known
        self._room = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
        self.points_per_unit = 72 * (self._room.size / self.sides).min() / ax.figure.dpi
        self.point = float(np.sqrt(self.points_per_unit * self.sides.max() / _COLUMN))
        usual = FontProperties(size=rcParams["legend.fontsize"]).get_size_in_points()
        self.font_size = usual * float(np.clip(0.7 * self.point, 0.6, 0.9))

    def trails(
        self, paths: Sequence[np.ndarray], pens: Sequence[Pen], width: float, radius: float
    ) -> None:
        """A line through each (steps, 2) path, which NaN interrupts, from a mark of `radius`."""
        colours = [pen.colour for pen in pens]
        lines = LineCollection(paths, linewidths=width * self.point, zorder=TRAILS, gid="trails")
        lines.set(color=colours, linestyle=[pen.dashes for pen in pens])
        lines.set_joinstyle("round")
        self.ax.add_collection(lines, autolim=False)
        starts = np.array([path[np.isnan(path[:, 0]).argmin()] for path in paths])
        style = {"facecolor": "white", "edgecolor": colours, "linewidth": 0.6, "zorder": STARTS}
        self.marks("starts", starts, [CIRCLE], radius, **style)
        self.explain("start", self.sample(CIRCLE, 0.22, "white", INK))

    def marks(
        self, name: str, at: np.ndarray, shapes: Sequence[Path], radii: Any, **style: Any
    ) -> None:
        """A shape at each place, scaled by its radius. `name` is the group's id in an SVG."""
        if len(at):
            style = {"zorder": AGENTS, **style, "linewidth": style["linewidth"] * self.point}
            sizes = (np.asarray(radii) * self.point) ** 2
            self.ax.scatter(*at.T, sizes, gid=name, **style).set_paths(shapes)  # type: ignore[call-arg]

    def sample(self, shape: Path, size: float, face: str, edge: str, pen: Pen | None = None) -> Any:
        """A mark for the legend, scaled by `size` font sizes, on a trail if it has a pen."""
        across = 2 * np.abs(shape.vertices).max() * size * self.font_size
        line = {"color": pen.colour, "linestyle": pen.dashes} if pen else {"linestyle": "none"}
        mark = {"marker": shape, "markersize": across, "markeredgewidth": 0.6}
        colours = {"markerfacecolor": face, "markeredgecolor": edge}
        return Line2D([], [], linewidth=1, **line, **mark, **colours)  # type: ignore[arg-type]

    def explain(self, label: str, *samples: Artist) -> None:
        """Give the legend an entry: these samples, one on top of another."""
        self._entries[label] = samples

    def finish(self, legend: bool, unit: str, shortest: float = 0) -> Axes:
        """Add the legend, and a scale that is at least `shortest` of these units long."""
        ax, figure = self.ax, self.ax.figure
        for label, entry in self._entries.items():
            ax.add_container(Container(entry, label))  # for a legend of the user's own
        self._add_scale(unit, shortest)
        if legend:
            anchor = self._below(_SCALE_LINES)
            place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": anchor}
            spacing = {"borderaxespad": 0, "borderpad": 0.2, "columnspacing": 0.8}
            samples = {"handlelength": 1.7, "handletextpad": 0.4, "fontsize": self.font_size}
            style = place | spacing | samples | {"handler_map": _AS_DISCS}
            fitted_legend(ax, self._entries, 0.98 * self._room.width, **style)
        locator = _LeavingRoomBelow(ax, _SCALE_LINES * self.font_size)
        ax.set_axes_locator(locator)
        if self._is_new:
            figure.figure.set_figheight(figure.figure.get_figheight() + locator.inches(ax))
        return ax

    def _below(self, font_sizes: float) -> Transform:
        down = -font_sizes * self.font_size
        return offset_copy(self.ax.transAxes, self.ax.figure.figure, y=down, units="points")

    def _add_scale(self, unit: str, shortest: float) -> None:
        wanted = max(min(self.sides.max() / 4, self.sides[0]), shortest)
        lengths = 10 ** np.floor(np.log10(wanted)) * np.array([1, 2, 5])
        length = float(lengths[lengths <= wanted * (1 + 1e-9)].max())
        bar = AuxTransformBox(self.ax.transData)
        bar.add_artist(
            Line2D([0, length], [0, 0], color=rcParams["text.color"], lw=1.5, solid_capstyle="butt")
        )
        text = f"{length:g} {unit}{'s' * (length != 1)}"
        label = TextArea(text, textprops={"size": self.font_size})
        row = HPacker(children=[label, bar], align="center", pad=0, sep=self.font_size / 2)
        place: Any = {"bbox_to_anchor": (self._right, 0), "bbox_transform": self._below(0.3)}
        scale = AnchoredOffsetbox("upper right", child=row, pad=0, borderpad=0, **place)
        scale.patch.set_visible(False)
        scale.set_gid("scale")
        self.ax.add_artist(scale)


class _LeavingRoomBelow:
    """Places axes so that no layout, and no change of size, cuts off their scale or legend."""

    def __init__(self, ax: Axes, points: float) -> None:
        earlier: Any = ax.get_axes_locator()
        self.get_subplotspec = ax.get_subplotspec  # which `tight_layout` asks for
        self._earlier: Any = earlier._earlier if isinstance(earlier, _LeavingRoomBelow) else earlier
        self._points, self._legend = points, ax.get_legend()

    def inches(self, ax: Axes, renderer: Any = None) -> float:
        legend = self._legend if self._legend is ax.get_legend() else None  # a user may replace it
        pixels = legend.get_window_extent(renderer).height if legend else 0
        return self._points / 72 + pixels / ax.figure.dpi

    def __call__(self, ax: Any, renderer: Any) -> Bbox:
        room = self._earlier(ax, renderer) if self._earlier else ax.get_position(original=True)
        taken = self.inches(ax, renderer) * ax.figure.dpi / ax.figure.bbox.height
        return Bbox([[room.x0, room.y0 + min(taken, 0.8 * room.height)], room.p1])
