"""How each rover gets to its POI."""

import numpy as np

from baselines.planner.rules import FREE, Rules, as_complex
from rover_envs import Scene

_DETOURS = as_complex(np.mgrid[-1:1:7j, -1:1:7j].reshape(2, -1).T)  # to try beside the direct way
_MOVES = np.append(0, np.exp(0.25j * np.pi * np.arange(8)))  # the discrete actions
# Where two more of them lead. Looking that far ahead gets nearer than one move's length.
_NEXT_TWO = np.triu_indices(len(_MOVES))
_FOLLOW_UPS, _FOLLOW_UP_STEPS = _MOVES[list(_NEXT_TWO)].sum(axis=0), np.sign(_NEXT_TWO).sum(axis=0)
_STEP_COST = 0.02  # as a share of a move
_HORIZON = 200  # steps ahead, in which to look for a meeting with a moving POI
_PATIENCE = 3  # steps


class Steering:
    """Drives straight to the targets, but round POIs that a visit would spoil, and hazards."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._is_discrete = rules, rules.config.actions == "discrete"
        self._last_visit = np.full(rules.observers.shape, -np.inf)
        self._blocked_for = np.zeros(len(rules.speeds), int)
        self.stuck = np.zeros(len(rules.speeds), bool)
        """The rovers that can get no nearer to their POIs."""

    def actions(self, scene: Scene, targets: np.ndarray) -> np.ndarray:
        """An action for each rover. Multiplying one by `forward` turns it into a move."""
        rules = self._rules
        here = as_complex(scene.rover_positions)
        in_own_frame = rules.config.frame == "own"
        forward = as_complex(scene.rover_directions) if in_own_frame else 1 + 0 * here
        forward = forward * rules.speeds
        goals = np.where(targets == FREE, here, self._meeting_points(scene, targets)[targets])
        direct = (goals - here) / forward
        direct = direct / np.maximum(np.maximum(abs(direct.real), abs(direct.imag)), 1)

        obstacles = _Obstacles(rules, scene, targets, self._last_visit)
        choices, settled = np.zeros(len(here), int), np.zeros(len(here), bool)
        deliberate = scene.rover_active & (self._is_discrete or obstacles.exist)
        for rover in np.flatnonzero(deliberate).tolist():
            options = _MOVES if self._is_discrete else np.append(direct[rover], _DETOURS)
            ends = self._within_walls(here[rover] + options * forward[rover])
            way_left = self._way_left(ends, goals[rover], forward[rover])
            choice, held_back = obstacles.choose(rover, ends, way_left)
            choices[rover], direct[rover] = choice, options[choice]
            settled[rover] = self._is_discrete and choice == 0
            progress = abs(here[rover] - goals[rover]) - abs(ends[choice] - goals[rover])
            blocked = held_back and progress < _STEP_COST * rules.speeds[rover]
            self._blocked_for[rover] = (self._blocked_for[rover] + 1) * blocked

        # Discrete moves may never bring a team near enough to earn all of its POI.
        has_settled = scene.poi_observed & ~rules.held_to_close
        has_settled[targets[~settled & (targets != FREE)]] = False
        self.stuck = has_settled[targets] | (self._blocked_for >= _PATIENCE)
        self._blocked_for[self.stuck] = 0
        return choices if self._is_discrete else np.stack([direct.real, direct.imag], axis=1)

    def _meeting_points(self, scene: Scene, targets: np.ndarray) -> np.ndarray:
        """For each POI, the first place on its path at which all of its team can be with it."""
        rules, points = self._rules, as_complex(scene.poi_positions)
        moving = scene.poi_velocities[targets].any(axis=1) & (targets != FREE)
        for poi in set(targets[moving]):
            last = rules.closes[poi] - scene.step
            first = min(max(rules.waits(scene)[poi], 1), last)
            steps, team = np.arange(first, min(first + _HORIZON, last) + 1), targets == poi
            path = rules.forecast(scene, poi, steps)
            distances = abs(path[:, None] - as_complex(scene.rover_positions[team]))
            short_by = (distances - steps[:, None] * rules.speeds[team]).max(axis=1)
            points[poi] = path[np.maximum(short_by, rules.floor / 2).argmin()]
        return points

    def _within_walls(self, points: np.ndarray) -> np.ndarray:
        if not self._rules.config.walls:
            return points
        width, height = self._rules.size
        return points.real.clip(0, width) + 1j * points.imag.clip(0, height)

    def _way_left(self, ends: np.ndarray, goal: complex, forward: complex) -> np.ndarray:
        if not self._is_discrete:
            return abs(ends - goal)
        later = self._within_walls(ends[:, None] + _FOLLOW_UPS * forward)
        near_enough = min(self._rules.floor, self._rules.radii.min()) / 2
        step_cost = _STEP_COST * abs(forward)
        costs = np.maximum(abs(later - goal), near_enough) + step_cost * _FOLLOW_UP_STEPS
        return costs.min(axis=1) + _STEP_COST**2 * np.maximum(abs(ends - goal), near_enough)


class _Obstacles:
    """The POIs to keep out of in one step. Rovers choose one after another."""

    def __init__(
        self, rules: Rules, scene: Scene, targets: np.ndarray, last_visit: np.ndarray
    ) -> None:
        self._rules, self._scene, self._targets = rules, scene, targets
        self._step, self._last_visit = scene.step + 1, last_visit
        self._is_open = (rules.opens <= self._step) & (self._step <= rules.closes)
        self._crowded = rules.minds_crowds & (rules.weights > 0)
        self._hazards = rules.hazards(scene)
        # POIs that only their first full window will pay for, so that it should be a close one.
        unobserved = (rules.weights > 0) & ~scene.poi_observed
        is_final = rules.config.end_when_done and unobserved.sum() == 1
        self._one_shot = unobserved & rules.by_distance & (rules.pays_first | is_final)
        self._wary = self._hazards.any() or self._one_shot.any()
        self.exist = self._wary or self._crowded.any()
        self._pois, self._stakes = rules.forecast(scene, slice(None), 1), abs(rules.worth(scene))

    def choose(self, rover: int, ends: np.ndarray, way_left: np.ndarray) -> tuple[int, bool]:
        """The end that puts least at stake, then leaves least way; and if it yields to a risk."""
        rules, window = self._rules, self._rules.config.time_window
        attending = self._last_visit >= self._step - window
        group, pois = rules.group_of[:, rover], np.arange(len(self._pois))
        counted = self._is_open & rules.observers[:, rover]
        peers = (attending & rules.eligible[group, pois]).sum(axis=1)
        crowds = self._crowded & (peers >= rules.places[group, pois]) & ~attending[:, rover]
        risks, awaited = self._risks(rover) if self._wary else (np.zeros_like(crowds), False)
        inside = (abs(ends[:, None] - self._pois) < rules.radii) & counted

        # Staying on at a POI would keep its place taken.
        to_leave = self._crowded & self._scene.poi_observed
        to_leave &= ~(rules.held_to_close & (pois == self._targets[rover]))
        lingering = inside @ to_leave * rules.speeds[rover]
        choice = np.lexsort((way_left + lingering, inside @ (self._stakes * (crowds | risks))))[0]
        self._last_visit[inside[choice], rover] = self._step
        return choice, not awaited and (inside[way_left.argmin()] & risks).any()

    def _risks(self, rover: int) -> tuple[np.ndarray, bool]:
        """The POIs that this rover's visit would set off, and whether it waits for its own team."""
        rules, target = self._rules, self._targets[rover]
        has_moved = np.arange(len(rules.speeds)) < rover  # the others may stay where they are
        present = self._last_visit >= self._step - np.maximum(rules.config.time_window, ~has_moved)
        present[:, rover] = True
        completes = ((present & rules.eligible).sum(axis=2) >= rules.places).all(axis=0)
        risks = (self._hazards & (completes | ~rules.needs_team)) | (self._one_shot & completes)
        if target == FREE:
            return risks, False
        mates = (self._targets == target) & present[target]
        mates[rover] = False
        apart = abs(as_complex(self._scene.rover_positions[mates]) - self._pois[target])
        closing_in = (apart > rules.floor + rules.speeds[mates]).any()
        awaited = risks[target] and self._one_shot[target] and closing_in
        risks &= abs(self._pois - self._pois[target]) >= rules.radii  # or it could never arrive
        risks[target] = awaited
        return risks, awaited
