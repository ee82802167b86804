"""Plots in one style. They need no display and leave pyplot's state alone."""

from collections.abc import Iterable, Mapping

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
    for name, (mean, sem) in series.items():
        panel.plot(x, mean, color=colours[name], label=name)
        band = np.subtract(mean, sem), np.add(mean, sem)
        panel.fill_between(x, *band, color=colours[name], alpha=0.2, linewidth=0)
    panel.legend(frameon=False)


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
    for name, (mean, sem) in series.items():
        colour = colours[name]
        panel.errorbar(x, mean, sem, fmt=style, color=colour, label=name, capsize=3, markersize=4)
    panel.set_xticks(x)
    panel.legend(frameon=False)
