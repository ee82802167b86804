"""The planner as a policy, and its score."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np

from baselines.planner.rules import Rules, require_room_for_plans
from baselines.planner.steering import Steering
from baselines.planner.teams import Teams
from rover_envs import Act, Batch, BatchParallelEnv, RoverConfig, Scene, make_batch, play_out


class Planner:
    """Sends one full team to each POI, most worth per step first.

    It unlocks POIs, keeps to their open steps, meets those that move, and steers round hazards and
    POIs that a crowd would spoil. Of a team rule of your own it knows only `team_size` and
    `uses_distances`, and it does not foresee `dynamics`. Its rovers signal only zeros. The plan is
    greedy, so its score is one that can be reached and not an upper bound.

    Args:
        env: A rover env from `make_env`, for calling the planner directly. It follows that env
            through its resets. As a policy for batches, the planner needs none.
    """

    def __init__(self, env: BatchParallelEnv[RoverConfig] | None = None) -> None:
        if env is not None and not isinstance(getattr(env, "unwrapped", env), BatchParallelEnv):
            raise TypeError(
                f"Planner takes an env from make_env, not a {type(env).__name__}: "
                "for a batch, use Planner().policy_for(batch)"
            )
        self._env = env
        self._plan = None if env is None else _Plan(_rover_config(env.config, 1))

    def policy_for(self, batch: Batch) -> Act:
        """Plan for each world of a batch.

        Args:
            batch: Of any rover id.

        Returns:
            A function to call once per step. It reads the batch's scene, not the observations.
        """
        config = _rover_config(batch.config, batch.n_worlds)
        plans = [_Plan(config) for _ in range(batch.n_worlds)]

        def act(observations: np.ndarray) -> np.ndarray:
            scenes = map(Scene._make, zip(*batch.scene(), strict=True))
            return np.array(list(map(_Plan.actions, plans, scenes)))

        return act

    def __call__(self, observations: object = None) -> dict[str, np.ndarray]:
        """Plan one step of the planner's `env`. Call it once per step.

        Args:
            observations: Not used, since the planner reads `env.scene()`.

        Returns:
            Every agent's action, by name.
        """
        if self._env is None or self._plan is None:
            raise TypeError("this planner has no env: use Planner(env), or policy_for(batch)")
        actions = self._plan.actions(self._env.scene())
        return dict(zip(self._env.possible_agents, actions, strict=True))


def _rover_config(config: object, n_worlds: int) -> RoverConfig:
    if not isinstance(config, RoverConfig):
        raise ValueError("the planner drives only rovers: baselines.openmas has scripted predators")
    require_room_for_plans(config, n_worlds)
    return config


class _Plan:
    """Follows one world through its episodes."""

    def __init__(self, config: RoverConfig) -> None:
        self._config = config
        self._parts: tuple[Teams, Steering] | None = None

    def actions(self, scene: Scene) -> np.ndarray:
        if scene.step == 0 or self._parts is None:
            rules = Rules(self._config, scene)
            self._parts = Teams(rules), Steering(rules)
        teams, steering = self._parts
        teams.give_up(steering.stuck)
        teams.update(scene)
        moves = steering.moves(scene, teams.targets)
        if not self._config.signal_size:
            return moves
        n_parts = 1 if self._config.actions == "discrete" else self._config.signal_size
        return np.column_stack([moves, np.zeros((len(moves), n_parts), moves.dtype)])


def planner_scores(env_id: str, seeds: Iterable[int], **settings: object) -> np.ndarray:
    """Let the planner play one episode in the new world of each seed.

    Args:
        env_id: Any rover id.
        seeds: One per episode.
        **settings: The settings of the id.

    Returns:
        The share of the available value that it earned in each.
    """
    batch = make_batch(env_id, 1, **cast(dict[str, Any], settings))
    act = Planner().policy_for(batch)
    infos = (play_out(batch, act, batch.reset(seed)[0])[1] for seed in seeds)
    return np.array([info["team_score_share"].item() for info in infos])
