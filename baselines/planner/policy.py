"""The planner as a policy, and its score."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np

from baselines.planner.rules import Rules
from baselines.planner.steering import Steering
from baselines.planner.teams import Teams
from rover_envs import BatchParallelEnv, RoverConfig, make_env


class Planner:
    """Sends one full team to each POI, most worth per step first.

    It unlocks POIs, keeps to their open steps, meets those that move, and steers round hazards and
    POIs that a crowd would spoil. Of a team rule of your own it knows only `team_size` and
    `uses_distances`, and it does not foresee `dynamics`. The plan is greedy, so its score is one
    that can be reached and not an upper bound.

    Args:
        env: Any rover env from `make_env`. The planner follows it through its resets.
    """

    def __init__(self, env: BatchParallelEnv[RoverConfig]) -> None:
        self._env = env
        self._plan: tuple[Teams, Steering] | None = None

    def __call__(self, observations: object = None) -> dict[str, np.ndarray]:
        """Plan one step. Call it once per step.

        Args:
            observations: Not used, since the planner reads `env.scene()`.

        Returns:
            Every agent's action, by name.
        """
        scene = self._env.scene()
        if scene.step == 0 or self._plan is None:
            rules = Rules(self._env.config, scene)
            self._plan = Teams(rules), Steering(rules)
        teams, steering = self._plan
        teams.give_up(steering.stuck)
        teams.update(scene)
        actions = steering.actions(scene, teams.targets)
        return dict(zip(self._env.possible_agents, actions, strict=True))


def planner_scores(env_id: str, seeds: Iterable[int], **settings: object) -> np.ndarray:
    """Let the planner play one episode in the new world of each seed.

    Args:
        env_id: Any rover id.
        seeds: One per episode.
        **settings: The settings of the id.

    Returns:
        The share of the available value that it earned in each.
    """
    env = cast(BatchParallelEnv[RoverConfig], make_env(env_id, **cast(dict[str, Any], settings)))
    planner, shares = Planner(env), []
    for seed in seeds:
        env.reset(seed=seed)
        while env.agents:
            env.step(planner())
        shares.append(env.metrics()["team_score_share"])
    return np.array(shares)
