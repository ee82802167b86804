"""A picture of several rewards' measures."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from rover_envs.credit.measures import MEASURES, Measures

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_measures(measures: Mapping[str, Measures]) -> "Figure":
    """Draw a panel per measure, with a bar and one standard error for each reward.

    Args:
        measures: Results of `measure`, by the label that each is to have.

    Returns:
        A figure that needs no display. Write it with its `savefig`.
    """
    from matplotlib.figure import Figure  # slow to load, and most users of this package never draw

    if not (isinstance(measures, Mapping) and measures):
        raise TypeError(f"expected a dict of at least one result of measure(), not {measures!r}")
    rows = range(len(measures))
    figure = Figure(figsize=(9, 0.9 + 0.35 * len(rows)), dpi=130, layout="constrained")
    panels = figure.subplots(1, len(MEASURES), sharey=True, squeeze=False)[0]
    for panel, name in zip(panels, MEASURES, strict=True):
        values, errors = np.transpose([getattr(each, name) for each in measures.values()])
        panel.barh(rows, np.nan_to_num(values), 0.6, xerr=np.nan_to_num(errors), color="#56B4E9")
        for row, value in enumerate(values):
            text = "undefined" if np.isnan(value) else f"{value:.2f}"
            panel.text(1.04, row, text, verticalalignment="center")
        panel.set(title=name, xlim=(0, 1), xticks=(0, 0.5, 1), ylim=(len(rows) - 0.5, -0.5))
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(rows, list(map(str, measures)), parse_math=False)
    return figure
