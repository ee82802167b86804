"""The PettingZoo `ParallelEnv`: a batch of one world, with dicts in and out."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from rover_envs.api.display import RENDER_FPS, RENDER_MODES, Display
from rover_envs.core.batch import Batch, Info, one_world
from rover_envs.core.validation import numeric_array, unknown

Observations = dict[str, np.ndarray]
Infos = dict[str, dict[str, Any]]


class BatchParallelEnv(ParallelEnv):
    """One world of either domain. All agents act at once and leave together."""

    def __init__(self, env_id: str, batch: Batch, render_mode: str | None = None) -> None:
        self.metadata = {
            "name": env_id,
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "is_parallelizable": True,
        }
        self.render_mode = render_mode
        self.possible_agents = list(batch.agents)
        self.agents: list[str] = []
        # A space each, so that seeding one agent's sampling leaves the others' alone.
        self.action_spaces = {agent: deepcopy(batch.action_space) for agent in batch.agents}
        self.observation_spaces = dict.fromkeys(batch.agents, batch.observation_space)
        self.state_space = batch.state_space
        self._batch = batch
        self._display = Display(env_id, batch, render_mode)
        self._action_shape = tuple(batch.action_space.shape or ())
        self._for_all = {flag: dict.fromkeys(batch.agents, flag) for flag in (False, True)}

    @property
    def config(self) -> Any:
        """The settings, as a frozen dataclass."""
        return self._batch.config

    @property
    def max_cycles(self) -> int:
        """The longest episode. A new value applies from the next reset."""
        return self._batch.max_cycles

    @max_cycles.setter
    def max_cycles(self, value: int) -> None:
        self._batch.max_cycles = value

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[self._known(agent)]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        observations, info = self._batch.reset(seed, options)
        self.agents = list(self._batch.agents)
        self._display.update()
        return self._observations(observations), self._infos(info)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        batch = self._batch
        # With no episode running, the batch says so before it looks at the actions.
        stacked = self._stacked(actions) if batch.n_running else None
        observations, rewards, terminated, truncated, info = batch.step(stacked)
        if not batch.n_running:
            self.agents = []
        if self.render_mode is not None:
            self._display.update()
        return (
            self._observations(observations),
            dict(zip(batch.agents, rewards.tolist()[0], strict=False)),
            self._for_all[terminated.item(0)].copy(),
            self._for_all[truncated.item(0)].copy(),
            self._infos(info),
        )

    def state(self) -> np.ndarray:
        return self._batch.state()[0]

    def metrics(self) -> dict[str, Any]:
        """Measures of the episode so far."""
        return _plain(self._batch.metrics())

    def objectives(self) -> Any:
        """Rovers only: the objectives of the episode so far."""
        return one_world(self._batch.objectives(), 0)  # type: ignore[attr-defined]

    def scene(self) -> Any:
        """Rovers only: where everything is, and what each POI has paid."""
        return one_world(self._batch.scene(), 0)  # type: ignore[attr-defined]

    def episode(self) -> Any:
        """Rovers only: the trajectories so far. Needs `record_trajectories=True`."""
        return self._batch.episode()  # type: ignore[attr-defined]

    def render(self) -> np.ndarray | None:
        return self._display.render()

    def close(self) -> None:
        self._display.close()

    def _known(self, agent: str) -> str:
        if agent not in self.action_spaces:
            raise unknown("agent", agent, self._batch.agents)
        return agent

    def _stacked(self, actions: Mapping[str, Any]) -> np.ndarray:
        """The actions as one array. Anything unusual takes the slower path that names the agent."""
        agents = self._batch.agents
        try:
            stacked = np.array([actions[agent] for agent in agents])
        except (LookupError, TypeError, ValueError, RuntimeError):
            return self._stacked_with_care(actions)
        if (
            len(actions) != len(agents)
            or stacked.shape[1:] != self._action_shape
            or stacked.dtype.kind not in "fiu"
        ):
            return self._stacked_with_care(actions)
        return stacked[None]

    def _stacked_with_care(self, actions: Mapping[str, Any]) -> np.ndarray:
        if not isinstance(actions, Mapping):
            raise TypeError(f"actions must be a dict by agent name, not {type(actions).__name__}")
        for agent in actions:
            self._known(agent)
        rows = []
        for agent in self._batch.agents:
            if agent not in actions:
                raise ValueError(f"missing action for {agent}")
            rows.append(numeric_array(f"the action of {agent}", actions[agent], self._action_shape))
        return np.array([rows])

    def _observations(self, observations: np.ndarray) -> Observations:
        return dict(zip(self._batch.agents, observations[0].copy(), strict=False))

    def _infos(self, info: Info) -> Infos:
        copy = _plain(info).copy
        return {agent: copy() for agent in self._batch.agents}


def _plain(info: Info) -> dict[str, Any]:
    return {name: values.item() for name, values in info.items()}
