"""How each rover gets to its POI."""

import numpy as np

from baselines.planner.avoidance import Avoidance
from baselines.planner.rules import FREE, Rules, as_complex
from rover_envs import Scene

_DETOURS = as_complex(np.mgrid[-1:1:7j, -1:1:7j].reshape(2, -1).T)  # to try beside the direct way
_MOVES = np.append(0, np.exp(0.25j * np.pi * np.arange(8)))  # the discrete actions
# Where each pair of further moves leads. Three moves can end nearer to a POI than one can.
_NEXT_TWO = np.triu_indices(len(_MOVES))
_FOLLOW_UPS, _FOLLOW_UP_STEPS = _MOVES[list(_NEXT_TWO)].sum(axis=0), np.sign(_NEXT_TWO).sum(axis=0)
_STEP_COST = 0.02  # as a share of a move
_HORIZON = 200  # steps ahead, in which to look for a meeting with a moving POI
_PATIENCE = 3  # steps


class Steering:
    """Drives straight to the targets, but round POIs that a visit would spoil, and hazards."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._is_discrete = rules.config.actions == "discrete"
        self._avoidance = Avoidance(rules)
        self._blocked_for = np.zeros(len(rules.speeds), int)
        self.stuck = np.zeros(len(rules.speeds), bool)
        """The rovers that can get no nearer to their POIs."""

    def moves(self, scene: Scene, targets: np.ndarray) -> np.ndarray:
        """Each rover's action, without a signal."""
        rules = self._rules
        here = as_complex(scene.rover_positions)
        is_own = rules.config.frame == "own"
        headings = as_complex(scene.rover_directions) if is_own else np.ones_like(here)
        forward = headings * rules.speeds  # an action times this is the move in the world
        goals = np.where(targets == FREE, here, self._meeting_points(scene, targets)[targets])
        direct = (goals - here) / forward
        direct = direct / np.maximum(np.maximum(abs(direct.real), abs(direct.imag)), 1)

        choices = np.zeros(len(here), int)
        unsettled = targets != FREE
        if self._is_discrete or self._avoidance.is_needed(scene):
            options = _MOVES if self._is_discrete else _with_detours(direct)
            ends = self._within_walls(here[:, None] + options * forward[:, None])
            way_left = self._way_left(ends, goals[:, None], forward[:, None])
            choices, held_back = self._avoidance.choose(scene, targets, here, ends, way_left)
            chosen = np.arange(len(here)), choices
            progress = abs(here - goals) - abs(ends[chosen] - goals)
            blocked = held_back & (progress < _STEP_COST * rules.speeds)
            self._blocked_for = (self._blocked_for + 1) * blocked
            if self._is_discrete:
                unsettled &= choices != 0
            else:
                direct = options[chosen]

        # Discrete moves may never bring a team near enough to earn all of its POI.
        has_settled = scene.poi_observed & ~rules.held_to_close
        has_settled[targets[unsettled]] = False
        self.stuck = has_settled[targets] | (self._blocked_for >= _PATIENCE)
        self._blocked_for[self.stuck] = 0
        return choices if self._is_discrete else direct.view(float).reshape(-1, 2)

    def _meeting_points(self, scene: Scene, targets: np.ndarray) -> np.ndarray:
        """For each POI, the first place on its path at which all of its team can be with it."""
        rules = self._rules
        points = as_complex(scene.poi_positions)
        if not np.count_nonzero(scene.poi_velocities):
            return points
        here = as_complex(scene.rover_positions)
        waits = rules.waits(scene)
        moving = scene.poi_velocities[targets].any(axis=1) & (targets != FREE)
        for poi in set(targets[moving]):
            last = rules.closes[poi] - scene.step
            first = min(max(waits[poi], 1), last)
            steps = np.arange(first, min(first + _HORIZON, last) + 1)
            team = targets == poi
            path = rules.forecast(scene, poi, steps)
            distances = abs(path[:, None] - here[team])
            short_by = (distances - steps[:, None] * rules.speeds[team]).max(axis=1)
            points[poi] = path[np.maximum(short_by, rules.floor / 2).argmin()]
        return points

    def _within_walls(self, points: np.ndarray) -> np.ndarray:
        if not self._rules.config.walls:
            return points
        width, height = self._rules.size
        np.clip(points.real, 0, width, out=points.real)
        np.clip(points.imag, 0, height, out=points.imag)
        return points

    def _way_left(self, ends: np.ndarray, goals: np.ndarray, forward: np.ndarray) -> np.ndarray:
        """For `ends` as (rovers, options), and the others as (rovers, 1)."""
        if not self._is_discrete:
            return abs(ends - goals)
        later = self._within_walls(ends[..., None] + (_FOLLOW_UPS * forward)[:, None])
        near_enough = min(self._rules.floor, self._rules.radii.min()) / 2
        step_costs = _STEP_COST * np.hypot(forward.real, forward.imag) * _FOLLOW_UP_STEPS
        costs = np.maximum(abs(later - goals[..., None]), near_enough) + step_costs[:, None]
        return costs.min(axis=2) + _STEP_COST**2 * np.maximum(abs(ends - goals), near_enough)


def _with_detours(direct: np.ndarray) -> np.ndarray:
    options = np.empty((len(direct), 1 + len(_DETOURS)), complex)
    options[:, 0], options[:, 1:] = direct, _DETOURS
    return options
