"""All that scoring's kernels are given: the settings, working space, and the ledger."""

from typing import NamedTuple, get_args

import numpy as np

from rover_envs.core.bitset import as_bitsets, words_for
from rover_envs.core.simd.lanes import WIDTH, padded
from rover_envs.core.state import CALL, State, declare
from rover_envs.rovers.scoring import rules
from rover_envs.rovers.scoring.ledger import (
    SPARE_SLOTS,
    Edits,
    Ledger,
    Locks,
    Records,
    Totals,
    Visits,
)
from rover_envs.rovers.settings import RoverSettings
from rover_envs.rovers.settings import Scoring as ScoringName
from rover_envs.rovers.state import Worlds
from rover_envs.rovers.tables import Tables

BEST, FIRST, LAST, SUM = map(get_args(ScoringName).index, ("best", "first", "last", "sum"))
SQ_DISTANCE, STEP, TYPE, MATTERS = range(4)


class Params(NamedTuple):
    """The settings as scoring reads them."""

    min_sq_distance: np.float32
    plain_distance: bool
    time_window: int
    first_step: int  # that has visits
    end_when_done: bool
    copies: np.ndarray  # how many rovers each of D++'s counterfactuals adds
    rover_type: np.ndarray
    # By POI.
    poi_type: np.ndarray
    team_size: np.ndarray
    fewest: np.ndarray  # attendees with which a window can count
    alpha: np.ndarray
    beta: np.ndarray
    radius: np.ndarray
    sq_radius: np.ndarray
    weight: np.ndarray
    scoring: np.ndarray
    credits_visits: np.ndarray  # whether its rule has a local objective of its own
    first_open: np.ndarray
    last_open: np.ndarray
    observers: np.ndarray  # (words, POIs): the rovers whose visits count
    # By POI type.
    rule: np.ndarray  # its place in `distinct_rules`
    scores_nearest: np.ndarray  # whether that is one of `rules.TEAM_RULES`
    by_type: np.ndarray
    team: np.ndarray  # (rover types), if it is by type
    n_rule_params: np.ndarray
    rule_params: np.ndarray
    after: np.ndarray  # (POI types): those that must be observed first


class Attendees(NamedTuple):
    """Room to list one attendance."""

    rovers: np.ndarray = declare(CALL, "attendees", np.uint32)
    distances: np.ndarray = declare(CALL, "attendees", np.float32)
    types: np.ndarray = declare(CALL, "attendees", np.int32)
    steps: np.ndarray = declare(CALL, "attendees", np.int64)
    counts: np.ndarray = declare(CALL, "rover_types", np.int64)


class Workspace(NamedTuple):
    """One thread's."""

    listed: np.ndarray = declare(CALL, "pois", np.uint32)
    members: np.ndarray = declare(CALL, "pois words", np.uint64)  # of each one's window
    closest: np.ndarray = declare(CALL, "lanes", np.float32)  # least squared distances in a window
    by_number: np.ndarray = declare(CALL, "rovers", np.uint32)
    actual: Attendees = Attendees()
    changed: Attendees = Attendees()  # in a counterfactual
    team: Attendees = Attendees()  # the nearest of each type
    # `closest` in sixteen counterfactuals: each one's own rover's, and then each attendee's.
    edited: np.ndarray = declare(CALL, f"1+rovers {WIDTH}", np.float32)
    edited_steps: np.ndarray = declare(CALL, f"1+rovers {WIDTH}", np.float32)  # and their steps
    line: np.ndarray = declare(CALL, f"attendees {MATTERS + 1}", np.float32)  # of passes


class Scoring(NamedTuple):
    worlds: Worlds
    params: Params
    space: Workspace
    # The fields of `Ledger`.
    visits: Visits
    edits: Edits
    locks: Locks
    records: Records
    totals: Totals
    passes: np.ndarray


def distinct_rules(tables: Tables) -> list[rules.TeamRule]:
    """The named rules in a fixed order, so that like scenarios share a kernel; then the user's."""
    used = dict.fromkeys(kind.team_rule for kind in tables.pois)
    named = [rule for rule in rules.NAMED_RULES.values() if rule in used]
    return named + [rule for rule in used if rule not in named]


