"""The most that each POI can pay in an episode: that of one window, times a factor."""

import math
from dataclasses import replace

import numpy as np

from rover_envs.core.user_code import name_of
from rover_envs.core.validation import as_array, bounded_array
from rover_envs.rovers.scoring import rules
from rover_envs.rovers.scoring.locks import locked_until
from rover_envs.rovers.tables import PoiType, Tables


class Available:
    def __init__(self, tables: Tables) -> None:
        config = tables.config
        self._tables = tables
        self._floor = rules.least_delta(
            config.min_sq_distance, config.objective_distance == "plain"
        )
        self._factors: dict[int, np.ndarray] = {}
        self._kinds = tables.pois
        rule = tables.pois[0].team_rule
        needs_only_values = rule.is_built_in and rule is not rules.PRODUCT
        if needs_only_values and all(kind.team_rule is rule for kind in tables.pois):
            # Treat all as one type, since a loop over the types would slow a reset.
            self._kinds = (replace(tables.pois[0], count=config.n_pois),)

    def factors(self, max_cycles: int) -> np.ndarray:
        """For each POI, its weight times the number of windows that it can pay."""
        if max_cycles not in self._factors:
            tables = self._tables
            weights = np.maximum(tables.per_poi("poi_weight"), 0.0)
            self._factors[max_cycles] = weights * _n_windows(tables, max_cycles)[tables.poi_types]
        return self._factors[max_cycles]

    def of_one_window(self, values: np.ndarray) -> np.ndarray:
        """From the values of (worlds, POIs)."""
        parts = []
        first = 0
        for kind in self._kinds:
            own = values[:, first : first + kind.count]
            parts.append(self._of_type(kind, own.astype(np.float64)))
            first += kind.count
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def _of_type(self, kind: PoiType, values: np.ndarray) -> np.ndarray:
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


def _n_windows(tables: Tables, max_cycles: int) -> np.ndarray:
    """By POI type. It is 0 for one that cannot be both open and unlocked within the episode."""
    first_step = 0 if tables.config.score_start else 1
    observed_at = np.full(len(tables.pois), np.inf)  # at the soonest
    counts = np.zeros(len(tables.pois))
    for number in tables.unlocking_order():
        kind = tables.pois[number]
        opens = max(kind.open_steps[0], first_step)
        closes = min(kind.open_steps[1], max_cycles)
        soonest = max(opens, locked_until(tables.prerequisites[number], observed_at) + 1)
        if soonest <= closes:
            observed_at[number] = soonest
            counts[number] = closes - opens + 1 if kind.scoring == "sum" else 1
    return counts
