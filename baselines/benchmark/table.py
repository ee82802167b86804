"""The benchmark's results as CSV, as Markdown and as a figure."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from baselines.benchmark.interquartile import Interval, interquartile_mean
from baselines.experiments.plots import colours_for, new_figure, side_by_side
from baselines.experiments.tables import csv_text, markdown_table
from rover_envs.toolkit import fitted_legend

_LETTERS = {"system": "G", "difference": "D"}
_NAMES = {"ccea": "coevolution", "es": "ES", "ppo": "PPO"}
ALL_IDS = "all"


class Method(NamedTuple):
    """A column of the table. A policy that does not learn has no reward."""

    learner: str
    reward_mode: str = ""

    @property
    def label(self) -> str:
        """Its heading."""
        name = _NAMES.get(self.learner, self.learner)
        return f"{name}, {_LETTERS[self.reward_mode]}" if self.reward_mode else name


class Table:
    """Interquartile means for each id, and over all of them.

    Args:
        shares: By id and then by method, as (runs, worlds).
        episodes: What each learner was trained for.
    """

    def __init__(self, shares: Mapping[str, Mapping[Method, np.ndarray]], episodes: int) -> None:
        first, self._episodes = next(iter(shares.values())), episodes
        self._runs = {method: len(runs) for method, runs in first.items()}
        if len(shares) > 1:
            stacked = {each: np.array([row[each] for row in shares.values()]) for each in first}
            shares = {**shares, ALL_IDS: stacked}
        self.rows: dict[str, dict[Method, Interval]] = {
            env_id: {method: interquartile_mean(runs) for method, runs in row.items()}
            for env_id, row in shares.items()
        }

    def to_csv(self) -> str:
        """A line per id and method, in shares of the available value."""
        lines = (
            (
                *(env_id, *method, self._episodes if method.reward_mode else 0, self._runs[method]),
                *(f"{number:.6f}" for number in interval),
            )
            for env_id, row in self.rows.items()
            for method, interval in row.items()
        )
        columns = "env_id", "learner", "reward_mode", "episodes", "runs", *Interval._fields
        return csv_text(columns, lines)

    def to_markdown(self) -> str:
        """A row per id, in % of the available value."""
        lines = []
        for env_id, row in self.rows.items():
            cells = ("{:.1f} ({:.1f}–{:.1f})".format(*100 * np.array(c)) for c in row.values())
            lines.append([_short(env_id), *cells])
        return markdown_table(["id", *(each.label for each in self._runs)], lines)

    @property
    def figure(self) -> Figure:
        """Each method's mean and interval on each id."""
        figure, (panel,) = new_figure()
        figure.set_size_inches(10, 4)
        colours = colours_for(method.learner for method in self._runs)
        places = side_by_side(panel, list(map(_short, self.rows)), len(self._runs))
        entries = {}
        for at, method in zip(places, self._runs, strict=True):
            iqm, low, high = 100 * np.transpose([row[method] for row in self.rows.values()])
            colour = colours[method.learner]
            face = "white" if method.reward_mode == "system" else colour
            panel.vlines(at, low, high, colour, linewidth=1)
            entries[method.label] = panel.plot(at, iqm, "o", color=colour, mfc=face, ms=4)[0]
        panel.set(ylabel="% of the available value", ylim=(0, 103))
        fitted_legend(figure, entries, figure.bbox.width, loc="outside lower center")
        return figure


def _short(env_id: str) -> str:
    return env_id.removeprefix("rover_").removesuffix("_v0")
