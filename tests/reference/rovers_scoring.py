"""The rover objectives, by replaying a whole episode for each number that is wanted."""

import math
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from tests.reference.rovers import is_open, sq_distance


class History(NamedTuple):
    """Each field has a list per rover or POI, with an entry per step; the start is step 0."""

    paths: list  # None where a rover is away or has failed
    poi_paths: list
    poi_values: list
    starts: list  # of the rovers, even those that join later


class Visit(NamedTuple):
    """These sort nearest first."""

    delta: float
    rover: int
    type: str
    step: int
    squared: float  # before the floor
    stay: int = 1  # in an attendance, how many of the window's steps its rover visited in


class Window(NamedTuple):
    step: int
    attendance: list  # each rover's closest visit, nearest first
    quality: float
    worth: float
    full: bool


class Outcome(NamedTuple):
    """What became of one POI."""

    paid: float
    observed_at: float  # the step of its first full observation, or infinity
    unlocked_at: float  # the first step at which it is not locked
    credits: dict  # rover: its share of the local objective


def team_total(poi):
    return sum(poi.team_size.values()) if isinstance(poi.team_size, dict) else poi.team_size


def team_of(poi, attendance):
    """The δ of those who make up the POI's team, or None if there are too few."""
    if isinstance(poi.team_size, dict):
        team = []
        for name, places in poi.team_size.items():
            team += [visit for visit in attendance if visit.type == name][:places]
    else:
        team = attendance[: poi.team_size]
    return [visit.delta for visit in team] if len(team) == team_total(poi) else None


CLOSENESS = {
    "required": lambda team: len(team) / sum(team),
    "flat": lambda team: 1,
    "nearest": lambda team: 1 / min(team),
    "product": lambda team: len(team) / math.prod(team),
}


def has_own_rule(poi):
    return not isinstance(poi.team_rule, str)


def by_own_rule(scenario, poi, value, attendance):
    """Call a `TeamRule`'s function as the plain Python that it is."""
    types = [scenario.rover_types.index(visit.type) for visit in attendance]
    seen = SimpleNamespace(
        size=len(types),
        blue=types.count(0),
        green=types.count(1),
        distances=[visit.delta for visit in attendance],
        counts=[types.count(number) for number in range(len(scenario.rover_types))],
        types=types,
        steps=[visit.stay for visit in attendance],
    )
    terms = SimpleNamespace(
        team_size=team_total(poi), radius=poi.observation_radius, params=poi.team_rule.params
    )
    return poi.team_rule.score(seen, value, terms)


def judge(scenario, poi, value, attendance):
    """(quality, worth, fully observed)."""
    if not attendance:
        return 0, 0, False
    if has_own_rule(poi):
        return by_own_rule(scenario, poi, value, attendance)
    team = team_of(poi, attendance)
    if poi.team_rule in CLOSENESS:
        quality = CLOSENESS[poi.team_rule](team) if team else 0
        return quality, value * quality, bool(team)
    if poi.team_rule == "encouraged":
        crowd, beta = len(attendance), poi.team_size
    else:
        crowd = math.prod(sum(visit.type == name for visit in attendance) for name in poi.team_size)
        beta = (poi.beta_blue or 1) * (poi.beta_green or 1)
    alpha = math.e / beta if poi.alpha is None else poi.alpha
    return crowd, alpha * value * crowd * math.exp(-crowd / beta), bool(team)


def delta(poi, squared):
    floored = max(squared, poi.min_sq_distance)
    return math.sqrt(floored) if poi.objective_distance == "plain" else floored


def open_steps(scenario, poi, last_step):
    return [step for step in range(scenario.first_step, last_step + 1) if is_open(poi, step)]


def can_observe(poi, rover_type):
    return poi.observed_by is None or rover_type in poi.observed_by


