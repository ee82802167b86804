"""An experiment as a declaration: panels of series, turned into cells, a table and a figure."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from baselines.experiments.parallel import RUNS_PER_BATCH
from baselines.experiments.plots import colours_for, new_figure, plot_bands, plot_points
from baselines.experiments.statistics import Estimate, binned, estimate, final_scores
from baselines.experiments.sweep import Arrays, Cell, Function
from baselines.experiments.tables import csv_text

Measure = Callable[[Arrays], np.ndarray]  # gives a number per run
Lookup = Callable[[Cell], Arrays]
_STYLES = (("o", "-"), ("s", "--"), ("v", ":"), ("^", "-."))  # a marker and a line per measure


class Row(NamedTuple):
    """One line of an experiment's table."""

    series: str
    x: str | float
    measure: str
    mean: float
    sem: float


@dataclass(frozen=True)
class Curves:
    """A learning curve per series. A cell is `base` with the series' settings on top.

    Args:
        title: The panel's title.
        base: The settings that all series share.
        series: Each series' own settings, by its name.
    """

    title: str
    base: Cell
    series: Mapping[str, Cell]
    x_label = "episode"

    def cells(self) -> list[Cell]:
        """The settings of everything to run."""
        return [self.base | settings for settings in self.series.values()]

    def rows(self, lookup: Lookup) -> Iterator[Row]:
        """The panel's lines of the table, given the arrays of each cell by `lookup`."""
        for name, cell in zip(self.series, self.cells(), strict=True):
            shares = lookup(cell)["shares"]
            for episode, numbers in enumerate(zip(*estimate(shares), strict=True), 1):
                yield Row(name, episode, "value", *numbers)
            final = map(float, estimate(final_scores(shares)))
            yield Row(name, shares.shape[1], "final value", *final)

    def draw(self, panel: Axes, lookup: Lookup, colours: Mapping[str, str]) -> None:
        """Draw on `panel`, in these colours by series."""
        bands = {}
        for name, cell in zip(self.series, self.cells(), strict=True):
            episodes, shares = binned(lookup(cell)["shares"])
            bands[name] = estimate(shares)
        plot_bands(panel, episodes, bands, colours)
        panel.set_ylabel("share of the available value")


@dataclass(frozen=True)
class Points:
    """Measures at each x. A cell is `base`, then the settings of the x, then the series'.

    Args:
        title: The panel's title.
        base: The settings that all points share.
        series: Each series' own settings, by its name.
        x_label: The name of the x axis.
        xs: The settings of each x, by its value or its name.
        y_label: The name of the y axis.
        measures: Functions from a cell's arrays to a number per run, by name.
    """

    title: str
    base: Cell
    series: Mapping[str, Cell]
    x_label: str
    xs: Mapping[str, Cell] | Mapping[int, Cell] | Mapping[float, Cell]
    y_label: str
    measures: Mapping[str, Measure]

    def cells(self) -> list[Cell]:
        """The settings of everything to run."""
        return [self.base | x | series for series in self.series.values() for x in self.xs.values()]

    def rows(self, lookup: Lookup) -> Iterator[Row]:
        """The panel's lines of the table, given the arrays of each cell by `lookup`."""
        for label, measure in self.measures.items():
            for name, series in self.series.items():
                for x, settings in self.xs.items():
                    runs = measure(lookup(self.base | settings | series))
                    yield Row(name, x, label, *map(float, estimate(runs)))

    def draw(self, panel: Axes, lookup: Lookup, colours: Mapping[str, str]) -> None:
        """Draw on `panel`, in these colours by series."""
        rows, xs = list(self.rows(lookup)), list(self.xs)
        named = isinstance(xs[0], str)
        for number, (label, (marker, line)) in enumerate(zip(self.measures, cycle(_STYLES))):
            points, by_legend = {}, {}
            for name in self.series:
                own = [(r.mean, r.sem) for r in rows if (r.series, r.measure) == (name, label)]
                legend = f"{name}, {label}" if number else name
                points[legend], by_legend[legend] = Estimate(*np.transpose(own)), colours[name]
            plot_points(panel, np.array(xs), points, marker if named else marker + line, by_legend)
        panel.set_ylabel(self.y_label)
        if named:
            panel.tick_params(axis="x", labelrotation=90, labelsize="small")


@dataclass(frozen=True)
class Experiment:
    """A figure, and the sweep behind it.

    Args:
        function: The sweep's function.
        panels: From left to right.
        runs: Runs per cell.
        batch_size: The most seeds that the function takes at once.
    """

    function: Function
    panels: Sequence[Curves | Points]
    runs: int
    batch_size: int = RUNS_PER_BATCH

    def cells(self) -> list[Cell]:
        """The settings of everything to run."""
        return [cell for panel in self.panels for cell in panel.cells()]

    def table(self, lookup: Lookup, runs: int) -> str:
        """Tidy CSV, in the order of the declaration."""
        rows = (
            (panel.title, series, panel.x_label, x, measure, f"{mean:.6f}", f"{sem:.6f}", runs)
            for panel in self.panels
            for series, x, measure, mean, sem in panel.rows(lookup)
        )
        return csv_text(["panel", "series", "x_name", "x", "measure", "mean", "sem", "runs"], rows)

    def figure(self, lookup: Lookup) -> Figure:
        """The panels side by side, over one legend."""
        colours = colours_for(name for panel in self.panels for name in panel.series)
        figure, axes = new_figure(len(self.panels))
        legend: dict[str, Artist] = {}
        for panel, drawn in zip(self.panels, axes, strict=True):
            panel.draw(drawn, lookup, colours)
            drawn.set(title=panel.title, xlabel=panel.x_label, ylim=(0, None))
            handles, labels = drawn.get_legend_handles_labels()
            legend |= dict(zip(labels, handles, strict=True))
            drawn.legend().remove()
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=4, frameon=False)
        return figure
