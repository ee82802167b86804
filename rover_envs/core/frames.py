"""Recorded episodes as pandas frames."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from pandas import DataFrame


def frame_by_step(steps: np.ndarray, **columns: ArrayLike) -> "DataFrame":
    """A row per step and thing, from columns that broadcast to (steps, things)."""
    import pandas

    named = {"step": steps[:, None], **columns}
    arrays = np.broadcast_arrays(*named.values())
    return pandas.DataFrame(dict(zip(named, map(np.ndarray.flatten, arrays), strict=True)))
