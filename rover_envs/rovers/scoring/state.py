"""What scoring knows of each POI, and what it keeps about a batch."""

from typing import NamedTuple, get_args

import numpy as np

from rover_envs.core.bitset import as_bitsets, words_for
from rover_envs.core.memory import Zeros, aligned_zeros
from rover_envs.core.simd.lanes import WIDTH, padded
from rover_envs.rovers.scoring import rules
from rover_envs.rovers.scoring.edits import Edits, new_edits
from rover_envs.rovers.scoring.locks import Locks, new_locks
from rover_envs.rovers.scoring.records import Records, Totals, new_records, new_totals
from rover_envs.rovers.scoring.visits import Visits, n_slots_for, new_visits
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
    takes_nearest: np.ndarray  # whether that is one of `rules.TEAM_RULES`
    by_type: np.ndarray
    team: np.ndarray  # (rover types), if it is by type
    n_rule_params: np.ndarray
    rule_params: np.ndarray


class Attendees(NamedTuple):
    """Room to list one attendance."""

    rovers: np.ndarray
    distances: np.ndarray
    types: np.ndarray
    counts: np.ndarray  # at least two, for `blue` and `green`


class Workspace(NamedTuple):
    """One thread's."""

    listed: np.ndarray  # POIs
    members: np.ndarray  # (POIs, words): of each one's window
    closest: np.ndarray  # each rover's least squared distance in a window
    by_number: np.ndarray
    actual: Attendees
    changed: Attendees  # in a counterfactual
    team: Attendees  # the nearest of each type
    edited: np.ndarray  # (attendees, lanes): `closest` in sixteen counterfactuals
    line: np.ndarray  # (passes, SQ_DISTANCE STEP TYPE MATTERS)


class Ledger(NamedTuple):
    """What lasts through an episode. Each array has a leading axis of worlds."""

    visits: Visits
    edits: Edits
    locks: Locks
    records: Records
    totals: Totals
    passes: np.ndarray  # (POIs, SQ_DISTANCE STEP, rovers), if only the closest count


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
    most, n_rovers = tables.per_poi("team_size").max() - 1, tables.config.n_rovers
    wanted = np.zeros(most + 1, bool)
    wanted[1:2] = wanted[most] = True
    for kind in tables.pois:
        for size in set(kind.team_size):
            least = max(size - n_rovers - 1, 1) if kind.team_rule.needs_full_team else 1
            wanted[least : size + 1 if kind.team_rule in rules.TEAM_RULES else None] = True
    return np.flatnonzero(wanted[1:]) + 1


def new_params(tables: Tables, rover_types: np.ndarray, copies: np.ndarray) -> Params:
    config, kinds, types = tables.config, tables.pois, tables.poi_types
    used = [kind.team_rule for kind in kinds]
    team_size, radius = tables.per_poi("team_size"), tables.per_poi("observation_radius")
    first_open, last_open = np.ascontiguousarray(tables.per_poi("open_steps").T)
    n_params = np.array([len(rule.params) for rule in used])
    return Params(
        min_sq_distance=np.float32(config.min_sq_distance),
        plain_distance=config.objective_distance == "plain",
        time_window=config.time_window,
        first_step=0 if config.score_start else 1,
        end_when_done=config.end_when_done,
        copies=copies,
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
        takes_nearest=np.array([rule in rules.TEAM_RULES for rule in used]),
        by_type=np.array([kind.team is not None for kind in kinds]),
        team=np.array([kind.team or [0] * len(tables.rovers) for kind in kinds]),
        n_rule_params=n_params,
        rule_params=np.array([np.resize(rule.params, n_params.max()) for rule in used], float),
    )


def new_ledger(
    zeros: Zeros,
    n_worlds: int,
    n_steps: int,
    tables: Tables,
    params: Params,
    edited: bool,
    pois_move: bool,
) -> Ledger:
    """The counterfactuals are removal, then each of `params.copies`, then an edited one."""
    config = tables.config
    size = n_worlds, config.n_pois, len(params.rover_type)
    n_rows, closest = 1 + len(params.copies) + edited, config.visits == "closest"
    n_slots = n_slots_for(config, n_steps)
    return Ledger(
        new_visits(zeros, *size, n_slots, pois_move),
        new_edits(zeros, *size, n_slots if edited else 0),
        new_locks(zeros, n_worlds, size[2], n_rows, tables),
        new_records(zeros, *size, n_rows, any(params.credits_visits)),
        new_totals(zeros, *size, n_rows, len(tables.pois)),
        passes=zeros((*size[:2], 2, size[2] if closest else 0), np.float32),
    )


def episode_memory(ledger: Ledger) -> list[np.ndarray]:
    """All that a reset sets to zero."""
    rings = ledger.visits.visitors, ledger.visits.attending, ledger.edits.moved.visitors
    arrays = *rings, *ledger.locks, *ledger.records, *ledger.totals, ledger.passes
    return [array for array in arrays if array is not ledger.locks.after]


def new_scoring(worlds: Worlds, params: Params, ledger: Ledger) -> Scoring:
    """With a working space of its own."""
    n_rovers, n_pois = len(params.rover_type), len(params.poi_type)
    most = n_rovers + params.copies.max(initial=0)

    def attendees() -> Attendees:
        lists = (np.zeros(most, kind) for kind in (np.uint32, np.float32, np.int32))
        return Attendees(*lists, np.zeros(max(params.team.shape[1], 2), np.int64))  # type: ignore[call-arg]

    space = Workspace(
        listed=np.zeros(n_pois, np.uint32),
        members=np.zeros((n_pois, words_for(n_rovers)), np.uint64),
        closest=aligned_zeros((padded(n_rovers),), np.float32),
        by_number=np.zeros(n_rovers, np.uint32),
        actual=attendees(),
        changed=attendees(),
        team=attendees(),
        edited=np.zeros((n_rovers + 1, WIDTH), np.float32),
        line=np.zeros((most, MATTERS + 1), np.float32),
    )
    return Scoring(worlds, params, space, *ledger)
