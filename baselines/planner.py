"""A scripted policy that sees the whole world: a reference score for the rover tasks."""

from typing import Any

import numpy as np

from rover_envs import Scene, make_env

_FREE = -1
_DETOURS = np.mgrid[-1:1:7j, -1:1:7j].reshape(2, -1).T  # actions to try beside the direct one


class Planner:
    """Sends one full team to each POI, most value per step of travel first.

    Where a crowd lowers a POI's worth, rovers steer round POIs that already have their team. The
    plan is greedy, so its score is one that can be reached and not an upper bound.
    """

    def __init__(self, env: Any) -> None:
        self._env, self._config = env, env.config
        config = env.config
        tables = config.tables()
        team_sizes, self._rule = tables.per_poi("team_size"), tables.pois[0].team_rule
        self._needed = team_sizes // len(config.rover_counts)  # of each type
        self._radii = np.full(config.n_pois, config.observation_radius)
        self._targets = np.full(config.n_rovers, _FREE)
        self._last_visit = np.full((config.n_pois, config.n_rovers), -np.inf)

    def __call__(self, observations: Any = None) -> dict[str, np.ndarray]:
        """Every agent's action; call it once per step. The observations are not used."""
        scene = self._env.scene()
        if scene.step == 0:
            self._targets[:], self._last_visit[:] = _FREE, -np.inf
        by_distance = self._rule.uses_distances
        done = scene.poi_paid >= 0.999 * scene.poi_available if by_distance else scene.poi_observed
        self._targets[done[self._targets] | ~scene.rover_active] = _FREE
        self._assign(scene, ~done)

        # Complex numbers: multiplying by `forward` turns an action into a move.
        here = _complex(scene.rover_positions)
        forward = _complex(scene.rover_directions) if self._config.frame == "own" else 1 + 0 * here
        forward = forward * self._config.max_speed
        goals = np.where(self._targets == _FREE, here, _complex(scene.poi_positions)[self._targets])
        direct = (goals - here) / forward
        actions = direct / np.maximum(np.maximum(abs(direct.real), abs(direct.imag)), 1)
        if not by_distance:
            self._avoid_crowds(scene, forward, goals, actions)
        pairs = np.stack([actions.real, actions.imag], axis=1)
        return dict(zip(self._env.possible_agents, pairs, strict=True))

    def _assign(self, scene: Scene, wanted: np.ndarray) -> None:
        """Break up teams that have lost a member, and form new ones from the free rovers."""
        pois, kinds = np.arange(len(wanted)), np.unique(scene.rover_types)
        served = (self._targets == pois[:, None]).sum(axis=1) == self._needed * len(kinds)
        self._targets[~served[self._targets]] = _FREE
        wanted = wanted & ~served & (self._needed <= len(self._targets))
        offsets = _complex(scene.poi_positions)[:, None] - _complex(scene.rover_positions)
        steps = abs(offsets) / self._config.max_speed
        while wanted.any():
            free = (self._targets == _FREE) & scene.rover_active
            travel = np.where(free & (scene.rover_types == kinds[:, None, None]), steps, np.inf)
            slowest = np.sort(travel)[:, pois, np.where(wanted, self._needed - 1, 0)].max(axis=0)
            gain = np.where(wanted, scene.poi_values / (1 + slowest), 0)
            poi = gain.argmax()
            if gain[poi] == 0:
                return
            wanted[poi] = False
            self._targets[travel[:, poi].argsort()[:, : self._needed[poi]]] = poi

    def _avoid_crowds(
        self, scene: Scene, forward: np.ndarray, goals: np.ndarray, actions: np.ndarray
    ) -> None:
        """One rover after another takes the action that crowds least, then gets nearest."""
        step, size = scene.step + 1, self._config.world_size
        here, pois = _complex(scene.rover_positions), _complex(scene.poi_positions)
        for rover in np.flatnonzero(scene.rover_active):
            attending = self._last_visit >= step - self._config.time_window
            peers = attending[:, scene.rover_types == scene.rover_types[rover]].sum(axis=1)
            at_stake = scene.poi_values * ((peers >= self._needed) & ~attending[:, rover])
            options = np.append(actions[rover], _complex(_DETOURS))
            ends = here[rover] + options * forward[rover]
            ends = ends.real.clip(0, size) + 1j * ends.imag.clip(0, size)
            inside = abs(ends[:, None] - pois) < self._radii
            # Staying on at a POI would keep its place taken.
            lingering = inside @ scene.poi_observed * self._config.max_speed
            choice = np.lexsort((abs(ends - goals[rover]) + lingering, inside @ at_stake))[0]
            actions[rover] = options[choice]
            self._last_visit[inside[choice], rover] = step


def _complex(points: np.ndarray) -> np.ndarray:
    return points @ np.array([1, 1j])


def planner_scores(env_id: str, seeds: Any, **settings: Any) -> np.ndarray:
    """The share of the available value that the planner earns in the new world of each seed."""
    env = make_env(env_id, **settings)
    planner, shares = Planner(env), []
    for seed in seeds:
        env.reset(seed=seed)
        while env.agents:
            env.step(planner())
        shares.append(env.metrics()["team_score_share"])
    return np.array(shares)