def copies_for_dpp(tables: Tables) -> np.ndarray:
    """Every n from 1 to the largest team less one, but for those that cannot give the maximum.

    Between the n at which G changes, the gain over n is largest at one end.
    """
    most = tables.per_poi("team_size").max() - 1
    wanted = np.zeros(most + 1, bool)
    wanted[1:2] = wanted[most] = True
    for kind in tables.pois:
        for size in set(kind.team_size):
            least = (
                max(size - tables.config.n_rovers - 1, 1) if kind.team_rule.needs_full_team else 1
            )
            wanted[least : size + 1 if kind.team_rule in rules.TEAM_RULES else None] = True
    return np.flatnonzero(wanted[1:]) + 1


def new_params(tables: Tables, rover_types: np.ndarray, copies: tuple[int, ...]) -> Params:
    config = tables.config
    kinds = tables.pois
    types = tables.poi_types
    used = [kind.team_rule for kind in kinds]
    team_size = tables.per_poi("team_size")
    radius = tables.per_poi("observation_radius")
    first_open, last_open = np.ascontiguousarray(tables.per_poi("open_steps").T)
    n_params = np.array([len(rule.params) for rule in used])
    return Params(
        min_sq_distance=np.float32(config.min_sq_distance),
        plain_distance=config.objective_distance == "plain",
        time_window=config.time_window,
        first_step=0 if config.score_start else 1,
        end_when_done=config.end_when_done,
        copies=np.array(copies, np.int64),
        rover_type=rover_types.astype(np.int32),
        poi_type=types.astype(np.uint32),
        team_size=team_size,
        fewest=np.where(np.array([rule.needs_full_team for rule in used])[types], team_size, 1),
        alpha=tables.per_poi("alpha"),
        beta=tables.per_poi("beta"),
        radius=radius,
        sq_radius=np.square(radius).astype(np.float32),
        weight=tables.per_poi("poi_weight"),
        scoring=np.array([get_args(ScoringName).index(kind.scoring) for kind in kinds])[types],
        credits_visits=np.array([rule.local is not None for rule in used])[types],
        first_open=first_open,
        last_open=last_open,
        observers=np.ascontiguousarray(as_bitsets(tables.observers[:, rover_types])[types].T),
        rule=np.array(list(map(distinct_rules(tables).index, used))),
        scores_nearest=np.array([rule in rules.TEAM_RULES for rule in used]),
        by_type=np.array([kind.team is not None for kind in kinds]),
        team=np.array([kind.team or [0] * len(tables.rovers) for kind in kinds]),
        n_rule_params=n_params,
        rule_params=np.array([np.resize(rule.params, n_params.max()) for rule in used], float),
        after=tables.prerequisites,
    )


def n_slots_for(config: RoverSettings, n_steps: int) -> int:
    """No window is longer than its episode."""
    window = 0 if config.visits == "closest" else config.time_window
    return min(window, n_steps) + SPARE_SLOTS


def ledger_sizes(tables: Tables, n_rovers: int, n_copies: int, edited: bool) -> dict[str, int]:
    """All but `worlds`, `slots` and `poi_paths`, which says whether POIs may move."""
    return {
        "rovers": n_rovers,
        "lanes": padded(n_rovers),
        "words": words_for(n_rovers),
        "pois": tables.config.n_pois,
        "types": len(tables.pois),
        "rows": 1 + n_copies + edited,
        "edited": edited,
        "locks": any(kind.after for kind in tables.pois),
        "closest": tables.config.visits == "closest",
        "counts_steps": any(kind.team_rule.uses_steps for kind in tables.pois),
        "credits_visits": any(kind.team_rule.local is not None for kind in tables.pois),
    }


def new_scoring(worlds: Worlds, params: Params, ledger: Ledger) -> Scoring:
    """With a working space of its own."""
    n_rovers = len(params.rover_type)
    sizes = {
        "pois": len(params.poi_type),
        "rovers": n_rovers,
        "lanes": padded(n_rovers),
        "words": words_for(n_rovers),
        "attendees": n_rovers + params.copies.max(initial=0),
        "rover_types": max(params.team.shape[1], 2),  # a rule may read `blue` and `green`
    }
    return Scoring(worlds, params, State("working space", Workspace(), sizes).arrays, *ledger)
