"""Which rovers go to which POI."""

import numpy as np

from baselines.planner.rules import FREE, Rules, as_complex
from rover_envs import Scene


class Teams:
    """Forms one team per POI, most worth per step first, and keeps it until its POI is done."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.targets = np.full(len(rules.speeds), FREE)
        self._given_up = np.zeros_like(rules.observers)
        self._can_be_filled = (rules.places <= len(self.targets)).all(axis=0)
        self._pace = np.where(rules.observers, rules.speeds, np.inf).min(axis=1)

    def give_up(self, rovers: np.ndarray) -> None:
        """These rovers can do no more for their POIs, and are not sent there again."""
        (rovers,) = (rovers & (self.targets != FREE)).nonzero()
        if len(rovers):
            self._given_up[self.targets[rovers], rovers] = True
            self.targets[rovers] = FREE

    def update(self, scene: Scene) -> None:
        """Break up teams that are done or have lost a member, and form new ones."""
        rules, targets = self._rules, self.targets
        wanted = ~rules.finished(scene) & rules.gainful
        if rules.has_locks:
            is_key = rules.unlocks.any(axis=1) & ~rules.observed_types(scene)
            wanted |= is_key[rules.types] & (scene.step < rules.closes)
        # A team for a locked POI is formed anew at each step, as it may be needed to unlock it.
        targets[(~wanted | scene.poi_locked)[targets] | ~scene.rover_active] = FREE
        served = np.bincount(targets - FREE, minlength=len(wanted) + 1)[1:] == rules.team_sizes
        targets[~served[targets]] = FREE
        wanted &= ~served & self._can_be_filled
        if self._has_rovers_for(wanted):
            self._form_teams(scene, wanted)

    def _has_rovers_for(self, wanted: np.ndarray) -> bool:
        n_free = np.count_nonzero(self.targets == FREE)
        return bool(np.count_nonzero(wanted & (self._rules.team_sizes <= n_free)))

    def _form_teams(self, scene: Scene, wanted: np.ndarray) -> None:
        rules, targets, pace = self._rules, self.targets, self._pace
        positions = as_complex(scene.poi_positions)
        steps = abs(positions[:, None] - as_complex(scene.rover_positions)) / rules.speeds
        worth, waits = self._net_worth(scene, positions), rules.waits(scene)
        steps_left = rules.closes - scene.step
        deadlines = np.where(rules.has_deadline, steps_left, np.inf)
        open_steps = np.maximum(rules.closes - np.maximum(rules.opens, 1) + 1, 1)
        held_until = np.where(rules.held_to_close, deadlines, 0)
        leeway = rules.radii / pace / 2  # a team that is a little late is still well inside
        able = rules.eligible & (scene.rover_active & (targets == FREE)) & ~self._given_up
        travel = np.where(able, steps, np.inf)
        groups, pois = np.ogrid[: len(travel), : len(wanted)]
        last_to_arrive = groups, pois, np.where(wanted, rules.places - 1, 0)
        is_needed = rules.places > 0
        may_defer = rules.is_timed or rules.has_locks

        while self._has_rovers_for(wanted):
            slowest = np.sort(travel)[last_to_arrive].max(axis=0, where=is_needed, initial=0)
            starts, unlocked = self._through_locks(scene, steps, waits, worth)
            arrivals = np.maximum(slowest, starts)
            payable, busy, possible = worth, arrivals, wanted
            if rules.is_timed:
                possible = wanted & (slowest - leeway <= deadlines) & (starts <= deadlines)
                steps_paid = (steps_left - arrivals + 1).clip(0, open_steps)
                payable = worth * np.where(rules.pays_sum, steps_paid / open_steps, 1)
                busy = np.maximum(arrivals, held_until)
            gain = np.where(possible, (payable + unlocked) / (1 + busy), 0)
            if not gain[poi := gain.argmax()] > 0:
                return
            # Another POI goes first if that delays nothing, or if it closes sooner and both fit.
            candidates = gain > 0
            while may_defer and np.count_nonzero(candidates):
                poi = (gain * candidates).argmax()
                back = busy + abs(positions - positions[poi]) / pace[poi]
                is_urgent = (deadlines < deadlines[poi]) & (back <= deadlines[poi])
                candidates &= (back < starts[poi]) | (is_urgent & ~rules.pays_sum[poi])
                candidates[poi] = False
            wanted[poi] = False
            for nearest, n in zip(travel[:, poi].argsort(), rules.places[:, poi], strict=True):
                targets[nearest[:n]] = poi
                travel[..., nearest[:n]] = np.inf

    def _net_worth(self, scene: Scene, positions: np.ndarray) -> np.ndarray:
        """Each POI's worth, less the harm from hazards that its team would stand in."""
        rules = self._rules
        worth = rules.worth(scene)
        if not rules.has_hazards:
            return worth
        hazards = np.flatnonzero(rules.hazards(scene))
        covered = abs(positions[:, None] - positions[hazards]) < rules.radii[hazards]
        enough = np.where(rules.needs_team, rules.team_sizes, 1)[hazards]
        covered &= (rules.team_sizes[:, None] >= enough) & (rules.weights[:, None] >= 0)
        return worth + covered @ worth[hazards]

    def _through_locks(
        self, scene: Scene, steps: np.ndarray, waits: np.ndarray, worth: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | float]:
        """When each POI can first pay, given the teams so far, and the worth that it unlocks."""
        rules = self._rules
        if not np.count_nonzero(scene.poi_locked):
            return waits, 0.0
        members = self.targets == np.arange(len(waits))[:, None]
        arrivals = np.where(members.any(axis=1), (steps * members).max(axis=1), np.inf)
        observed_at = np.where(rules.observed_types(scene), 0, np.inf)
        for _ in observed_at:  # once per link of the longest chain
            unlocked_at = np.where(rules.after, observed_at + 1, 0).max(axis=1)
            starts = np.maximum(waits, unlocked_at[rules.types])
            np.minimum.at(observed_at, rules.types, np.maximum(arrivals, starts))
        behind = rules.unlocks @ np.bincount(rules.types, worth.clip(min=0))
        return starts, (behind * np.isinf(observed_at))[rules.types]
