"""G for an episode that did not quite happen: rovers removed, sent elsewhere, or added."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from rover_envs.core.validation import bounded_array, one_of, whole_number
from rover_envs.rovers.scoring.objectives import sum_over_types
from rover_envs.rovers.scoring.replay import replay_for
from rover_envs.rovers.tables import layout_limits
from rover_envs.rovers.trajectories import Episode, require_rover_episode


def counterfactual(
    episode: Episode,
    *,
    remove: Iterable[int] = (),
    replace: Mapping[int, ArrayLike] | None = None,
    add: Iterable[ArrayLike] = (),
    add_types: Iterable[str] | None = None,
) -> float:
    """Score an episode again with some rovers changed. The others and the POIs keep their paths.

    A path is (steps + 1, 2), like `episode.rover_positions[:, rover]`. Replaced and added rovers
    are there throughout.

    Args:
        episode: From `env.episode()`.
        remove: The numbers of the rovers to take away.
        replace: A new path, by the rover's number.
        add: The paths of new rovers.
        add_types: The type of each new rover, where there are several types.

    Returns:
        G of the episode so far.
    """
    require_rover_episode("counterfactual", episode)
    n_rows, n_rovers = episode.rover_active.shape
    _, low, high = layout_limits(episode.config)["rover_positions"]

    def number(rover: object) -> int:
        return whole_number("a rover's number", rover, 0, n_rovers - 1)

    def path(given: object) -> np.ndarray:
        return bounded_array("a path", given, (n_rows, 2), low, high)

    added = [path(each)[:, None] for each in add]
    types = np.array([*episode.rover_types, *_types(episode, add_types, len(added))])
    paths = np.concatenate([episode.rover_positions, *added], axis=1)
    active = np.ones(paths.shape[:2], bool)
    active[:, :n_rovers] = episode.rover_active
    replaced = {number(rover): path(each) for rover, each in (replace or {}).items()}
    for rover, positions in replaced.items():
        paths[:, rover] = positions
        active[:, rover] = True
    for rover in map(number, remove):
        if rover in replaced:
            raise ValueError(f"rover {rover} cannot be both removed and replaced")
        active[:, rover] = False
    replay = replay_for(episode, types)
    replay.score(episode, paths, active)
    return float(sum_over_types(replay.state.totals.system[0]))


def _types(episode: Episode, names: Iterable[str] | None, count: int) -> list[int]:
    known = [kind.name for kind in episode.tables.rovers]
    names = list(names) if names is not None else known * count if len(known) == 1 else []
    if len(names) != count:
        raise ValueError(f"add_types must name one of {known} for each of the {count} added rovers")
    return [known.index(one_of("rover type", name, known)) for name in names]
