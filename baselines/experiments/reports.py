"""What an experiment found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from baselines.experiments.results import Results
from baselines.experiments.tables import csv_text

if TYPE_CHECKING:
    from pandas import DataFrame

_ESTIMATES = "mean", "sem", "iqm", "low", "high"


@dataclass(frozen=True)
class Report:
    """What an experiment found."""

    figure: Figure
    """Write it with its `savefig`, as PDF, SVG or PNG."""
    table: list[tuple[str | float, ...]] = field(repr=False)
    """A row per number in the figure."""
    results: Results = field(repr=False)
    """The runs of each cell."""
    columns: Sequence[str] = ("panel", "series", "x_name", "x", "measure", "mean", "sem", "runs")
    """What the entries of a row are."""
    summary: str = field(default="", repr=False)
    """The table as Markdown, if it is short enough to print."""

    def to_csv(self) -> str:
        """The table as CSV, with six decimals."""
        formats = ["{:.6f}" if name in _ESTIMATES else "{!s}" for name in self.columns]
        return csv_text(self.columns, (map(str.format, formats, row) for row in self.table))

    def to_frame(self) -> "DataFrame":
        """The table as a frame. It needs the `pandas` extra."""
        import pandas

        return pandas.DataFrame(self.table, columns=list(self.columns))
