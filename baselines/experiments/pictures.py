"""The check on a video's frames."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

_NO_PICTURES = 'a video needs pictures, which an env gives with render_mode="rgb_array"'


def checked_pictures(frames: Iterable[ArrayLike | None]) -> Iterator[np.ndarray]:
    """Yield a checked copy of each frame as bytes. A long video is never held whole."""
    shape = None
    for number, frame in enumerate(frames):
        if frame is None:
            raise ValueError(_NO_PICTURES)
        given = np.asarray(frame)
        if given.shape[2:] != (3,) or not given.size:
            raise ValueError(f"frame {number} must be (height, width, 3), not {given.shape}")
        shape = shape or given.shape
        if given.shape != shape:
            raise ValueError(f"frame {number} is {given.shape}, but the first is {shape}")
        if given.dtype != np.uint8 and not np.isin(given, np.arange(256)).all():
            raise ValueError(f"frame {number} must hold whole numbers from 0 to 255")
        yield given.astype(np.uint8, order="C")
    if shape is None:
        raise ValueError(_NO_PICTURES)
