"""What scoring keeps through an episode.

A set of rovers is an axis of `words`, with a bit for each. `lanes` are the rovers, padded.
A row of counterfactuals has one for each rover: with it removed, then with each of `Params.copies`
added, and last as a `Difference` edits it. `slots` are a ring of the latest steps: a window's, and
one more to tell how the window has changed.
"""

from typing import NamedTuple

import numpy as np

from rover_envs.core.state import EPISODE, declare

REMOVED = 0  # the row that gives D
SPARE_SLOTS = 2  # a ring holds `time_window` steps, the current one and the one that expired


class Visits(NamedTuple):
    """A visit keeps its δ as the two positions that make it, which takes far less memory."""

    visitors: np.ndarray = declare(EPISODE, "worlds slots words pois", np.uint64)
    positions: np.ndarray = declare(EPISODE, "worlds slots 2 lanes", np.float32)
    poi_positions: np.ndarray = declare(EPISODE, "worlds pois slots*poi_paths 2", np.float32)
    attending: np.ndarray = declare(EPISODE, "worlds words pois", np.uint64)  # the latest window
    # In how many of that window's steps each rover visited, if a rule reads it.
    steps: np.ndarray = declare(EPISODE, "worlds pois lanes*counts_steps", np.float32)


class Edits(NamedTuple):
    """What a `Difference` said of each step. Bit i of a set speaks of rover i's counterfactual."""

    # What rover i visits, and where it is, in its own counterfactual.
    visitors: np.ndarray = declare(EPISODE, "worlds slots*edited words pois", np.uint64)
    positions: np.ndarray = declare(EPISODE, "worlds slots*edited 2 lanes", np.float32)
    applies: np.ndarray = declare(EPISODE, "worlds slots*edited words pois", np.uint64)
    # The counterfactuals of others in which each rover is missing, and whether there are any.
    removers: np.ndarray = declare(EPISODE, "worlds slots*edited words rovers", np.uint64)
    removes: np.ndarray = declare(EPISODE, "worlds slots*edited", np.bool_)


class Locks(NamedTuple):
    """For each POI type, the counterfactuals in which it has been fully observed, and unlocked."""

    observed: np.ndarray = declare(EPISODE, "worlds types*locks rows+1 words", np.uint64)
    unlocked: np.ndarray = declare(EPISODE, "worlds types*locks rows+1 words", np.uint64)
    just_unlocked: np.ndarray = declare(EPISODE, "worlds types*locks", np.bool_)  # in any of them


class Records(NamedTuple):
    """Each POI's paying window, for the team and in each counterfactual."""

    quality: np.ndarray = declare(EPISODE, "worlds pois", np.float32)
    worth: np.ndarray = declare(EPISODE, "worlds pois", np.float32)
    members: np.ndarray = declare(EPISODE, "worlds pois words", np.uint64)
    quality_if: np.ndarray = declare(EPISODE, "worlds pois rows lanes", np.float32)
    worth_if: np.ndarray = declare(EPISODE, "worlds pois rows lanes", np.float32)
    best_visit: np.ndarray = declare(EPISODE, "worlds pois lanes*credits_visits", np.float32)


class Totals(NamedTuple):
    system: np.ndarray = declare(EPISODE, "worlds types", np.float64)
    system_if: np.ndarray = declare(EPISODE, "worlds types rows lanes", np.float64)
    local: np.ndarray = declare(EPISODE, "worlds types lanes", np.float64)
    poi_paid: np.ndarray = declare(EPISODE, "worlds pois", np.float64)
    poi_observed: np.ndarray = declare(EPISODE, "worlds pois", np.bool_)
    n_observed: np.ndarray = declare(EPISODE, "worlds", np.int64)


class Ledger(NamedTuple):
    visits: Visits = Visits()
    edits: Edits = Edits()
    locks: Locks = Locks()
    records: Records = Records()
    totals: Totals = Totals()
    # The squared distance and the step of each rover's closest pass, if only that counts.
    passes: np.ndarray = declare(EPISODE, "worlds pois 2 rovers*closest", np.float32)
