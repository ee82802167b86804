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
    closest: bool  # only closest passes count
    filtered: bool  # some visits do not count
    typed: bool  # the rules need the attendees' types
    by_type: bool  # some team is the nearest of each type
    takes_first: bool
    takes_each: bool  # some POI pays its latest window, or all
    locks: bool
    follows_values: bool  # a window's quality can change with its POI's value
    copies: bool
    edits: bool

    @property
    def ranked(self) -> bool:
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
        return self.takes_each or self.locks or self.follows_values or self.edits


def features_of(tables: Tables, copies: bool = False, edits: bool = False) -> Features:
    config, kinds = tables.config, tables.pois
    used = distinct_rules(tables)
    has_own_rule = any(not rule.is_built_in for rule in used)
    scorings = {kind.scoring for kind in kinds}
    by_type = any(kind.team and kind.team_rule in rules.TEAM_RULES for kind in kinds)
    return Features(
        rules=tuple(map(RuleCode.of, used)),
        monotone=all(rule.monotone for rule in used),
        closest=config.visits == "closest",
        filtered=not (tables.observers.all() and all(kind.is_always_open for kind in kinds)),
        typed=(has_own_rule and len(tables.rovers) > 1) or any(kind.team for kind in kinds),
        by_type=by_type,
        takes_first="first" in scorings,
        takes_each=bool(scorings & {"last", "sum"}),
        locks=bool(tables.prerequisites.any()),
        follows_values=has_own_rule and config.dynamics is not None,
        copies=copies,
        edits=edits,
    )
