"""Keeping out of hazards, and of POIs that a visit would spoil."""

from typing import NamedTuple

import numpy as np

from baselines.planner.rules import FREE, Rules
from rover_envs import Scene
from rover_envs.toolkit import Kernel, jit, require_room


class _Attendance(NamedTuple):
    """What lasts through an episode."""

    last_visit: np.ndarray  # (POIs, rovers)
    group_of: np.ndarray
    eligible: np.ndarray
    places: np.ndarray
    needs_team: np.ndarray
    crowded: np.ndarray  # whether one rover more than its team would spoil each POI
    held_to_close: np.ndarray
    speeds: np.ndarray
    window: int


class _Situation(NamedTuple):
    """What holds in the coming step."""

    step: int
    targets: np.ndarray
    active: np.ndarray
    closing_in: np.ndarray  # whether each rover is more than a step from its POI
    observed: np.ndarray
    hazards: np.ndarray
    one_shot: np.ndarray  # only its first full window will pay, so that should be a close one
    stakes: np.ndarray
    # The pairs of a rover and a POI that it could visit, by rover.
    pair_rovers: np.ndarray
    pair_pois: np.ndarray
    avoidable: np.ndarray  # whether the rover's own POI lies outside this one
    inside: np.ndarray  # (pairs, options)


class Avoidance:
    """Lets the rovers choose their moves one after another, each knowing the earlier choices."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._attendance = _Attendance(
            np.full(rules.observers.shape, -np.inf),
            np.ascontiguousarray(rules.group_of),
            np.ascontiguousarray(rules.eligible),
            rules.places,
            rules.needs_team,
            rules.minds_crowds & rules.gainful,
            rules.held_to_close,
            rules.speeds,
            rules.config.time_window,
        )
        self._has_crowds = bool(self._attendance.crowded.any())
        ends_early = rules.pays_first | rules.config.end_when_done
        self._has_risks = rules.has_hazards or (rules.by_distance & ends_early).any()

    def is_needed(self, scene: Scene) -> bool:
        """Whether any POI must be kept out of in the coming step."""
        if self._has_crowds:
            return True
        return bool(self._has_risks and (self._rules.hazards(scene) | self._one_shot(scene)).any())

    def choose(
        self,
        scene: Scene,
        targets: np.ndarray,
        here: np.ndarray,
        ends: np.ndarray,
        way_left: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each rover's option that puts least at stake, then leaves least way.

        `ends` and `way_left` are (rovers, options). It also tells which rovers yield to a risk.
        """
        rules = self._rules
        step = scene.step + 1
        places = rules.forecast(scene, slice(None), 1)
        counted = rules.observers.T & ((rules.opens <= step) & (step <= rules.closes))
        reach = abs(ends - here[:, None]).max(axis=1, keepdims=True)
        near = abs(here[:, None] - places) < 1.001 * (reach + rules.radii)
        rovers, pois = map(np.ascontiguousarray, np.nonzero(near & counted))
        what = f"steering {len(pois):,} pairs of a rover and a POI within its reach"
        require_room(what, [((2, len(pois), ends.shape[1]), complex)])
        own, others, radii = places[targets], places[pois], rules.radii[pois]
        situation = _Situation(
            step,
            targets,
            scene.rover_active,
            abs(here - own) > rules.floor + rules.speeds,
            scene.poi_observed,
            rules.hazards(scene),
            self._one_shot(scene),
            abs(rules.worth(scene)),
            rovers,
            pois,
            abs(others - own[rovers]) >= radii,
            abs(ends[rovers] - others[:, None]) < radii[:, None],
        )
        choices, held_back = np.zeros(len(here), int), np.zeros(len(here), bool)
        costs = np.zeros((2, *ends.shape))
        _CHOOSE_IN_TURN.run(self._attendance, situation, way_left, costs, choices, held_back)
        return choices, held_back

    def _one_shot(self, scene: Scene) -> np.ndarray:
        rules = self._rules
        unobserved = rules.gainful & ~scene.poi_observed
        is_final = rules.config.end_when_done and np.count_nonzero(unobserved) == 1
        return unobserved & rules.by_distance & (rules.pays_first | is_final)