def visits_to(poi, places, steps, cast):
    visits = []
    for rover, (name, path) in enumerate(cast):
        own = [
            Visit(delta(poi, squared), rover, name, step, squared)
            for step in steps
            if can_observe(poi, name) and path[step] is not None
            if (squared := sq_distance(path[step], places[step])) < poi.observation_radius**2
        ]
        if poi.visits == "closest" and own:
            own = [min(own, key=lambda visit: visit.squared)]
        visits += own
    return sorted(visits)


def window_at(scenario, poi, values, visits, step):
    by_rover = {}
    for visit in visits:
        if step - poi.time_window <= visit.step <= step:
            by_rover.setdefault(visit.rover, []).append(visit)
    attendance = [own[0]._replace(stay=len(own)) for own in by_rover.values()]
    quality, worth, full = judge(scenario, poi, values[step], attendance)
    if not has_own_rule(poi) and poi.team_rule != "product":  # theirs may lie beyond float32
        quality = np.float32(quality)
    return Window(step, attendance, quality, worth, full)


def by_section_3(scenario, poi, values, visits):
    """The closest rover, then partners outward; failing that, the next closest."""
    passes = sorted(visits, key=lambda visit: (visit.squared, visit.rover))
    for leader in range(len(passes)):
        team = []
        for candidate in passes[leader:]:
            steps = [visit.step for visit in [*team, candidate]]
            if max(steps) - min(steps) <= poi.time_window:
                team.append(candidate)
        if team_of(poi, team):
            return [window_at(scenario, poi, values, team, max(visit.step for visit in team))]
    return []


def paying(poi, windows, steps):
    """Which of the windows that count are paid."""
    if poi.scoring == "best":
        return sorted(windows, key=lambda window: -window.quality)[:1]
    if poi.scoring == "first":
        return [window for window in windows if window.full][:1]
    return [window for window in windows if poi.scoring == "sum" or window.step == steps[-1]]


def visit_credit(poi):
    """What a visit earns, as a function of V and δ; None where windows are credited instead."""
    if has_own_rule(poi):
        return poi.team_rule.local
    if poi.team_rule in CLOSENESS:
        return lambda value, delta: value if poi.team_rule == "flat" else value / delta
    return None


def local_credits(poi, values, visits, paid_windows, steps):
    if credit := visit_credit(poi):
        earnings = [
            (visit.rover, credit(values[visit.step], visit.delta))
            for visit in visits
            if poi.scoring != "last" or visit.step == steps[-1]
        ]
    else:
        earnings = [(v.rover, window.worth) for window in paid_windows for v in window.attendance]
    keep = sum if poi.scoring == "sum" else max
    return {
        rover: poi.poi_weight * keep(amount for who, amount in earnings if who == rover)
        for rover in {rover for rover, _ in earnings}
    }


def replay_poi(scenario, poi, places, values, cast, unlocked_at):
    steps = open_steps(scenario, poi, len(places) - 1)
    visits = visits_to(poi, places, steps, cast)
    if poi.visits == "closest" and poi.team_rule in CLOSENESS:
        windows = by_section_3(scenario, poi, values, visits)
    else:
        windows = [
            window_at(scenario, poi, values, visits, step) for step in steps if step >= unlocked_at
        ]
    windows = [window for window in windows if window.quality > 0]
    paid_windows = paying(poi, windows, steps)
    unlocked_visits = [visit for visit in visits if visit.step >= unlocked_at]
    return Outcome(
        poi.poi_weight * sum(window.worth for window in paid_windows),
        min((window.step for window in windows if window.full), default=math.inf),
        unlocked_at,
        local_credits(poi, values, unlocked_visits, paid_windows, steps),
    )


def real_cast(scenario, history):
    """Each rover as (type, path)."""
    return [(rover.type, path) for rover, path in zip(scenario.rovers, history.paths, strict=True)]


