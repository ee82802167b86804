"""Plots in one style. They need no display and leave pyplot's state alone."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb, to_hex
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from baselines.experiments.statistics import Estimate

# From the palettes of Okabe and Ito, and of Paul Tol. A series keeps its colour from plot to plot.
_COLOURS = {
    "difference": "#0072B2",
    "local": "#009E73",
    "system": "#D55E00",
    "dpp": "#CC79A7",
    "random": "#787C85",
}
_OTHER_COLOURS = ("#332288", "#E69F00", "#56B4E9", "#882255", "#999933", "#262A33")
_LETTERS_ACROSS, _MOST_TICKS = 58, 12  # as many as a panel has room for
_SLANTED: dict[str, Any] = {
    "rotation": 40,
    "ha": "right",
    "rotation_mode": "anchor",
    "size": "small",
}


def new_figure(n_panels: int = 1) -> tuple[Figure, list[Axes]]:
    """A figure of `n_panels` panels side by side, and the panels. Write it with its `savefig`."""
    figure = Figure(figsize=(0.8 + 4.8 * n_panels, 3.8), dpi=130, layout="constrained")
    panels = list(figure.subplots(1, n_panels, squeeze=False)[0])
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(axis="y", alpha=0.25)
    return figure, panels


def colour_of(name: str, position: int) -> str:
    """The colour of a series.

    Args:
        name: The built-in rewards and "random" have colours that nothing else gets.
        position: Its place among the other series, from 0. Each place has its own colour.

    Returns:
        The colour as "#rrggbb".
    """
    if name in _COLOURS:
        return _COLOURS[name]
    if position < len(_OTHER_COLOURS):
        return _OTHER_COLOURS[position]
    hue, value = position * 0.618034 % 1, 0.5 + 0.4 * (position * 0.414214 % 1)  # never repeat
    return to_hex(tuple(hsv_to_rgb((hue, 0.7, value))))


def colours_for(names: Iterable[str]) -> dict[str, str]:
    """A different colour for each of `names`, by name."""
    ordered = sorted(dict.fromkeys(names), key=lambda name: name in _COLOURS)
    return {name: colour_of(name, position) for position, name in enumerate(ordered)}


def plot_bands(
    panel: Axes,
    x: ArrayLike,
    series: Mapping[str, Estimate],
    colours: Mapping[str, str] | None = None,
) -> None:
    """Draw a line per series, in a band of one standard error.

    Args:
        panel: Where to draw.
        x: The values along the x axis.
        series: By name, the mean and the standard error at each x.
        colours: By name. By default those of `colours_for`.
    """
    colours = colours or colours_for(series)
    for name, line in series.items():
        draw_band(panel, x, line, colours[name], name)
    panel.legend(frameon=False)


def draw_band(panel: Axes, x: ArrayLike, line: Estimate, colour: str, label: str) -> None:
    """Draw one series as a line, in a band of one standard error.

    Args:
        panel: Where to draw.
        x: The values along the x axis.
        line: The mean and the standard error at each x.
        colour: Any that matplotlib knows.
        label: Its name in a legend.
    """
    mean, sem = np.asarray(line)
    panel.plot(x, mean, color=colour, label=label)
    panel.fill_between(x, mean - sem, mean + sem, color=colour, alpha=0.2, linewidth=0)


def plot_points(
    panel: Axes,
    x: ArrayLike,
    series: Mapping[str, Estimate],
    style: str = "o-",
    colours: Mapping[str, str] | None = None,
) -> None:
    """Draw points per series, with bars of one standard error.

    Args:
        panel: Where to draw.
        x: The values or names along the x axis.
        series: By name, the mean and the standard error at each x.
        style: A matplotlib format string.
        colours: By name. By default those of `colours_for`.
    """
    colours = colours or colours_for(series)
    for at, (name, points) in zip(side_by_side(panel, x, len(series)), series.items(), strict=True):
        draw_points(panel, at, points, style, colours[name], name)
    panel.legend(frameon=False)


def side_by_side(panel: Axes, x: ArrayLike, n_series: int) -> np.ndarray:
    """Mark `x` on the axis, and give each series places just beside it, so that none hides another.

    Args:
        panel: Where the series will be drawn.
        x: The values or names along the x axis.
        n_series: How many there are.

    Returns:
        The places, as (series, x).
    """
    values = np.asarray(x)
    named = values.dtype.kind not in "iuf"
    at = np.arange(len(values)) if named else values
    span = np.ptp(at) or 1
    gap = np.diff(np.unique(at)).min(initial=span)
    if named or len(at) == 1:
        labels = list(map(str, values))
        fits = len(labels) * (max(map(len, labels)) + 1) <= _LETTERS_ACROSS
        panel.set_xticks(at, labels, **({} if fits else _SLANTED))
        panel.set_xlim(at[0] - 0.5, at[-1] + 0.5)
    elif gap >= span / _MOST_TICKS:
        panel.set_xticks(at)
    spacing = min(0.7 * gap / n_series, 0.14 if named else 0.008 * span)
    return at + spacing * (np.arange(n_series)[:, None] - (n_series - 1) / 2)


def draw_points(
    panel: Axes, at: np.ndarray, points: Estimate, style: str, colour: str, label: str
) -> None:
    """Draw one series from left to right, with bars of one standard error.

    Args:
        panel: Where to draw.
        at: Its row of `side_by_side`.
        points: The mean and the standard error at each place.
        style: A matplotlib format string.
        colour: Any that matplotlib knows.
        label: Its name in a legend.
    """
    x, mean, sem = np.array([at, *points])[:, np.argsort(at)]
    sizes = {"capsize": 2, "markersize": 4, "elinewidth": 1}
    panel.errorbar(x, mean, sem, fmt=style, color=colour, label=label, **sizes)  # type: ignore[arg-type]
