"""The Gymnasium `Env`: a whole team as one agent, with tuples in and out."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from rover_envs.api.adapter import Displayed, EitherConfig, OneWorld, as_numbers
from rover_envs.api.display import Display, RenderMode, metadata_of
from rover_envs.api.generators import only_seed
from rover_envs.api.make import new_batch
from rover_envs.core.batch import Info, Step
from rover_envs.core.validation import flag, numeric_array

Observations: TypeAlias = tuple[np.ndarray, ...]
TeamInfo: TypeAlias = dict[str, Any]  # numbers, and any extras with a row per agent
Results: TypeAlias = tuple[Observations, float | list[float], bool, bool, TeamInfo]


class TeamEnv(OneWorld[EitherConfig], Displayed, gymnasium.Env):  # type: ignore[misc]
    """What `gymnasium.make` gives for an id: one world, with an entry per agent in each tuple.

    Args:
        env_id: Any of `list_envs()`.
        render_mode: "rgb_array" for frames, or "human" for a window.
        reward_per_agent: Whether a reward is a list with each agent's, not one number for the
            team. By default it is, under any `reward_mode` but "system".
        **settings: The settings of the id. `reward_mode` is "system" unless they or the id set it.
    """

    metadata = metadata_of("rover_envs")  # `gymnasium.make` reads the render modes from the class

    def __init__(
        self,
        env_id: str,
        render_mode: RenderMode | None = None,
        reward_per_agent: bool | None = None,
        **settings: object,
    ) -> None:
        self._batch = batch = new_batch(env_id, settings, preferred={"reward_mode": "system"})
        if reward_per_agent is None:
            reward_per_agent = batch.config.reward_mode != "system"
        self._reward_per_agent = flag("reward_per_agent", reward_per_agent)
        self.metadata = metadata_of(env_id)
        self.render_mode = render_mode
        self.agents = batch.agents
        self.n_agents = len(batch.agents)
        self.observation_space = spaces.Tuple(copy(batch.observation_space) for _ in self.agents)
        self.action_space = spaces.Tuple(copy(batch.action_space) for _ in self.agents)
        self.reward_space = batch.reward_space
        self._display = Display(env_id, batch, render_mode)

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[Observations, TeamInfo]:
        """Start an episode.

        Args:
            seed: Decides this episode and the unseeded ones after it.
            options: May hold a `layout` for this episode.

        Returns:
            The agents' observations, and the info.
        """
        observations, info = self._batch.reset(seed, options)
        super().reset(seed=only_seed(seed))
        self._display.update()
        return tuple(observations[0]), self._info(info, truncated=False)

    def step(  # type: ignore[override]  # Gymnasium knows no reward per agent
        self, action: Sequence[ArrayLike] | ArrayLike
    ) -> Results:
        """Advance the world by one step.

        Args:
            action: An action per agent, in the order of `agents`.

        Returns:
            The agents' observations, the reward, whether the episode terminated or was truncated,
            and the info. Its `episode_limit` repeats the truncation, for EPyMARL.
        """
        actions = numeric_array("the team's action", action, (self.n_agents, *self._action_shape))
        return self._deliver(self._for_team, self._batch.step(actions[None]))

    def _for_team(self, step: Step) -> Results:
        observations, rewards, terminated, truncated, info = step
        self._display.update()
        return (
            tuple(observations[0]),
            self._reward(rewards[0]),
            terminated.item(0),
            truncated.item(0),
            self._info(info, truncated.item(0)),
        )

    def _info(self, info: Info, truncated: bool) -> TeamInfo:
        numbers = as_numbers(info) | {"episode_limit": truncated}
        return numbers | self._own_extras(info) if self._batch.extra_spaces else numbers

    def _reward(self, rewards: np.ndarray) -> float | list[float]:
        if self.reward_space is not None:
            rewards = rewards.astype(self.reward_space.dtype)
        if self._reward_per_agent:
            return list(rewards)
        first = rewards[0]  # so that the mean is exact where all are the same
        return first + np.add.reduce(rewards - first) / len(rewards)
