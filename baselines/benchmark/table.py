"""The benchmark's results as a table and as a figure."""

from collections import defaultdict

import numpy as np
from matplotlib.figure import Figure

from baselines.benchmark.interquartile import Interval, interquartile_mean
from baselines.experiments.figures import Experiment, Report
from baselines.experiments.panels import Lookup
from baselines.experiments.plots import colours_for, new_figure, side_by_side
from baselines.experiments.sweep import Cell, Results
from baselines.experiments.tables import markdown_table
from rover_envs.toolkit import fitted_legend

_COLUMNS = "env_id", "learner", "reward_mode", "episodes", "runs", *Interval._fields


class Benchmark(Experiment):
    """An experiment with a panel per id and a series per method, in interquartile means."""

    def report(self, lookup: Lookup, results: Results) -> Report:
        """A row per id and method, and with several ids also one over all of them."""
        methods = dict(self.panels[0].series)
        shares: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
        for panel in self.panels:
            for (name, method), cell in zip(methods.items(), panel.cells(), strict=True):
                tested = lookup(cell)["tested"]
                # A policy that does not learn is the same in every run.
                shares[cell["env_id"]][name] = tested if "episodes" in method else tested[:1]
        first, *others = shares.values()
        if others:
            shares["all"] = {name: np.array([r[name] for r in shares.values()]) for name in methods}

        table: list[tuple[str | float, ...]] = []
        percents: dict[str, np.ndarray] = {}
        for env_id, row in shares.items():
            intervals = [interquartile_mean(runs) for runs in row.values()]
            percents[env_id.removeprefix("rover_").removesuffix("_v0")] = 100 * np.array(intervals)
            for (name, method), interval in zip(methods.items(), intervals, strict=True):
                training = method.get("reward_mode", ""), method.get("episodes", 0)
                table.append((env_id, method["learner"], *training, len(first[name]), *interval))
        lines = (
            [name, *("{:.1f} ({:.1f}–{:.1f})".format(*interval) for interval in row)]
            for name, row in percents.items()
        )
        summary = markdown_table(["id", *methods], lines)
        return Report(_figure(methods, percents), table, results, _COLUMNS, summary)


def _figure(methods: dict[str, Cell], percents: dict[str, np.ndarray]) -> Figure:
    """Each method's mean and interval on each id."""
    figure, (panel,) = new_figure()
    figure.set_size_inches(10, 4)
    colours = colours_for(method["learner"] for method in methods.values())
    places = side_by_side(panel, list(percents), len(methods))
    entries = {}
    for number, (name, method) in enumerate(methods.items()):
        iqm, low, high = np.transpose([row[number] for row in percents.values()])
        colour = colours[method["learner"]]
        face = "white" if method.get("reward_mode") == "system" else colour
        panel.vlines(places[number], low, high, colour, linewidth=1)
        entries[name] = panel.plot(places[number], iqm, "o", color=colour, mfc=face, ms=4)[0]
    panel.set(ylabel="% of the available value", ylim=(0, 103))
    fitted_legend(figure, entries, figure.bbox.width, loc="outside lower center")
    return figure
