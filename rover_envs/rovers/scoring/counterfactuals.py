"""G for an episode that did not quite happen: rovers removed, sent elsewhere, or added."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np

from rover_envs.core.jit import Kernel
from rover_envs.core.memory import Zeros, allocate
from rover_envs.core.validation import bounded_array, one_of, whole_number
from rover_envs.rovers.layouts import edge_of
from rover_envs.rovers.scoring.scorers import Scoring
from rover_envs.rovers.scoring.state import Scorebook, new_scorebook
from rover_envs.rovers.scoring.visits import find_visitors
from rover_envs.rovers.state import ACTIVE, VALUE, Physics, Worlds, X, Y, new_worlds, physics_of
from rover_envs.rovers.trajectories import Episode


def counterfactual(
    episode: Episode,
    *,
    remove: Iterable[int] = (),
    replace: Mapping[int, Any] | None = None,
    add: Iterable[Any] = (),
    add_types: Iterable[str] | None = None,
) -> float:
    """G of the episode so far with some of its rovers changed. All others keep their paths.

    A path is (steps + 1, 2), like `episode.rover_positions[:, rover]`. `remove` lists rover
    numbers, `replace` maps numbers to paths, and `add` lists the paths of new rovers. Those last
    two never fail. Where there are two types, `add_types` names that of each new rover.
    """
    config = episode.config
    n_rows, n_rovers = episode.rover_active.shape

    def number(rover: Any) -> int:
        return whole_number("a rover's number", rover, 0, n_rovers - 1)

    def path(given: Any) -> np.ndarray:
        return bounded_array("a path", given, (n_rows, 2), 0, edge_of(config))

    added = [path(each) for each in add]
    types = np.array([*episode.rover_types, *_types(episode, add_types, len(added))])
    tracks = np.ones((len(types), n_rows, ACTIVE + 1), np.float32)
    tracks[:n_rovers, :, X : Y + 1] = episode.rover_positions.swapaxes(0, 1)
    tracks[:n_rovers, :, ACTIVE] = episode.rover_active.T
    for rover, positions in enumerate(added, n_rovers):
        tracks[rover, :, X : Y + 1] = positions
    replaced = {number(rover): path(each) for rover, each in (replace or {}).items()}
    for rover, positions in replaced.items():
        tracks[rover, :, X : Y + 1], tracks[rover, :, ACTIVE] = positions, 1
    for rover in map(number, remove):
        if rover in replaced:
            raise ValueError(f"rover {rover} cannot be both removed and replaced")
        tracks[rover, :, ACTIVE] = 0

    physics = physics_of(config)._replace(n_rovers=len(types), n_blue=int((types == 0).sum()))

    def new_arrays(zeros: Zeros) -> tuple[Worlds, Scorebook]:
        return new_worlds(zeros, 1, physics), new_scorebook(zeros, 1, config, physics, False)

    worlds, book = allocate(f"a world of {len(types):,} rovers", new_arrays)
    worlds.pois[X : Y + 1, 0], worlds.pois[VALUE, 0] = episode.poi_positions.T, episode.poi_values
    blue_first = np.ascontiguousarray(tracks[np.argsort(types, kind="stable")])
    _replay_kernel(Scoring(config.rule, config.visits)).run(blue_first, worlds, physics, book)
    return float(book.tally.system[0])


def _types(episode: Episode, names: Iterable[str] | None, count: int) -> list[int]:
    known = list(episode.config.rover_counts)
    names = list(names) if names is not None else known * count if len(known) == 1 else []
    if len(names) != count:
        raise ValueError(f"add_types must name one of {known} for each of the {count} added rovers")
    return [known.index(one_of("rover type", name, known)) for name in names]


@cache
def _replay_kernel(scoring: Scoring) -> Kernel:
    score_step = scoring.scorer()

    def replay(tracks: np.ndarray, worlds: Worlds, physics: Physics, book: Scorebook) -> None:
        world: Any = np.uint64(0)  # typed as in the step kernel, to share its scorer
        for step in range(1, tracks.shape[1]):
            for rover in range(physics.n_rovers):
                for row in (X, Y, ACTIVE):
                    worlds.rovers[row, world, rover] = tracks[rover, step, row]
            worlds.step[world] = step
            find_visitors(worlds, world, book.sq_radii, book.visits)
            score_step(world, np.int64(0), worlds, physics, book)

    return scoring.kernel(replay)
