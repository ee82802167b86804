"""Everything that scoring keeps about a batch."""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.bitset import words_for
from rover_envs.core.jit import jit
from rover_envs.core.memory import Zeros
from rover_envs.core.simd.lanes import padded
from rover_envs.rovers.config import RoverConfig
from rover_envs.rovers.scoring import objectives, visits
from rover_envs.rovers.scoring.rules import Terms
from rover_envs.rovers.state import Physics

SQ_DISTANCE, STEP, IS_BLUE, MATTERS = range(4)


class Scorebook(NamedTuple):
    terms: np.ndarray  # (POIs, the fields of Terms)
    sq_radii: np.ndarray
    plain_distance: bool
    visits: visits.Visits
    tally: objectives.Tally
    passes: np.ndarray  # (worlds, POIs, SQ_DISTANCE STEP, rovers), if only the closest count
    # Working space. A thread uses one row for all its worlds, which keeps it in cache.
    members: np.ndarray  # of each POI's window
    numbers: np.ndarray  # of POIs, of the attendees by rank, and of them by number
    distances: np.ndarray  # of the attendees, and of them with copies added
    closest: np.ndarray  # each rover's least squared distance in a window
    lines: np.ndarray  # of passes


def new_scorebook(
    zeros: Zeros, n_worlds: int, config: RoverConfig, physics: Physics, with_copies: bool
) -> Scorebook:
    terms = np.empty((physics.n_pois, len(Terms._fields)))
    terms[:, 0], terms[:, 1], terms[:, 2] = config.terms()
    copies = int(terms[:, 0].max()) - 1 if with_copies else 0
    own_local = config.rule.local is not None
    n_passes = physics.n_rovers if config.visits == "closest" else 0
    return Scorebook(
        passes=zeros((n_worlds, physics.n_pois, 2, n_passes), np.float32),
        terms=terms,
        sq_radii=np.full(physics.n_pois, np.square(config.observation_radius), np.float32),
        plain_distance=config.objective_distance == "plain",
        visits=visits.new_visits(zeros, n_worlds, physics, config.time_window),
        tally=objectives.new_tally(zeros, n_worlds, physics, copies, own_local),
        members=zeros((n_worlds, physics.n_pois, words_for(physics.n_rovers)), np.uint64),
        numbers=zeros((n_worlds, 3, max(physics.n_pois, physics.n_rovers)), np.uint32),
        distances=zeros((n_worlds, 2, physics.n_rovers + copies), np.float32),
        closest=zeros((n_worlds, padded(physics.n_rovers)), np.float32),
        lines=zeros((n_worlds, n_passes + copies, MATTERS + 1), np.float32),
    )


@jit
def delta(sq_distance: Any, floor: Any, plain: bool) -> Any:
    """δ as the objectives use it."""
    floored = max(sq_distance, floor)
    return np.sqrt(floored) if plain else floored


def available_per_poi(config: RoverConfig, values: np.ndarray) -> np.ndarray:
    floor = delta(0.0, config.min_sq_distance, config.objective_distance == "plain")
    available = np.empty(values.shape)
    available[...] = config.rule.available(values.astype(np.float64), floor)
    return available


@jit
def terms_at(book: Scorebook, poi: int) -> Terms:
    return Terms(int(book.terms[poi, 0]), book.terms[poi, 1], book.terms[poi, 2])
