"""An experiment as a declaration: panels of series, turned into cells, a table and a figure."""

import csv
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from baselines.experiments.parallel import RUNS_PER_BATCH
from baselines.experiments.plots import new_figure, plot_bands, plot_points
from baselines.experiments.statistics import Estimate, binned, estimate, final_scores
from baselines.experiments.sweep import Arrays, Cell, Function

Measure = Callable[[Arrays], np.ndarray]  # gives a number per run
Lookup = Callable[[Cell], Arrays]


class Row(NamedTuple):
    series: str
    x: Any
    measure: str
    mean: float
    sem: float


@dataclass(frozen=True)
class Curves:
    """A learning curve per series. A cell is `base` with the series' settings on top."""

    title: str
    base: Cell
    series: Mapping[str, Cell]
    x_label = "episode"

    def cells(self) -> list[Cell]:
        return [self.base | settings for settings in self.series.values()]

    def rows(self, lookup: Lookup) -> Iterator[Row]:
        for name, cell in zip(self.series, self.cells(), strict=True):
            shares = lookup(cell)["shares"]
            for episode, numbers in enumerate(zip(*estimate(shares), strict=True), 1):
                yield Row(name, episode, "value", *numbers)
            yield Row(name, shares.shape[1], "final value", *estimate(final_scores(shares)))

    def draw(self, panel: Axes, lookup: Lookup) -> None:
        bands = {}
        for name, cell in zip(self.series, self.cells(), strict=True):
            episodes, shares = binned(lookup(cell)["shares"])
            bands[name] = estimate(shares)
        plot_bands(panel, episodes, bands)
        panel.set_ylabel("share of the available value")


@dataclass(frozen=True)
class Points:
    """Measures at each x. A cell is `base`, then the settings of the x, then the series'."""

    title: str
    base: Cell
    series: Mapping[str, Cell]
    x_label: str
    xs: Mapping[Any, Cell]
    y_label: str
    measures: Mapping[str, Measure]

    def cells(self) -> list[Cell]:
        return [self.base | x | series for series in self.series.values() for x in self.xs.values()]

    def rows(self, lookup: Lookup) -> Iterator[Row]:
        for label, measure in self.measures.items():
            for name, series in self.series.items():
                for x, settings in self.xs.items():
                    runs = measure(lookup(self.base | settings | series))
                    yield Row(name, x, label, *estimate(runs))

    def draw(self, panel: Axes, lookup: Lookup) -> None:
        rows, xs = list(self.rows(lookup)), list(self.xs)
        named = isinstance(xs[0], str)
        for label, marker, line in zip(self.measures, "osv^", ("-", "--", ":", "-."), strict=False):
            points = {}
            for name in self.series:
                own = [(r.mean, r.sem) for r in rows if (r.series, r.measure) == (name, label)]
                legend = name if marker == "o" else f"{name}, {label}"
                points[legend] = Estimate(*np.transpose(own))
            plot_points(panel, xs, points, marker if named else marker + line)
        panel.set_ylabel(self.y_label)
        if named:
            panel.tick_params(axis="x", labelrotation=90, labelsize="small")


@dataclass(frozen=True)
class Experiment:
    function: Function
    panels: Sequence[Curves | Points]
    runs: int
    batch_size: int = RUNS_PER_BATCH

    def cells(self) -> list[Cell]:
        return [cell for panel in self.panels for cell in panel.cells()]

    def table(self, lookup: Lookup, runs: int) -> str:
        """Tidy CSV, in the order of the declaration."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["panel", "series", "x_name", "x", "measure", "mean", "sem", "runs"])
        for panel in self.panels:
            for series, x, measure, mean, sem in panel.rows(lookup):
                numbers = f"{mean:.6f}", f"{sem:.6f}", runs
                writer.writerow([panel.title, series, panel.x_label, x, measure, *numbers])
        return text.getvalue()

    def figure(self, lookup: Lookup) -> Figure:
        figure, axes = new_figure(len(self.panels))
        legend: dict[str, Any] = {}
        for panel, drawn in zip(self.panels, axes, strict=True):
            panel.draw(drawn, lookup)
            drawn.set(title=panel.title, xlabel=panel.x_label, ylim=(0, None))
            handles, labels = drawn.get_legend_handles_labels()
            legend |= dict(zip(labels, handles, strict=True))
            drawn.legend().remove()
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=4, frameon=False)
        return figure
