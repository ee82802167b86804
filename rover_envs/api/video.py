"""Videos of a vector env. Needs Gymnasium 1.2.1 or later, and MoviePy."""

import math
from collections.abc import Sequence

import numpy as np
from gymnasium.wrappers import vector


class RecordVideo(vector.RecordVideo):
    """Gymnasium's `RecordVideo`, with its arguments, but with a tile per world.

    Gymnasium's own demands a frame for each slot, and so shows a world once per agent.
    """

    def _get_concat_frame_shape(self, n_frames: int, h: int, w: int) -> None:
        super()._get_concat_frame_shape(math.ceil(n_frames / self._n_agents), h, w)

    def _concat_frames(self, frames: Sequence[np.ndarray]) -> np.ndarray:
        return super()._concat_frames(frames[:: self._n_agents])

    @property
    def _n_agents(self) -> int:
        return self.unwrapped.n_agents
