"""D-Indirect: a rover's counterfactual also removes the rovers that it was near."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rover_envs.core.jit import Kernel
from rover_envs.core.memory import require_room
from rover_envs.core.validation import as_array, numeric_array, real_number
from rover_envs.rovers.scene import Scene
from rover_envs.rovers.scoring.coalitions import Coalitions
from rover_envs.rovers.state import sq_length
from rover_envs.rovers.tables import Tables
from rover_envs.rovers.trajectories import Episode

_PAIRS_AT_ONCE = 2**20  # so that memory does not grow with the steps


def nearby(positions: ArrayLike, radius: float) -> np.ndarray:
    """Find the rovers that are near each other, many times faster than numpy would.

    Args:
        positions: (..., rovers, 2), such as a scene's `rover_positions`.
        radius: The furthest that they may be apart.

    Returns:
        (..., rovers, rovers) booleans. A rover is near itself.
    """
    array = as_array("positions", positions)
    shape = (*(array.shape[:-1] or [1]), 2)
    rows = numeric_array("positions", array, shape).reshape(-1, *shape[-2:]).transpose(2, 0, 1)
    pairs = (*rows.shape[1:], shape[-2]), np.bool_
    require_room("the pairs of rovers", [pairs])
    near = np.empty(*pairs)
    sq_radius = np.float32(real_number("radius", radius, 0, 1e18) ** 2)
    _MARK_NEARBY.run(np.array(rows, np.float32, order="C"), sq_radius, near)
    return near.reshape(*shape[:-1], shape[-2])


def _mark_nearby(rows: np.ndarray, sq_radius: np.float32, near: np.ndarray) -> None:
    for world in range(len(near)):
        xs, ys = rows[0, world], rows[1, world]
        for rover in range(len(xs)):
            x, y = xs[rover], ys[rover]
            out = near[world, rover]
            for other in range(len(xs)):
                out[other] = sq_length(xs[other] - x, ys[other] - y) <= sq_radius


_MARK_NEARBY = Kernel(_mark_nearby)


class Influence(NamedTuple):
    radius: float
    possible: np.ndarray  # (rovers, rovers): whether the first can influence the second


def of(tables: Tables) -> Influence:
    """Rovers that observe no POI influence those that do. If all observe, all influence."""
    observes = tables.observers[:, tables.rover_types].sum(axis=0) > 0
    leads = observes if observes.all() else ~observes
    others = ~np.eye(len(observes), dtype=bool)
    return Influence(tables.config.influence_radius, leads[:, None] & observes & others)


def _influenced(influence: Influence, positions: np.ndarray, active: np.ndarray) -> np.ndarray:
    near = nearby(positions, influence.radius)
    pairs = near.reshape(len(near), -1)  # long rows are faster
    pairs &= influence.possible.ravel()
    if not active.all():
        near &= active[:, :, None]
        near &= active[:, None]
    return near


def by_step(influence: Influence, scene: Scene) -> dict[str, np.ndarray]:
    absent = _influenced(influence, scene.rover_positions, scene.rover_active)
    absent.reshape(len(absent), -1)[:, :: absent.shape[1] + 1] = True
    return {"absent": absent}


def by_trajectory(influence: Influence, episode: Episode) -> np.ndarray:
    """Each path goes with the rover that influenced it for most steps, the first among equals."""
    steps = np.zeros(influence.possible.shape, np.int32)
    at_once = max(_PAIRS_AT_ONCE // steps.size, 1)
    for first in range(0, len(episode.rover_active), at_once):
        some = slice(first, first + at_once)
        near = _influenced(influence, episode.rover_positions[some], episode.rover_active[some])
        steps += near.sum(axis=0, dtype=np.int32)
    rovers = np.arange(len(steps))
    members = np.ones((1 + len(steps), len(steps)), bool)  # all, then each rover's counterfactual
    leaders = steps.argmax(axis=0)
    members[1 + leaders, rovers] = steps[leaders, rovers] == 0
    members[1 + rovers, rovers] = False
    paid = Coalitions(episode).paid(members)
    firsts = list(accumulate((kind.count for kind in episode.tables.pois[:-1]), initial=0))
    by_type = np.add.reduceat(paid[0] - paid[1:], firsts, axis=1)
    return by_type if episode.config.vector_rewards else by_type.sum(axis=1)
