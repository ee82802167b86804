"""The PettingZoo `ParallelEnv`: a batch of one world, with dicts in and out."""

from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from rover_envs.api.adapter import ConfigT, Displayed, OneWorld, as_numbers
from rover_envs.api.display import Display, RenderMode, metadata_of
from rover_envs.api.generators import only_seed
from rover_envs.core.batch import Batch, Info, Step
from rover_envs.core.validation import known_keys, numeric_array, one_of

Observations: TypeAlias = dict[str, np.ndarray]
Infos: TypeAlias = dict[str, dict[str, Any]]  # numbers, and the arrays of any extras
Results: TypeAlias = tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]


class NamedAgents(OneWorld[ConfigT]):
    """What both of PettingZoo's forms offer."""

    reward_spaces: dict[str, spaces.Box]

    def reward_space(self, agent: str) -> spaces.Box:
        """An agent's rewards. Needs `vector_rewards=True`.

        Args:
            agent: Its name.

        Returns:
            A box with an entry per POI type.
        """
        if not self.reward_spaces:
            raise ValueError("reward_space() needs the rovers' setting vector_rewards=True")
        return self.reward_spaces[one_of("agent", agent, self.reward_spaces)]


class BatchParallelEnv(NamedAgents[ConfigT], Displayed, ParallelEnv):
    """One world of either domain, from `make_env`. All agents act at once and leave together.

    Attributes:
        possible_agents: The names of all agents.
        agents: The same during an episode, and empty before and after it.
    """

    def __init__(self, env_id: str, batch: Batch, render_mode: RenderMode | None = None) -> None:
        self.metadata = metadata_of(env_id) | {"is_parallelizable": True}
        self.render_mode = render_mode
        self.possible_agents = list(batch.agents)
        self.agents: list[str] = []
        # A space each, so that seeding one agent's sampling leaves the others' alone.
        self.action_spaces = {agent: copy(batch.action_space) for agent in batch.agents}
        self.observation_spaces = dict.fromkeys(batch.agents, batch.observation_space)
        self.reward_spaces = (
            {} if batch.reward_space is None else dict.fromkeys(batch.agents, batch.reward_space)
        )
        self._batch = batch
        self._display = Display(env_id, batch, render_mode)
        self._for_all = {flag: dict.fromkeys(batch.agents, flag) for flag in (False, True)}
        self._last_seed: int | None = None

    @cached_property
    def np_random(self) -> np.random.Generator:
        """For wrappers to draw from. A seeded reset seeds it, and the world never uses it."""
        return np.random.default_rng(self._last_seed)

    def observation_space(self, agent: str) -> spaces.Box:
        """An agent's observations.

        Args:
            agent: Its name.

        Returns:
            A box, which is the same for all agents.
        """
        return self.observation_spaces[one_of("agent", agent, self.observation_spaces)]

    def action_space(self, agent: str) -> spaces.Space:
        """An agent's actions.

        Args:
            agent: Its name.

        Returns:
            A space of its own, so that seeding its `sample` leaves the others' alone.
        """
        return self.action_spaces[one_of("agent", agent, self.action_spaces)]

    def reset(
        self, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[Observations, Infos]:
        """Start an episode.

        Args:
            seed: Decides this episode and the unseeded ones after it.
            options: May hold a `layout` for this episode.

        Returns:
            The observations and the infos, by agent.
        """
        observations, info = self._batch.reset(seed, options)
        if seed is not None:
            self._last_seed = only_seed(seed)
            self.__dict__.pop("np_random", None)
        self.agents = list(self._batch.agents)
        self._display.update()
        return self._observations(observations), self._infos(info)

    def step(self, actions: Mapping[str, ArrayLike]) -> Results:
        """Advance the world by one step.

        Args:
            actions: An action for every agent, by name.

        Returns:
            The observations, rewards, terminations, truncations and infos, by agent. With
            `vector_rewards`, a reward is an array in `reward_space(agent)`.
        """
        batch = self._batch
        # With no episode running, the batch says so before it looks at the actions.
        stacked = self._stacked(actions) if batch.n_running else ()
        return self._deliver(self._by_agent, batch.step(stacked))

    def snapshot(self) -> np.ndarray:
        """All that decides the world's future, as one row for `restore`."""
        return self._batch.snapshot()[0]

    def restore(self, snapshot: ArrayLike, seed: int | None = None) -> tuple[Observations, Infos]:
        """Go on from a snapshot that any env or batch with the same settings made.

        Args:
            snapshot: One row.
            seed: Gives the world new luck from here on.

        Returns:
            The observations and the infos, by agent.
        """
        observations, info = self._batch.restore(snapshot, seed=seed)
        self.agents = list(self._batch.agents) if self._batch.n_running else []
        self._display.start_afresh(self._batch)
        return self._observations(observations), self._infos(info)

    def _by_agent(self, step: Step) -> Results:
        batch = self._batch
        observations, rewards, terminated, truncated, info = step
        paid = rewards[0].astype(np.float32) if self.reward_spaces else rewards.tolist()[0]
        if not batch.n_running:
            self.agents = []
        if self.render_mode is not None:
            self._display.update()
        return (
            self._observations(observations),
            dict(zip(batch.agents, paid, strict=False)),
            self._for_all[terminated.item(0)].copy(),
            self._for_all[truncated.item(0)].copy(),
            self._infos(info),
        )

    def _stacked(self, actions: Mapping[str, ArrayLike]) -> np.ndarray:
        """The actions as one array. Anything unusual takes the slower path that names the agent."""
        agents = self._batch.agents
        shape = self._action_shape
        try:
            stacked = np.array([actions[agent] for agent in agents])
            if len(actions) == len(agents):
                return numeric_array("actions", stacked, (len(agents), *shape))[None]
        except (LookupError, TypeError, ValueError, RuntimeError):
            pass
        if not isinstance(actions, Mapping):
            raise TypeError(f"actions must be a dict by agent name, not {type(actions).__name__}")
        known_keys("agent", actions, agents)
        rows = []
        for agent in agents:
            if agent not in actions:
                raise ValueError(f"missing action for {agent}")
            rows.append(numeric_array(f"the action of {agent}", actions[agent], shape))
        return np.array([rows])

    def _observations(self, observations: np.ndarray) -> Observations:
        return dict(zip(self._batch.agents, observations[0].copy(), strict=False))

    def _infos(self, info: Info) -> Infos:
        numbers = as_numbers(info)
        new = numbers.copy
        infos: Infos = {agent: new() for agent in self._batch.agents}
        if len(info) > len(numbers):
            for name, rows in self._own_extras(info).items():
                for own, row in zip(infos.values(), self._per_agent(name, rows), strict=True):
                    own[name] = row
        return infos

    def _per_agent(self, name: str, rows: np.ndarray) -> Iterable[object]:
        """A mask takes the form that the `sample` of Gymnasium's spaces asks for."""
        if name != "action_mask":
            return rows.tolist() if rows.ndim == 1 else rows
        space = self._batch.action_space
        masks = rows.view(np.int8)
        if isinstance(space, spaces.MultiDiscrete):
            return zip(*np.split(masks, space.nvec.cumsum()[:-1], axis=1), strict=True)
        return masks
