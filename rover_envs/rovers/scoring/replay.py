"""Takes a recorded episode through scoring again, in a world of its own."""

from collections.abc import Iterator

import numpy as np

from rover_envs.core.memory import Zeros, allocate
from rover_envs.core.packed import pack
from rover_envs.rovers.scoring.state import Ledger, new_ledger, new_params, new_scoring
from rover_envs.rovers.state import ACTIVE, VALUE, Worlds, new_worlds
from rover_envs.rovers.trajectories import Episode


class Replay:
    """The POIs are as they were. `paths` is (steps + 1, rovers, 2), and may be of other rovers."""

    def __init__(
        self, episode: Episode, paths: np.ndarray, active: np.ndarray, rover_types: np.ndarray
    ) -> None:
        tables, scenes = episode.tables, episode.scenes
        params = new_params(tables, rover_types, np.empty(0, np.int64))
        self._rovers = _as_rows(paths, active)
        self._pois = _as_rows(scenes.poi_positions, scenes.poi_values)

        def new_arrays(zeros: Zeros) -> tuple[Worlds, Ledger]:
            worlds = new_worlds(zeros, 1, len(rover_types), tables.config.n_pois)
            return worlds, new_ledger(
                zeros, 1, len(paths), tables, params, edited=False, pois_move=True
            )

        worlds, ledger = allocate(f"a world of {len(rover_types):,} rovers", new_arrays)
        worlds.advanced[0] = True
        self.state = new_scoring(worlds, params, ledger)
        self.packed = pack(self.state)

    def steps(self) -> Iterator[int]:
        """Set the world to each step that has visits, in turn."""
        worlds = self.state.worlds
        rovers, pois, clock = (
            worlds.rovers[: ACTIVE + 1, 0],
            worlds.pois[: VALUE + 1, 0],
            worlds.step,
        )
        for step in range(self.state.params.first_step, len(self._rovers)):
            rovers[...], pois[...], clock[0] = self._rovers[step], self._pois[step], step
            yield step


def _as_rows(points: np.ndarray, third: np.ndarray) -> np.ndarray:
    return np.concatenate([points.swapaxes(1, 2), third[:, None]], axis=1, dtype=np.float32)