def replay(scenario, history, casts=None):
    """Each POI's outcome. `casts` has, for each POI, the rovers that it sees."""
    casts = casts or [real_cast(scenario, history)] * len(scenario.pois)
    outcomes = {}

    def outcome(number):
        if number not in outcomes:
            poi, unlocked_at = scenario.pois[number], 0
            for name in poi.after:
                keys = [outcome(i) for i, key in enumerate(scenario.pois) if key.type == name]
                unlocked_at = max(unlocked_at, min(key.observed_at for key in keys) + 1)
            places, values = history.poi_paths[number], history.poi_values[number]
            outcomes[number] = replay_poi(scenario, poi, places, values, casts[number], unlocked_at)
        return outcomes[number]

    return [outcome(number) for number in range(len(scenario.pois))]


def by_type(scenario, amounts):
    """One amount per POI, summed into one per POI type."""
    totals = np.zeros(len(scenario.poi_types))
    for poi, amount in zip(scenario.pois, amounts, strict=True):
        totals[scenario.poi_types.index(poi.type)] += amount
    return totals


def system(scenario, history, casts=None):
    """G by POI type. The rovers' objectives below are (rovers, POI types)."""
    return by_type(scenario, [outcome.paid for outcome in replay(scenario, history, casts)])


def system_with(scenario, history, cast):
    return system(scenario, history, [cast] * len(scenario.pois))


def local(scenario, history):
    outcomes = replay(scenario, history)
    rovers = range(len(scenario.rovers))
    return np.array([by_type(scenario, [o.credits.get(i, 0) for o in outcomes]) for i in rovers])


def difference(scenario, history):
    cast = real_cast(scenario, history)
    without = [system_with(scenario, history, cast[:i] + cast[i + 1 :]) for i in range(len(cast))]
    return system(scenario, history) - np.array(without)


def partners(scenario, poi, rover_type, n):
    """The types of the rovers that D++ adds at this POI."""
    if not can_observe(poi, rover_type):
        return []
    if not isinstance(poi.team_size, dict):
        return [rover_type] * n
    places = [name for name in scenario.rover_types for _ in range(poi.team_size.get(name, 0))]
    if rover_type in places:
        places.remove(rover_type)
    return places[:n]


def dpp_candidates(scenario, history, per_rover):
    """What D++ is the largest of: (candidates, rovers, POI types)."""
    cast, whole = real_cast(scenario, history), system(scenario, history)
    candidates = [difference(scenario, history)]
    for n in range(1, max(team_total(poi) for poi in scenario.pois)):
        gains = []
        for name, path in cast:
            added = [partners(scenario, poi, name, n) for poi in scenario.pois]
            casts = [cast + [(partner, path) for partner in each] for each in added]
            gains.append((system(scenario, history, casts) - whole) / (n + per_rover))
        candidates.append(gains)
    return np.array(candidates)


def possible_steps(scenario, poi):
    """Those at which it would be open and unlocked, were every POI observed as soon as can be."""
    steps = open_steps(scenario, poi, scenario.max_cycles)
    for name in poi.after:
        key = next(each for each in scenario.pois if each.type == name)
        observed_at = min(possible_steps(scenario, key), default=math.inf)
        steps = [step for step in steps if step > observed_at]
    return steps


def available(scenario, history):
    """The most that each POI can pay."""
    amounts = []
    for poi, values in zip(scenario.pois, history.poi_values, strict=True):
        most, floor = max(values), delta(poi, 0)
        if has_own_rule(poi):
            most = poi.team_rule.available(most, floor)
        elif poi.team_rule in CLOSENESS:
            most *= CLOSENESS[poi.team_rule]([floor] * team_total(poi))
        times = len(open_steps(scenario, poi, scenario.max_cycles)) if poi.scoring == "sum" else 1
        times *= bool(possible_steps(scenario, poi))
        amounts.append(most * max(poi.poi_weight, 0) * times)
    return amounts


def is_over(scenario, history):
    step = len(history.paths[0]) - 1
    outcomes = zip(scenario.pois, replay(scenario, history), strict=True)
    done = all(outcome.observed_at <= step for poi, outcome in outcomes if poi.poi_weight > 0)
    return step == scenario.max_cycles or (scenario.end_when_done and done and step > 0)
