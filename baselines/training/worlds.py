"""The worlds that runs are played in: their seeds, their layouts and their batch."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from baselines.storage import Json
from rover_envs import Batch, make_batch
from rover_envs.toolkit import as_array, whole_number

Seeds: TypeAlias = Sequence[int] | np.ndarray
_POINTS = ("positions", "velocities")  # the layout keys that end so have an axis for x and y


def checked_seeds(seeds: Seeds) -> list[int]:
    """`seeds` as a list of Python's integers."""
    if np.ndim(seeds) != 1 or not len(seeds):
        raise ValueError(f"seeds must be a list with one seed per run, not {seeds!r}")
    return [whole_number("seed", seed, 0) for seed in seeds]


def episodic_batch(env_id: str, n_worlds: int, settings: Mapping[str, Json]) -> Batch:
    """A batch for those who need only the sum of each agent's rewards.

    Where a domain can pay that sum once, it does so, which is faster.
    """
    settings = dict(settings)
    if "reward_timing" in settings:
        settings["reward_timing"] = "episode"
        mode = settings["reward_mode"]
        if isinstance(mode, str) and ":" not in mode:  # a user's reward may be written for vectors
            settings["vector_rewards"] = False
    return make_batch(env_id, n_worlds, reuse_buffers=True, **settings)


def count_layouts(settings: Mapping[str, Json]) -> int:
    """How many worlds the `layout` setting describes: 1 unless it has a leading axis of worlds."""
    return max(map(len, _per_world(settings).values()), default=1)


def settings_of_worlds(settings: Mapping[str, Json], worlds: int | Seeds) -> dict[str, Json]:
    """`settings` with the part of the layout that belongs to one world, or to each of several."""
    own = {key: rows[np.asarray(worlds)].tolist() for key, rows in _per_world(settings).items()}
    return {**settings, "layout": {**settings["layout"], **own}} if own else dict(settings)


def settings_for_any_world(settings: Mapping[str, Json]) -> dict[str, Json]:
    """For a batch that gets each world's own layout at a reset.

    That replaces the setting's, key by key, but it can only narrow a schedule.
    """
    first = settings_of_worlds(settings, 0)
    for key in _per_world(settings).keys() & {"join_steps", "leave_steps"}:
        del first["layout"][key]
    return first


def _per_world(settings: Mapping[str, Json]) -> dict[str, np.ndarray]:
    layout = settings.get("layout")
    if not isinstance(layout, Mapping):
        return {}
    arrays = {key: as_array(key, layout[key]) for key in layout}
    return {key: rows for key, rows in arrays.items() if rows.ndim > 1 + key.endswith(_POINTS)}
