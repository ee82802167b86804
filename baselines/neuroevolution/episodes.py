"""Whole episodes on the batch API, as training and evaluation both play them."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from baselines.storage import Json
from rover_envs import RoverBatch, RoverConfig, make_batch, make_config
from rover_envs.toolkit import as_array, known_keys, whole_number

Seeds: TypeAlias = Sequence[int] | np.ndarray
Policy = Callable[[np.ndarray], np.ndarray]
_POINTS = ("positions", "velocities")  # the layout keys that end so have an axis for x and y


def checked_seeds(seeds: Seeds) -> list[int]:
    """`seeds` as a list of Python's integers."""
    if np.ndim(seeds) != 1 or not len(seeds):
        raise ValueError(f"seeds must be a list with one seed per run, not {seeds!r}")
    return [whole_number("seed", seed, 0) for seed in seeds]


def run_generators(seeds: list[int]) -> list[np.random.Generator]:
    """A generator per seed, independent of the worlds that are drawn from that seed."""
    return [np.random.default_rng(seed).spawn(1)[0] for seed in seeds]


def complete_settings(env_id: str, settings: Mapping[str, object]) -> dict[str, Json]:
    """Every setting of a rover task, checked, with `settings` on top of the id's."""
    config = make_config(env_id, settings)
    if not isinstance(config, RoverConfig):
        raise ValueError(f"{env_id} is not a rover task")
    return dict(vars(config))


def changed_settings(settings: Mapping[str, Json], changes: Mapping[str, Json]) -> dict[str, Json]:
    """Complete `settings` with `changes`, in which a new count is shared out between the types."""
    return dict(vars(RoverConfig.resolve(settings, known_keys("setting", changes, settings))))


def episodic_batch(env_id: str, n_worlds: int, settings: Mapping[str, Json]) -> RoverBatch:
    """A batch that pays each rover once, at the end of its world's episode."""
    paid_once, mode = {**settings, "reward_timing": "episode"}, settings["reward_mode"]
    if isinstance(mode, str) and ":" not in mode:  # a user's reward may be written for vectors
        paid_once["vector_rewards"] = False
    return cast(RoverBatch, make_batch(env_id, n_worlds, reuse_buffers=True, **paid_once))


def play_episode(
    batch: RoverBatch, observations: np.ndarray, policy: Callable[[np.ndarray], ArrayLike]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Play until every world has ended.

    Args:
        batch: From `episodic_batch`, and just reset.
        observations: What the reset gave.
        policy: From observations to actions.

    Returns:
        Each rover's objective, summed over POI types, as (worlds, rovers), and the last info.
    """
    objectives, running = np.zeros(observations.shape[:2]), batch.n_running
    while running:
        observations, rewards, _, _, info = batch.step(policy(observations))
        if batch.n_running < running:
            objectives += rewards.sum(axis=2) if rewards.ndim == 3 else rewards
            running = batch.n_running
    return objectives, info


def count_layouts(settings: Mapping[str, Json]) -> int:
    """How many worlds the `layout` setting describes: 1 unless it has a leading axis of worlds."""
    return max(map(len, _per_world(settings).values()), default=1)


def settings_of_worlds(settings: Mapping[str, Json], worlds: int | Seeds) -> dict[str, Json]:
    """`settings` with the part of the layout that belongs to one world, or to each of several."""
    own = {key: rows[np.asarray(worlds)].tolist() for key, rows in _per_world(settings).items()}
    return {**settings, "layout": {**settings["layout"], **own}} if own else dict(settings)


def _per_world(settings: Mapping[str, Json]) -> dict[str, np.ndarray]:
    layout = settings.get("layout")
    arrays = (
        {key: as_array(key, layout[key]) for key in layout} if isinstance(layout, Mapping) else {}
    )
    return {key: rows for key, rows in arrays.items() if rows.ndim > 1 + key.endswith(_POINTS)}
