"""One moment of a world, in plain units."""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.rovers.scoring.objectives import OBSERVED, WORTH
from rover_envs.rovers.scoring.rewards import share_of
from rover_envs.rovers.state import ACTIVE, COS, SIN, VALUE, X, Y


class Scene(NamedTuple):
    """From a batch, each field has a leading axis of worlds."""

    rover_positions: np.ndarray  # (rovers, 2)
    rover_directions: np.ndarray  # (rovers, 2): headings as unit vectors
    rover_types: np.ndarray  # 1 for green, else 0
    rover_active: np.ndarray  # False once failed
    poi_positions: np.ndarray  # (POIs, 2)
    poi_values: np.ndarray
    poi_available: np.ndarray  # the most that each can pay
    poi_paid: np.ndarray  # these sum to G
    poi_observed: np.ndarray
    step: Any
    last_step: Any

    @property
    def poi_earned(self) -> np.ndarray:
        """The share of its available value that each POI has paid."""
        return share_of(self.poi_paid, self.poi_available)


def plain_fields(rovers: np.ndarray, pois: np.ndarray, best: np.ndarray) -> dict[str, np.ndarray]:
    """What a `Scene` and an `Episode` both hold, copied from parts of `Worlds` and `Tally`."""
    return {
        "rover_positions": np.stack((rovers[X], rovers[Y]), axis=-1),
        "rover_directions": np.stack((rovers[COS], rovers[SIN]), axis=-1),
        "rover_active": rovers[ACTIVE] > 0,
        "poi_positions": np.stack((pois[X], pois[Y]), axis=-1),
        "poi_values": pois[VALUE].copy(),
        "poi_paid": best[..., WORTH].astype(np.float64),
        "poi_observed": best[..., OBSERVED] > 0,
    }