@jit
def _is_present(visits: _Attendance, step: int, poi: int, other: int, chooser: int) -> bool:
    """A rover that has yet to choose may stay where it is."""
    return visits.last_visit[poi, other] >= step - max(visits.window, int(other >= chooser))


@jit
def _sets_off(visits: _Attendance, now: _Situation, poi: int, rover: int) -> bool:
    """Whether this rover's visit would make a hazard or a one-shot POI pay."""
    if not (now.hazards[poi] or now.one_shot[poi]):
        return False
    completes = True
    for group in range(len(visits.places)):
        count = 0
        for other in range(len(now.targets)):
            present = other == rover or _is_present(visits, now.step, poi, other, rover)
            count += present & visits.eligible[group, poi, other]
        completes &= count >= visits.places[group, poi]
    return completes or (now.hazards[poi] and not visits.needs_team[poi])


@jit
def _awaits_team(visits: _Attendance, now: _Situation, rover: int) -> bool:
    """Whether it would complete its team while a mate is still closing in."""
    poi = now.targets[rover]
    if poi == FREE or not now.one_shot[poi] or not _sets_off(visits, now, poi, rover):
        return False
    for mate in range(len(now.targets)):
        is_mate = mate != rover and now.targets[mate] == poi
        if is_mate and now.closing_in[mate] and _is_present(visits, now.step, poi, mate, rover):
            return True
    return False


@jit
def _would_crowd(visits: _Attendance, step: int, poi: int, rover: int) -> bool:
    if not visits.crowded[poi] or visits.last_visit[poi, rover] >= step - visits.window:
        return False
    group = visits.group_of[poi, rover]
    peers = 0
    for other in range(len(visits.speeds)):
        attends = visits.last_visit[poi, other] >= step - visits.window
        peers += attends & visits.eligible[group, poi, other]
    return peers >= visits.places[group, poi]


def _choose_in_turn(
    visits: _Attendance,
    now: _Situation,
    way_left: np.ndarray,
    costs: np.ndarray,
    choices: np.ndarray,
    held_back: np.ndarray,
) -> None:
    n_options = way_left.shape[1]
    stop = 0
    for rover in range(len(choices)):
        first = stop
        while stop < len(now.pair_rovers) and now.pair_rovers[stop] == rover:
            stop += 1
        if not now.active[rover]:
            continue
        target, way = now.targets[rover], way_left[rover]
        at_stake, lingering = costs[0, rover], costs[1, rover]
        shortest = 0
        for option in range(n_options):
            shortest = option if way[option] < way[shortest] else shortest

        awaited = _awaits_team(visits, now, rover)
        for pair in range(first, stop):
            poi = now.pair_pois[pair]
            risk = awaited
            if poi != target:  # a POI that covers the rover's target cannot be avoided
                can_avoid = target == FREE or now.avoidable[pair]
                risk = can_avoid and _sets_off(visits, now, poi, rover)
            held_back[rover] |= risk & now.inside[pair, shortest] & (not awaited)
            stake = now.stakes[poi] * (risk or _would_crowd(visits, now.step, poi, rover))
            # Staying on at a POI would keep its place taken.
            must_hold = visits.held_to_close[poi] and poi == target
            to_leave = visits.crowded[poi] and now.observed[poi] and not must_hold
            for option in range(n_options):
                if now.inside[pair, option]:
                    at_stake[option] += stake
                    if to_leave:
                        lingering[option] = visits.speeds[rover]

        best = 0
        for option in range(n_options):
            nearer = way[option] + lingering[option] < way[best] + lingering[best]
            if at_stake[option] < at_stake[best] or (at_stake[option] == at_stake[best] and nearer):
                best = option
        choices[rover] = best
        for pair in range(first, stop):
            if now.inside[pair, best]:
                visits.last_visit[now.pair_pois[pair], rover] = now.step


_CHOOSE_IN_TURN = Kernel(_choose_in_turn, short_loops=True)
