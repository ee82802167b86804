"""Plots in one style. They need no display and leave pyplot's state alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from baselines.experiments.statistics import Estimate

# Okabe and Ito's palette. A series keeps its colour from plot to plot.
_COLOURS = {
    "difference": "#0072B2",
    "local": "#009E73",
    "system": "#D55E00",
    "dpp": "#CC79A7",
    "random": "#787C85",
}
_OTHER_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#262A33")


def new_figure(n_panels: int = 1) -> tuple[Figure, list[Axes]]:
    """Panels side by side. Write the figure with its `savefig`."""
    figure = Figure(figsize=(0.8 + 4.8 * n_panels, 3.8), dpi=130, layout="constrained")
    panels = list(figure.subplots(1, n_panels, squeeze=False)[0])
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(axis="y", alpha=0.25)
    return figure, panels


def colour_of(name: str, position: int) -> str:
    return _COLOURS.get(name, _OTHER_COLOURS[position % len(_OTHER_COLOURS)])


def plot_bands(panel: Axes, x: Any, series: Mapping[str, Estimate]) -> None:
    """A line per series, in a band of one standard error."""
    for position, (name, (mean, sem)) in enumerate(series.items()):
        colour = colour_of(name, position)
        panel.plot(x, mean, color=colour, label=name)
        band = np.subtract(mean, sem), np.add(mean, sem)
        panel.fill_between(x, *band, color=colour, alpha=0.2, linewidth=0)
    panel.legend(frameon=False)


def plot_points(panel: Axes, x: Any, series: Mapping[str, Estimate], style: str = "o-") -> None:
    """Joined points per series, with bars of one standard error."""
    for position, (name, (mean, sem)) in enumerate(series.items()):
        colour = colour_of(name.partition(",")[0], position)
        panel.errorbar(x, mean, sem, fmt=style, color=colour, label=name, capsize=3, markersize=4)
    panel.set_xticks(x)
    panel.legend(frameon=False)
