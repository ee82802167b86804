"""Calls each POI's team rule, and turns its score into a verdict."""

import math
from collections import namedtuple
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rover_envs.core.jit import Index, jit
from rover_envs.core.user_code import compilable, name_of, read_only
from rover_envs.rovers.scoring import rules
from rover_envs.rovers.scoring.attendance import clear_counts
from rover_envs.rovers.scoring.features import Features, RuleCode
from rover_envs.rovers.scoring.records import Verdict
from rover_envs.rovers.scoring.rules import Attendance, Score, Terms
from rover_envs.rovers.scoring.state import FIRST, Params, Scoring

_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
_EXTREME = 1e30
_ROOT = 1 / 40

# What a rule without `uses_steps` is shown. An empty array of steps would sum to 0 in silence.
AttendanceWithoutSteps = namedtuple(
    "AttendanceWithoutSteps", "size blue green distances counts types"
)
_STEPS_ADVICE = {"attribute 'steps'": "Give its TeamRule uses_steps=True."}


@jit
def _terms(params: Params, poi: Index) -> Terms:
    kind = params.poi_type[poi]
    own = read_only(params.rule_params[kind, : params.n_rule_params[kind]])
    return Terms(
        params.team_size[poi], params.alpha[poi], params.beta[poi], params.radius[poi], own
    )


@jit
def _nearest_of_each_type(state: Scoring, poi: Index, attendance: Attendance) -> Attendance:
    """Where the team is by type, the attendees that have a place in it."""
    lists = state.space.team
    places = state.params.team[state.params.poi_type[poi]]
    size = 0
    clear_counts(lists.counts)
    for rank in range(attendance.size):
        kind = np.uint32(attendance.types[rank])
        if len(attendance.distances):
            lists.distances[np.uint64(size)] = attendance.distances[rank]
        has_place = lists.counts[kind] < places[kind]
        lists.counts[kind] += has_place
        size += has_place
    return Attendance(size, size, 0, lists.distances, lists.counts, lists.types, lists.steps)


def _own_score(rule: RuleCode) -> Any:
    score = compilable(rule.score, "quality, worth, fully observed", _STEPS_ADVICE)
    uses_distances = rule.uses_distances
    uses_steps = rule.uses_steps

    @jit
    def own_score(attendance: Attendance, value: float, terms: Terms) -> Score:
        size, blue, green, distances, counts, types, steps = attendance
        shown = read_only(distances if uses_distances else distances[:0])
        seen = size, blue, green, shown, read_only(counts), read_only(types)
        if uses_steps:
            scored = score(Attendance(*seen, read_only(steps)), value, terms)
        else:
            scored = score(AttendanceWithoutSteps(*seen), value, terms)
        return np.float64(scored[0]), np.float64(scored[1]), bool(scored[2])

    return own_score


def _requirement(rule: RuleCode) -> Any:
    fault = (
        f"the team rule {name_of(rule.score)} gave a quality that is NaN or infinite, or a worth "
        "that, times poi_weight, is not finite in float32. It is also called with each attendee "
        "removed in turn, so it must hold for every size from 1."
    )

    @jit
    def require(is_valid: bool) -> None:
        if not is_valid:
            raise ValueError(fault)

    return require


def _checked_local(function: Callable[..., Any]) -> Any:
    local = compilable(function, "a credit")
    fault = f"the local objective {name_of(function)} gave a credit that is not finite in float32"

    @jit
    def checked(value: float, distance: float) -> float:
        credit = np.float64(local(value, distance))
        if not abs(credit) <= _LARGEST_FLOAT32:
            raise ValueError(fault)
        return credit

    return checked


def _switch(functions: Sequence[tuple[int, Any]]) -> Any:
    """A function that calls the one with a given number, on a tuple of arguments."""
    (own_number, function), *others = functions
    has_others = bool(others)
    otherwise = _switch(others) if has_others else None

    @jit
    def switch(number: int, arguments: tuple[Any, ...]) -> Any:
        if has_others:  # noqa: SIM102  # numba prunes only a bare flag
            if number != own_number:
                return otherwise(number, arguments)  # type: ignore[misc]
        return function(*arguments)

    return switch


@jit
def _within_float32(quality: float) -> float:
    """Take a root of the part beyond 1e±30. Qualities then keep their order to five digits."""
    if 0 < quality < 1 / _EXTREME:
        return (quality * _EXTREME) ** _ROOT / _EXTREME
    return (quality / _EXTREME) ** _ROOT * _EXTREME if quality > _EXTREME else quality


def compile_judge(features: Features) -> Any:
    """`judge(state, poi, attendance, value)`, which gives a `Verdict`."""
    codes = features.rules
    teams_by_type = features.teams_by_type
    pays_first = features.pays_first
    may_overflow = any(not rule.is_built_in or rule.score is rules.PRODUCT.score for rule in codes)
    scores = [rule.score if rule.is_built_in else _own_score(rule) for rule in codes]
    score = _switch(list(enumerate(scores)))
    require = _switch(list(enumerate(map(_requirement, codes))))

    @jit
    def judge(state: Scoring, poi: Index, attendance: Attendance, value: float) -> Verdict:
        params = state.params
        kind = state.params.poi_type[poi]
        if teams_by_type:  # noqa: SIM102
            if params.by_type[kind] and params.scores_nearest[kind]:
                attendance = _nearest_of_each_type(state, poi, attendance)
        quality, worth, full = score(params.rule[kind], (attendance, value, _terms(params, poi)))
        weighted = np.float32(worth * params.weight[poi])
        if may_overflow:
            ordinary = (quality < _EXTREME) & ((quality > 1 / _EXTREME) | (quality == 0))
            if not (ordinary & (abs(weighted) < math.inf)):
                finite = (quality < math.inf) & (abs(weighted) < math.inf)
                require(params.rule[kind], (finite | (quality <= 0),))
                quality = _within_float32(quality)
        full &= quality > 0
        if pays_first:
            quality = np.float64(full) if params.scoring[poi] == FIRST else quality
        return Verdict(np.float32(quality), weighted, full)

    return judge


def compile_visit_credit(codes: Sequence[RuleCode]) -> Any:
    """`credit(rule, (value, δ))` for the rules with a local objective; None if none has one."""
    functions = [
        (number, rule.local if rule.is_built_in else _checked_local(rule.local))
        for number, rule in enumerate(codes)
        if rule.local is not None
    ]
    return _switch(functions) if functions else None
