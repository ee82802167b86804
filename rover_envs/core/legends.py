"""A matplotlib legend that is no wider than its room."""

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
    heights = {-(-len(labels) // n) for n in range(1, _MOST_COLUMNS + 1)}
    *wider, narrowest = sorted({-(-len(labels) // height) for height in heights}, reverse=True)

    def in_columns(n: int) -> "Legend":
        by_column = [label for column in range(n) for label in labels[column::n]]
        return owner.legend([entries[each] for each in by_column], by_column, ncols=n, **options)

    for n_columns in wider:
        legend = in_columns(n_columns)
        if legend.get_window_extent().width <= width:
            return legend
        legend.remove()
    return in_columns(narrowest)
