"""What the planner knows of a scenario. Points are complex numbers, and times count from now."""

import numpy as np

from rover_envs import RoverConfig, Scene, Tables
from rover_envs.toolkit import require_room

FREE = -1  # the target of a rover that has none
_ENOUGH = 0.999  # of a POI's available value


def as_complex(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points, float).view(complex)[..., 0]


def _count_groups(tables: Tables) -> int:
    return len(tables.rovers) if any(kind.team for kind in tables.pois) else 1


def require_room_for_plans(config: RoverConfig, n_worlds: int) -> None:
    """Each world keeps about three tables of POIs by rovers. The others serve one at a time."""
    what = f"a plan for {config.n_rovers:,} rovers and {config.n_pois:,} POIs"
    n_tables = 3 * n_worlds + 2 * _count_groups(config.tables()) + 2
    shape = n_tables, config.n_pois, config.n_rovers
    require_room(f"{what} in {n_worlds:,} worlds", [(shape, float)])


class Rules:
    """The settings as arrays by POI or by rover, for the episode that `scene` is from.

    A team is made of groups: one per rover type where it is by type, and otherwise just one.
    """

    def __init__(self, config: RoverConfig, scene: Scene) -> None:
        tables = config.tables()
        self.config = config
        self.size = tables.size
        self.speeds = tables.per_rover("max_speed")
        self.types = tables.poi_types
        self.radii = tables.per_poi("observation_radius")
        self.floor = config.min_sq_distance**0.5  # coming any nearer earns no more

        n_groups = _count_groups(tables)
        self.observers = tables.observers[self.types][:, tables.rover_types]  # (POIs, rovers)
        self.team_sizes = tables.per_poi("team_size")
        self.places = np.zeros((n_groups, config.n_pois), int)
        self.group_of = np.zeros_like(self.observers, int)
        self.places[0] = self.team_sizes
        for number, kind in enumerate(tables.pois):
            if kind.team:
                self.places[:, self.types == number] = np.array(kind.team)[:, None]
                self.group_of[self.types == number] = tables.rover_types
        # (groups, POIs, rovers)
        self.eligible = self.observers & (self.group_of == np.arange(n_groups)[:, None, None])

        rules = [kind.team_rule for kind in tables.pois]
        scoring = tables.per_poi("scoring")
        self.by_distance = np.array([rule.uses_distances for rule in rules])[self.types]
        self.needs_team = np.array([rule.needs_full_team for rule in rules])[self.types]
        is_named = np.array([rule.is_built_in for rule in rules])[self.types]
        self.minds_crowds = ~self.by_distance & ~(is_named & self.needs_team)
        self.pays_first = scoring == "first"
        self.pays_sum = scoring == "sum"
        self.pays_last = scoring == "last"
        self.held_to_close = self.pays_sum | self.pays_last

        self.opens, closes = tables.per_poi("open_steps").T
        self.closes = np.minimum(closes, scene.last_step)
        self.has_deadline = self.held_to_close | ~tables.per_poi("is_always_open")
        self.after = tables.prerequisites
        self.unlocks = self.after.T.copy()  # also through other types
        for _ in tables.pois:
            self.unlocks |= self.unlocks @ self.unlocks

        self.weights = tables.per_poi("poi_weight")
        self.gainful = self.weights > 0
        self.has_hazards = (self.weights < 0).any()
        self.has_locks = self.after.any()
        self.is_timed = self.has_deadline.any()
        self._pays_more = self.by_distance & ~self.pays_first  # for a closer visit
        self._pays_once = self.pays_first | ~(
            self.by_distance | self.minds_crowds | self.held_to_close
        )
        self._first_values = scene.poi_values
        self._enough = _ENOUGH * scene.poi_available
        available, values = (
            np.bincount(self.types, each)[self.types]
            for each in (scene.poi_available, scene.poi_values)
        )
        known = (available > 0) & (values > 0)
        scales = np.divide(available, values, out=self.weights.astype(float), where=known)
        self._scales = scales / (abs(scales).max() or 1)

    def worth(self, scene: Scene) -> np.ndarray:
        """What each POI can pay, in a common unit. A hazard's is below 0."""
        return scene.poi_values * self._scales

    def finished(self, scene: Scene) -> np.ndarray:
        """Whether no visit could add to what each POI has paid."""
        first, enough = self._first_values, self._enough
        if self.config.dynamics is not None:  # which may have lowered the values since
            left = np.divide(scene.poi_values, first, out=np.ones_like(first), where=first > 0)
            enough = enough * np.minimum(left, 1)
        paid = np.where(self._pays_more, scene.poi_paid >= enough, scene.poi_observed)
        return (paid & ~self.held_to_close) | (scene.step >= self.closes)

    def hazards(self, scene: Scene) -> np.ndarray:
        """Whether each POI can still do harm."""
        has_paid = self._pays_once & scene.poi_observed
        return (self.weights < 0) & ~has_paid & (scene.step < self.closes)

    def observed_types(self, scene: Scene) -> np.ndarray:
        """For each POI type, whether one has been fully observed."""
        return np.bincount(self.types, scene.poi_observed) > 0

    def waits(self, scene: Scene) -> np.ndarray:
        """The steps until a visit to each POI would pay, locks aside."""
        first = np.where(self.pays_last, self.closes, self.opens)
        return np.maximum(first - scene.step, 0)

    def forecast(self, scene: Scene, poi: int | slice, steps: int | np.ndarray) -> np.ndarray:
        """Where POIs will be after some steps."""
        start, velocity = scene.poi_positions[poi], scene.poi_velocities[poi]
        points = start + np.multiply.outer(steps, velocity)
        if self.config.walls and np.count_nonzero(velocity):
            size = np.array(self.size)
            points = size - abs(points % (2 * size) - size)
        return as_complex(points)
