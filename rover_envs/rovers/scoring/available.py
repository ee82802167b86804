"""The most that each POI can pay in an episode."""

import math
from dataclasses import replace

import numpy as np

from rover_envs.core.user_code import name_of
from rover_envs.core.validation import as_array, bounded_array
from rover_envs.rovers.scoring import rules
from rover_envs.rovers.tables import PoiType, Tables


def _is_plain(kind: PoiType) -> bool:
    """Whether a POI's value and the rule alone decide what it can pay."""
    rule = kind.team_rule
    return (
        rule.is_built_in
        and rule is not rules.PRODUCT
        and kind.scoring != "sum"
        and kind.poi_weight == 1
    )


class Available:
    def __init__(self, tables: Tables) -> None:
        config = tables.config
        self._floor = rules.least_delta(
            config.min_sq_distance, config.objective_distance == "plain"
        )
        self._kinds, self._first_step = tables.pois, 0 if config.score_start else 1
        first = tables.pois[0]
        if all(_is_plain(kind) and kind.team_rule is first.team_rule for kind in tables.pois):
            self._kinds = (replace(first, count=config.n_pois),)  # each type would slow a reset

    def __call__(self, values: np.ndarray, max_cycles: int) -> np.ndarray:
        """From the values of (worlds, POIs) at the start."""
        parts, first = [], 0
        for kind in self._kinds:
            own, first = values[:, first : first + kind.count], first + kind.count
            factor = max(kind.poi_weight, 0)
            if kind.scoring == "sum":
                opens, closes = kind.open_steps
                factor *= len(range(max(opens, self._first_step), min(closes, max_cycles) + 1))
            most = self._of_one_window(kind, own.astype(np.float64))
            parts.append(most if factor == 1 else most * factor)
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def _of_one_window(self, kind: PoiType, values: np.ndarray) -> np.ndarray:
        rule = kind.team_rule
        most = rule.available(values, self._floor)
        if rule is rules.PRODUCT:
            return most * kind.team_size / self._floor ** np.subtract(kind.team_size, 1.0)
        if rule.is_built_in:
            return most
        name = f"the result of {name_of(rule.available)}, a rule's available value,"
        array = as_array(name, most)
        shape = values.shape[max(values.ndim - array.ndim, 0) :]
        return np.broadcast_to(bounded_array(name, array, shape, -math.inf, math.inf), values.shape)
