"""The panels of a figure: the cells that each needs, its lines of the table, and its drawing."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle, product
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from baselines.experiments.plots import draw_band, draw_points, side_by_side
from baselines.experiments.statistics import Estimate, binned, estimate, final_scores
from baselines.experiments.sweep import Arrays, Cell
from rover_envs.toolkit import one_of

Measure = Callable[[Arrays], ArrayLike]
"""From a cell's arrays to a number per run."""
Lookup = Callable[[Cell], Arrays]
STYLES = list(zip("osv^DPX*", cycle(("-", "--", ":", "-."))))  # a marker and a line per measure


class Look(NamedTuple):
    """What the panels of a figure agree on."""

    colours: Mapping[str, str]
    """By series."""
    styles: Mapping[str, tuple[str, str]]
    """A marker and a line by measure; empty if no panel has several."""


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
        array: Which of the function's arrays to draw. It must be (runs, episodes).
        y_label: The name of the y axis; by default it names the array.
        x_label: The name of the x axis.
    """

    title: str
    base: Cell
    series: Mapping[str, Cell]
    array: str = "shares"
    y_label: str = ""
    x_label: str = "episode"

    def __post_init__(self) -> None:
        _check_dicts(self.base, series=self.series)
        named = "share of the available value" if self.array == "shares" else self.array
        object.__setattr__(self, "y_label", self.y_label or named)

    def cells(self) -> list[Cell]:
        """The settings of everything to run."""
        return [self.base | settings for settings in self.series.values()]

    def rows(self, lookup: Lookup) -> Iterator[Row]:
        """The panel's lines of the table, given the arrays of each cell by `lookup`."""
        for name, curves in self._curves(lookup):
            for episode, numbers in enumerate(zip(*estimate(curves), strict=True), 1):
                yield Row(name, episode, "value", *map(float, numbers))
            final = map(float, estimate(final_scores(curves)))
            yield Row(name, curves.shape[1], "final value", *final)

    def draw(self, panel: Axes, lookup: Lookup, look: Look) -> None:
        """Draw on `panel`, given the arrays of each cell by `lookup`, in the figure's `look`."""
        for name, curves in self._curves(lookup):
            episodes, means = binned(curves)
            draw_band(panel, episodes, estimate(means), look.colours[name], name)

    def _curves(self, lookup: Lookup) -> Iterator[tuple[str, np.ndarray]]:
        for name, arrays in zip(self.series, map(lookup, self.cells()), strict=True):
            curves = arrays[one_of("array", self.array, arrays)]
            if curves.ndim != 2:
                raise ValueError(f"{self.array!r} must be (runs, episodes), not {curves.shape}")
            yield name, curves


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

    def __post_init__(self) -> None:
        _check_dicts(self.base, series=self.series, xs=self.xs, measures=self.measures)

    def cells(self) -> list[Cell]:
        """The settings of everything to run."""
        return [self.base | x | series for series in self.series.values() for x in self.xs.values()]

    def rows(self, lookup: Lookup) -> Iterator[Row]:
        """The panel's lines of the table, given the arrays of each cell by `lookup`."""
        for label, measure in self.measures.items():
            for name, series in self.series.items():
                for x, settings in self.xs.items():
                    runs = np.asarray(measure(lookup(self.base | settings | series)))
                    if runs.ndim != 1:
                        raise ValueError(f"{label!r} must give a number per run, not {runs.shape}")
                    yield Row(name, x, label, *map(float, estimate(runs)))

    def draw(self, panel: Axes, lookup: Lookup, look: Look) -> None:
        """Draw on `panel`, given the arrays of each cell by `lookup`, in the figure's `look`."""
        rows, lines = list(self.rows(lookup)), list(product(self.series, self.measures))
        named = any(isinstance(x, str) for x in self.xs)
        places = side_by_side(panel, list(self.xs), len(lines))  # type: ignore[arg-type]
        for at, (name, measure) in zip(places, lines, strict=True):
            own = [(r.mean, r.sem) for r in rows if (r.series, r.measure) == (name, measure)]
            marker, line = look.styles.get(measure, STYLES[0])
            style = marker if named else marker + line
            draw_points(panel, at, Estimate(*np.transpose(own)), style, look.colours[name], name)


def _check_dicts(base: object, **by_name: object) -> None:
    for name, value in by_name.items():
        wanted = "function" if name == "measures" else "dict of settings"
        is_right = callable if name == "measures" else lambda each: isinstance(each, Mapping)
        if not (isinstance(value, Mapping) and value and all(map(is_right, value.values()))):
            raise TypeError(f"{name} must be a dict with a {wanted} for each, not {value!r}")
    if not isinstance(base, Mapping):
        raise TypeError(f"base must be a dict of settings, not {base!r}")
