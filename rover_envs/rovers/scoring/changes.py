"""Finds the windows that one step's visits change, and so have to be scored."""

from typing import Any

import numpy as np

from rover_envs.core.bitset import count_members, list_members
from rover_envs.core.jit import Index, jit
from rover_envs.rovers.scoring import edits, locks, records, visits
from rover_envs.rovers.scoring.features import Features
from rover_envs.rovers.scoring.judging import compile_visit_credit
from rover_envs.rovers.scoring.state import Scoring
from rover_envs.rovers.scoring.visits import Ring


def compile_visit_crediting(features: Features) -> Any:
    """`credit_visitors(state, world, poi, now)`; None if no rule has a local objective."""
    credit = compile_visit_credit(features.rules)
    has_locks = features.has_locks
    if credit is None:
        return None

    @jit
    def credit_visitors(state: Scoring, world: Index, poi: Index, now: int) -> None:
        params = state.params
        team = state.space.by_number
        earns = params.credits_visits[poi]
        if has_locks:
            earns &= locks.admits_team(state, world, poi, False)
        if not earns:
            return
        value = visits.poi_value(state, world, poi)
        rule = params.rule[params.poi_type[poi]]
        for index in range(list_members(state.visits.visitors[world, now, :, poi], team)):
            away = visits.delta(params, visits.sq_distance_now(state, world, poi, team[index]))
            records.offer_visit(state, world, poi, team[index], credit(rule, (value, away)))

    return credit_visitors


def compile_change_finder(features: Features) -> tuple[Any, Any]:
    """Two functions. The first lists the POIs whose window may have changed, and counts them.

    The second measures one of those, if distances matter, and says whether it has.
    """
    credit_visitors = compile_visit_crediting(features)
    # numba leaves out a branch only if its condition is a variable of the closure.
    drops_visits = features.drops_visits
    any_reopens = features.any_reopens
    losses_matter = features.losses_matter
    counts_steps = features.counts_steps
    has_copies = features.has_copies
    has_edits = features.has_edits
    has_locks = features.has_locks
    credits_visits = credit_visitors is not None
    scores_unchanged = features.scores_unchanged
    always_due = features.always_due
    needs_closest = features.needs_distances or has_edits

    @jit
    def is_due(state: Scoring, world: Index, poi: Index) -> bool:
        """Whether its window must be scored, changed or not."""
        due = always_due
        if any_reopens:
            due |= records.reopens(state.params, poi)
        if has_locks:
            due |= state.locks.just_unlocked[world, state.params.poi_type[poi]]
        return due

    @jit
    def list_candidates(state: Scoring, world: Index, ring: Ring) -> int:
        params = state.params
        visitors = state.visits.visitors[world]
        listed = state.space.listed
        most_added = 0  # attendees, by any counterfactual
        if has_copies:
            most_added = params.copies[-1] if len(params.copies) else 0
        if needs_closest:
            noted = state.visits.positions[world, ring.now]
            visits.note_rover_positions(state.worlds.rovers, world, noted)
        if has_edits:
            edits.add_moved_visitors(state, world, ring.now)
            most_added = 1
        leaving = visitors[ring.expired if losses_matter else ring.now]
        if scores_unchanged:
            leaving = state.visits.attending[world]

        count = 0
        for index in range(visits.list_visited(visitors[ring.now], leaving, listed)):
            poi = np.uint64(listed[index])
            if drops_visits:  # noqa: SIM102  # numba prunes only a bare flag
                if not visits.is_open(state, world, poi):
                    continue
            if any_reopens:  # noqa: SIM102
                if records.reopens(params, poi):
                    records.reopen(state, world, poi)
            if credits_visits:
                credit_visitors(state, world, poi, ring.now)
            if needs_closest:
                visits.note_poi_position(state, world, poi, ring.now)
            members = state.space.members[poi]
            if counts_steps:
                visits.count_steps(state, world, ring, poi, members)
                differs = needs_closest | visits.steps_changed(visitors, ring, poi)
            else:
                joined, left = visits.find_members(visitors, ring, poi, members)
                differs = needs_closest | joined | (left & losses_matter)
            size = count_members(members)
            if scores_unchanged:
                differs |= is_due(state, world, poi)
                for word in range(len(members)):
                    leaving[word, poi] = members[word]
                    if has_edits:
                        leaving[word, poi] |= edits.moved_members(state, world, ring, poi, word)
            may_count = (size + most_added >= params.fewest[poi]) & ((size > 0) | has_edits)
            listed[np.uint64(count)] = poi  # the next overwrites it, unless it is counted
            count += differs & may_count
        return count

    @jit
    def has_changed(state: Scoring, world: Index, ring: Ring, poi: Index) -> bool:
        changed = True
        if needs_closest:
            nearer, further = visits.measure(state, world, ring, poi)
            changed = nearer | (further & losses_matter)
            if scores_unchanged:
                changed |= is_due(state, world, poi)
            if counts_steps:
                changed |= visits.steps_changed(state.visits.visitors[world], ring, poi)
        return changed

    return list_candidates, has_changed
