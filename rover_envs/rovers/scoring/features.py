"""Which parts of scoring a scenario uses. The rest is compiled away."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rover_envs.rovers.scoring import rules
from rover_envs.rovers.scoring.state import distinct_rules
from rover_envs.rovers.tables import Tables


class RuleCode(NamedTuple):
    """What of a rule is compiled."""

    score: Callable[..., Any]
    local: Callable[..., Any] | None
    uses_distances: bool
    uses_steps: bool
    is_built_in: bool

    @classmethod
    def of(cls, rule: rules.TeamRule) -> "RuleCode":
        return cls(rule.score, rule.local, rule.uses_distances, rule.uses_steps, rule.is_built_in)


class Features(NamedTuple):
    rules: tuple[RuleCode, ...]
    monotone: bool  # every rule is
    closest_passes: bool  # only closest passes count
    drops_visits: bool  # some visits do not count
    needs_types: bool  # of the attendees
    teams_by_type: bool  # some team is the nearest of each type
    pays_first: bool  # some POI pays its first full window
    any_reopens: bool  # some POI pays its latest window, or every one
    has_locks: bool
    always_due: bool  # any window may differ at any step: by its POI's value, or by an edit
    has_copies: bool  # for D++
    has_edits: bool  # for a `Difference`

    @property
    def needs_distances(self) -> bool:
        return any(rule.uses_distances for rule in self.rules)

    @property
    def counts_steps(self) -> bool:
        return any(rule.uses_steps for rule in self.rules)

    @property
    def losses_matter(self) -> bool:
        """Whether a window that only loses visits can become the best.

        A monotone rule promises nothing about the steps: it may prefer a shorter stay.
        """
        return self.counts_steps or not self.monotone

    @property
    def scores_unchanged(self) -> bool:
        """Whether a window may have to be scored although its visits are as before."""
        return self.any_reopens or self.has_locks or self.always_due


def features_of(tables: Tables, copies: bool = False, edits: bool = False) -> Features:
    config = tables.config
    kinds = tables.pois
    used = distinct_rules(tables)
    has_own_rule = any(not rule.is_built_in for rule in used)
    scorings = {kind.scoring for kind in kinds}
    by_type = any(kind.team and kind.team_rule in rules.TEAM_RULES for kind in kinds)
    return Features(
        rules=tuple(map(RuleCode.of, used)),
        monotone=all(rule.monotone for rule in used),
        closest_passes=config.visits == "closest",
        drops_visits=not (tables.observers.all() and all(kind.is_always_open for kind in kinds)),
        needs_types=(has_own_rule and len(tables.rovers) > 1) or any(kind.team for kind in kinds),
        teams_by_type=by_type,
        pays_first="first" in scorings,
        any_reopens=bool(scorings & {"last", "sum"}),
        has_locks=bool(tables.prerequisites.any()),
        always_due=edits or (has_own_rule and config.dynamics is not None),
        has_copies=copies,
        has_edits=edits,
    )
