"""Named POI layouts. Each gives `count` positions in the unit square."""

import math

import numpy as np


def _circle(turns: np.ndarray) -> np.ndarray:
    return np.stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)], axis=1)


def _ring(count: int) -> np.ndarray:
    return 0.5 + 0.4 * _circle(np.arange(count) / count)


def _corners(count: int) -> np.ndarray:
    """POIs are dealt to the four corners in turn; those that share one stand round it."""
    rank, corner = np.divmod(np.arange(count), 4)
    sharing = np.bincount(corner)[corner]
    centres = np.array([(0.15, 0.15), (0.85, 0.85), (0.85, 0.15), (0.15, 0.85)])[corner]
    return centres + 0.1 * (sharing > 1)[:, None] * _circle(rank / sharing)


def _grid(count: int) -> np.ndarray:
    columns = math.ceil(math.sqrt(count))
    row, column = np.divmod(np.arange(count), columns)
    return np.stack([(column + 0.5) / columns, (row + 0.5) / (row[-1] + 1)], axis=1)


POI_PATTERNS = {"ring": _ring, "corners": _corners, "grid": _grid}
