"""The env, as JAX traces it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property, partial
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias, cast

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from rover_envs.api.adapter import EitherConfig, agent_type
from rover_envs.api.jax import host
from rover_envs.api.jax.spaces import Box, Space, as_box, as_space
from rover_envs.api.make import new_batch
from rover_envs.core.rng import STREAM_WORDS
from rover_envs.core.threads import MAX_THREADS
from rover_envs.core.validation import known_keys, whole_number


class JaxState(NamedTuple):
    """One world, as a tree of arrays.

    Attributes:
        snapshot: All of the world. Any env with the same settings can `restore` it.
        done: Whether its episode has ended.
        step: How many steps its episode has taken.
    """

    snapshot: jax.Array
    done: jax.Array
    step: jax.Array


ByName: TypeAlias = dict[str, jax.Array]
Actions: TypeAlias = Mapping[str, ArrayLike]
Transition: TypeAlias = tuple[ByName, JaxState, ByName, ByName, ByName]


class JaxEnv:
    """One world as pure functions of a key and a state, for `jit`, `scan` and `vmap`.

    It has the interface of JaxMARL's `MultiAgentEnv`. All worlds of a `vmap` step in one call of
    this package's kernels, on the CPU.

    Args:
        env_id: Any of `list_envs()`.
        n_threads: How many threads share the worlds of a `vmap`. The results do not depend on it.
        **settings: The settings of the id.

    Attributes:
        name: The id.
        agents: The agents' names.
        num_agents: How many there are.
        agent_classes: Their names, by type.
        observation_names: What each entry of an observation is.
        observation_spaces: By agent.
        action_spaces: By agent.
    """

    def __init__(self, env_id: str, *, n_threads: int = 1, **settings: object) -> None:
        self._batch = batch = new_batch(env_id, settings)
        self._host = host.Host(batch, whole_number("n_threads", n_threads, 1, MAX_THREADS))
        self.name = env_id
        self.agents = list(batch.agents)
        self.num_agents = len(batch.agents)
        self.agent_classes = {kind: list(each) for kind, each in groupby(batch.agents, agent_type)}
        self.observation_names = batch.observation_names
        self.observation_spaces = dict.fromkeys(batch.agents, as_box(batch.observation_space))
        self.action_spaces = dict.fromkeys(batch.agents, as_space(batch.action_space))

        # JAX must know the shapes of all results beforehand.
        batch.reset(seed=0)
        _, self._any_step = batch._new_buffers()
        self._any_step.info.update(batch.extras())
        self._any_snapshot = batch.snapshot()[0]

    @property
    def config(self) -> EitherConfig:
        """The settings, as a frozen dataclass."""
        return cast(EitherConfig, self._batch.config)

    @property
    def max_cycles(self) -> int:
        """The longest episode. It is fixed, since JAX keeps the functions that it has traced."""
        return self._batch.max_cycles

    def observation_space(self, agent: str) -> Box:
        """The space of this `agent`'s observations."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        """The space of this `agent`'s actions."""
        return self.action_spaces[agent]

    @cached_property
    def world_state_space(self) -> Box:
        """The space of `get_world_state`."""
        return as_box(self._batch.state_space)

    def reset(self, key: jax.Array) -> tuple[ByName, JaxState]:
        """Make a new world.

        Args:
            key: Decides all of it.

        Returns:
            The observations by agent, and the state.
        """
        return self._reset(key)

    def step(
        self, key: jax.Array, state: JaxState, actions: Actions, reset_state: JaxState | None = None
    ) -> Transition:
        """As `step_env`, but a world whose episode ends starts its next one at once.

        Args:
            key: Decides the luck of this step, and the next episode if one starts.
            state: The world.
            actions: By agent.
            reset_state: The world to go on from after an ending, in place of the next episode.

        Returns:
            The same as `step_env`. After an ending, the observations, the state and the extras are
            the new episode's, and the rest is the old one's.
        """
        self._check_agents(actions)
        if reset_state is None:
            return self._step(key, state, dict(actions), autoreset=True)
        observations, state, rewards, dones, info = self.step_env(key, state, actions)
        extras = self.get_extras(reset_state) if self.config.extras else {}
        restart = self.get_obs(reset_state), reset_state, info | extras
        choose = partial(jnp.where, dones["__all__"])
        observations, state, info = jax.tree.map(choose, restart, (observations, state, info))
        return observations, state, rewards, dones, info

    def step_env(self, key: jax.Array, state: JaxState, actions: Actions) -> Transition:
        """Advance a world. One that has ended stays as it is, with zero reward.

        Args:
            key: Decides the luck of this step: noise, lost messages and the moves of prey.
            state: The world.
            actions: By agent.

        Returns:
            The observations, the state, the rewards, the dones and the info. The dones also have
            "__all__". The info has "truncated" and a batch's entries, each with an axis of agents.
        """
        self._check_agents(actions)
        return self._step(key, state, dict(actions), autoreset=False)

    def get_obs(self, state: JaxState) -> ByName:
        """The observations that came with `state`, by agent."""
        return self._by_agent(self._read(host.observe, state))

    def get_world_state(self, state: JaxState) -> jax.Array:
        """What `state()` gives in other envs for the world in `state`: for centralised critics."""
        return self._read(host.world_state, state)

    def get_extras(self, state: JaxState) -> ByName:
        """The `extras` that go with the observations of `state`, each with an axis of agents."""
        return self._read(host.extras, state)

    def get_avail_actions(self, state: JaxState) -> ByName:
        """By agent, a flag for each move and then each symbol: whether `state` allows it."""
        if isinstance(self.action_space(self.agents[0]), Box):
            raise ValueError('continuous actions have no mask: set actions="discrete"')
        return self._by_agent(self._read(host.action_mask, state))

    @partial(jax.jit, static_argnums=0)
    def _reset(self, key: jax.Array) -> tuple[ByName, JaxState]:
        seed = jax.random.bits(key, (2,), jnp.uint32)
        arguments = jnp.asarray(self._any_snapshot), seed
        snapshot, observations = self._host.call(
            host.reset, self._any_step.observations, *arguments
        )
        return self._by_agent(observations), JaxState(snapshot, jnp.bool_(False), jnp.int32(0))

    @partial(jax.jit, static_argnames=("self", "autoreset"))
    def _step(
        self, key: jax.Array, state: JaxState, actions: Actions, autoreset: bool
    ) -> Transition:
        job = partial(host.step, autoreset=autoreset)
        luck = jax.random.bits(key, (2 * STREAM_WORDS,), jnp.uint32)
        arguments = self._snapshot_in(state), jnp.bool_(state.done), luck, self._stacked(actions)
        snapshot, step = self._host.call(job, self._any_step, *arguments)

        done = step.terminated[0] | step.truncated[0]
        dones = dict.fromkeys([*self.agents, "__all__"], done)
        # JaxMARL's scripts reshape each entry of an info to one per agent.
        info = step.info | {"truncated": step.truncated}
        for name in self._batch.info_types:
            info[name] = jnp.full(self.num_agents, info[name])
        if autoreset:
            state = JaxState(snapshot, jnp.bool_(False), jnp.where(done, 0, state.step + 1))
        else:
            state = JaxState(snapshot, done, jnp.where(state.done, state.step, state.step + 1))
        return self._by_agent(step.observations), state, self._by_agent(step.rewards), dones, info

    @partial(jax.jit, static_argnames=("self", "job"))
    def _read(self, job: host.Job, state: JaxState) -> Any:
        example = self._host.example(job, self._any_snapshot)
        return self._host.call(job, example, self._snapshot_in(state))[1]

    def _by_agent(self, array: jax.Array) -> ByName:
        return dict(zip(self.agents, array, strict=True))

    def _snapshot_in(self, state: JaxState) -> jax.Array:
        if not isinstance(state, JaxState):
            raise TypeError(f"the state must be a JaxState, not {type(state).__name__}")
        expected = self._any_snapshot.shape
        if (shape := state.snapshot.shape) != expected:
            cause = "use jax.vmap for many worlds" if shape[1:] else "it has other settings"
            raise ValueError(f"a state's snapshot must have shape {expected}, not {shape}: {cause}")
        if state.snapshot.dtype != jnp.uint32:
            raise TypeError(f"a state's snapshot must stay uint32, not {state.snapshot.dtype}")
        return state.snapshot

    def _check_agents(self, actions: Actions) -> None:
        if not isinstance(actions, Mapping):
            raise TypeError(f"actions must be a dict by agent name, not {type(actions).__name__}")
        known_keys("agent", actions, self.agents)
        for agent in self.agents:
            if agent not in actions:
                raise ValueError(f"missing action for {agent}")

    def _stacked(self, actions: Actions) -> jax.Array:
        shape = self._batch.action_space.shape or ()
        rows = []
        for agent in self.agents:
            action = jnp.asarray(actions[agent])
            # JaxMARL's scripts give a discrete action an axis of length 1.
            if action.shape not in (shape, shape or (1,)):
                raise ValueError(
                    f"the action of {agent} must have shape {shape}, not {action.shape}"
                )
            rows.append(action.reshape(shape))
        return jnp.stack(rows)
