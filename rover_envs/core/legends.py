"""A matplotlib legend that is no wider than its room."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.legend import Legend

_MOST_COLUMNS = 10


def fitted_legend(
    owner: "Axes | Figure", entries: "Mapping[str, Artist]", width: float, **style: object
) -> "Legend":
    """Add a legend without a frame, in as few rows as fit. It reads row by row.

    Args:
        owner: The axes or figure to add it to.
        entries: A sample of each thing, by its label.
        width: The room, in the figure's pixels.
        **style: Arguments of matplotlib's `legend`.

    Returns:
        The legend.
    """
    labels = list(entries)
    options: dict[str, Any] = {"frameon": False, **style}
    row_counts = {math.ceil(len(labels) / n) for n in range(1, _MOST_COLUMNS + 1)}
    for n_rows in sorted(row_counts):
        n_columns = math.ceil(len(labels) / n_rows)
        by_column = [label for column in range(n_columns) for label in labels[column::n_columns]]
        samples = [entries[label] for label in by_column]
        legend = owner.legend(samples, by_column, ncols=n_columns, **options)
        if n_columns == 1 or legend.get_window_extent().width <= width:
            break
        legend.remove()
    return legend
