"""An experiment as a declaration: panels of series, turned into cells, a table and a figure."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, cycle

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from baselines.experiments.panels import STYLES, Curves, Look, Lookup, Measure, Points
from baselines.experiments.parallel import RUNS_PER_BATCH
from baselines.experiments.plots import colours_for, new_figure
from baselines.experiments.reports import Report
from baselines.experiments.sweep import Cell, Function, Results, sweep
from baselines.storage import PathLike, plain_data
from rover_envs.toolkit import fitted_legend

__all__ = ["Curves", "Experiment", "Measure", "Points", "Report"]

_KEY = "#262A33"  # the colour of the measures' samples in the legend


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

    def __post_init__(self) -> None:
        panels = self.panels if isinstance(self.panels, Sequence) else []
        if not panels or not all(isinstance(panel, Curves | Points) for panel in panels):
            raise TypeError(f"panels must be a list of Curves and Points, not {self.panels!r}")

    def cells(self) -> list[Cell]:
        """The settings of everything to run."""
        return [cell for panel in self.panels for cell in panel.cells()]

    def run(
        self,
        store: PathLike,
        *,
        runs: int | None = None,
        seed: int = 0,
        n_workers: int | None = None,
        ray_address: str | None = None,
    ) -> Report:
        """Make the runs that are not yet stored, and draw the figure.

        Args:
            store: The folder for the runs.
            runs: Runs per cell, in place of the experiment's own number.
            seed: Decides the seeds of the runs.
            n_workers: The most processes at once; by default one per core.
            ray_address: A running Ray cluster to use in place of this machine's cores.

        Returns:
            The figure, its numbers, and the runs.
        """
        results = sweep(
            self.function,
            self.cells(),
            runs=self.runs if runs is None else runs,
            store=store,
            seed=seed,
            n_workers=n_workers,
            ray_address=ray_address,
            batch_size=self.batch_size,
        )
        arrays = {_identity(result.cell): result.arrays for result in results}
        return self.report(lambda cell: arrays[_identity(cell)], results)

    def report(self, lookup: Lookup, results: Results) -> Report:
        """The figure and its numbers, given the arrays of each cell by `lookup`."""
        table: list[tuple[str | float, ...]] = [
            (panel.title, row.series, panel.x_label, *row[1:], len(results[0].seeds))
            for panel in self.panels
            for row in panel.rows(lookup)
        ]
        return Report(self.figure(lookup), table, results)

    def figure(self, lookup: Lookup) -> Figure:
        """The panels side by side over one legend, given the arrays of each cell by `lookup`."""
        colours = colours_for(name for panel in self.panels for name in panel.series)
        # Where a panel has several measures, a marker means the same one in every panel.
        measures = [panel.measures for panel in self.panels if isinstance(panel, Points)]
        marked = dict.fromkeys(chain(*measures)) if any(len(m) > 1 for m in measures) else {}
        styles = dict(zip(marked, cycle(STYLES)))
        figure, axes = new_figure(len(self.panels))
        for panel, drawn in zip(self.panels, axes, strict=True):
            panel.draw(drawn, lookup, Look(colours, styles))
            drawn.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
            drawn.update_datalim([(0, 0)], updatex=False)
            if drawn.dataLim.ymin == 0:
                drawn.set_ylim(0, 1.05 * drawn.dataLim.ymax or 1)

        entries: dict[str, Artist] = {
            str(name): Line2D([], [], color=colours[name], linewidth=4)
            for name in chain(*(panel.series for panel in self.panels))
        }
        for name, (marker, line) in styles.items():  # the space keeps it apart from any series
            entries[f"{name} "] = Line2D([], [], color=_KEY, marker=marker, ls=line, markersize=5)
        fitted_legend(figure, entries, figure.bbox.width, loc="outside lower center")
        return figure


def _identity(cell: Cell) -> str:
    """Unlike `==`, it tells 1 from True, and sees the order of nested dicts, as a sweep does."""
    return json.dumps(sorted(plain_data("cell", cell, lambda _, code: id(code)).items()))
