"""The Gymnasium `VectorEnv`: a batch laid flat, with one slot per agent of each world."""

from collections.abc import Mapping
from enum import Enum
from functools import cached_property
from typing import Literal, TypeAlias, get_args

import gymnasium.vector
import numpy as np
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from rover_envs.api.adapter import ConfigT, ManyWorlds
from rover_envs.api.display import Display, RenderMode, metadata_of
from rover_envs.api.generators import SlotGenerators
from rover_envs.core.batch import Batch, Info, Step
from rover_envs.core.memory import require_room
from rover_envs.core.rng import Seed
from rover_envs.core.validation import boolean_mask, numeric_array, one_of

Autoreset: TypeAlias = Literal["NextStep", "SameStep", "Disabled"]
_as_gymnasium_mode = getattr(gymnasium.vector, "AutoresetMode", str)  # Gymnasium 1.0 has no enum

SlotInfo: TypeAlias = dict[str, np.ndarray]
Results: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, SlotInfo]


def _for_each(space: gymnasium.spaces.Box, count: int, what: str) -> gymnasium.Space:
    """Gymnasium keeps bounds for every entry, and copies them while it checks them."""
    copies = [((count, *space.shape), np.float32)] * 5
    require_room(f"Gymnasium's space for {count:,} {what} of {space.shape[0]:,} numbers", copies)
    return batch_space(space, count)


class BatchVectorEnv(ManyWorlds[ConfigT], gymnasium.vector.VectorEnv):
    """Many worlds of either domain, from `make_vec`.

    Slot `world * n_agents + agent` is that agent's. The slots of a world end together.

    Attributes:
        agents: The names of one world's agents, in the order of its slots.
        n_worlds: How many worlds.
        n_agents: How many agents each has.
        num_envs: How many slots.
        single_observation_space: One slot's observations; `observation_space` covers all slots.
        single_action_space: One slot's actions; `action_space` covers all slots.
        single_reward_space: With `vector_rewards`, one slot's rewards; otherwise None.
        reward_space: The same, under the name that MO-Gymnasium's vector wrappers read.
    """

    def __init__(
        self,
        env_id: str,
        batch: Batch,
        autoreset_mode: Autoreset | Enum,
        render_mode: RenderMode | None,
    ) -> None:
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        self._mode = one_of("autoreset_mode", mode, get_args(Autoreset))
        self.metadata = metadata_of(env_id) | {"autoreset_mode": _as_gymnasium_mode(mode)}
        self.render_mode = render_mode
        n_shown = batch.n_worlds if render_mode == "rgb_array" else 1  # there is only one window
        self._displays = [Display(env_id, batch, render_mode, world) for world in range(n_shown)]

        self.agents = batch.agents
        self.n_worlds = batch.n_worlds
        self.n_agents = len(batch.agents)
        self.num_envs = self.n_worlds * self.n_agents
        self.single_observation_space = batch.observation_space
        self.single_action_space = batch.action_space
        self.observation_space = _for_each(batch.observation_space, self.num_envs, "slots")
        self.action_space = batch_space(batch.action_space, self.num_envs)
        self.single_reward_space = self.reward_space = batch.reward_space

        self._batch = batch
        self._actions_by_slot = (self.num_envs, *self._action_shape)
        self._actions_by_world = (self.n_worlds, self.n_agents, *self._action_shape)
        self._observations_by_slot = (self.num_envs, *batch.observation_space.shape)
        self._info_keys = [(name, f"_{name}") for name in batch.info_types]
        self._world_of_slot = np.arange(self.n_worlds).repeat(self.n_agents)
        self._all_slots = np.ones(self.num_envs, np.bool_)
        self._no_slots = ~self._all_slots
        self._ended: np.ndarray | None = None  # the worlds that wait for a reset, if any do
        self._generators = SlotGenerators(self.n_worlds, self.n_agents)

    @cached_property
    def single_state_space(self) -> gymnasium.spaces.Box:
        """One world's state."""
        return self._batch.state_space

    @cached_property
    def state_space(self) -> gymnasium.Space:
        """The states of all worlds."""
        return _for_each(self.single_state_space, self.n_worlds, "worlds")

    @property  # type: ignore[misc]  # a tuple, as in Gymnasium's own vector envs
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]
        """A generator per slot, for wrappers to draw from. The worlds never use them."""
        return tuple(generator for generator, _ in self._generators.by_slot())

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        """The seed of each of `np_random`."""
        return tuple(seed for _, seed in self._generators.by_slot())

    def reset(
        self, *, seed: Seed = None, options: Mapping[str, object] | None = None
    ) -> tuple[np.ndarray, SlotInfo]:
        """Start an episode in every world, or in some.

        Args:
            seed: One number, or one per world.
            options: May hold a `layout` for this episode, and a `reset_mask` over the slots, which
                selects whole worlds.

        Returns:
            The observations of all slots, and the info of those that were reset.
        """
        worlds = None
        if isinstance(options, Mapping) and "reset_mask" in options:
            options = dict(options)
            worlds = self._worlds_in(options.pop("reset_mask"))
        observations, info = self._batch.reset(seed, options, worlds)
        if seed is not None:
            self._generators.seed(seed, worlds)
        if self._batch.n_running == self.n_worlds:
            self._ended = None
        elif self._ended is not None and worlds is not None:
            self._ended = self._ended & ~worlds
        self._update_displays(worlds)
        by_slot = self._by_slot(info) if worlds is None else self._only(worlds, info)
        return observations.reshape(self._observations_by_slot).copy(), by_slot

    def step(self, actions: ArrayLike) -> Results:
        """Advance every world, and restart ended ones as `autoreset_mode` says.

        Args:
            actions: A row per slot.

        Returns:
            The observations, rewards, terminations, truncations and info, each over the slots.
        """
        batch = self._batch
        waiting = self._ended
        actions = numeric_array("actions", actions, self._actions_by_slot)
        if waiting is not None and self._mode == "Disabled":
            raise RuntimeError(
                f"world {waiting.argmax()} has ended and autoreset is disabled: "
                "call reset(options={'reset_mask': ...}) first"
            )
        if waiting is not None and not batch.n_running:
            return self._deliver(self._autoreset, None)
        return self._deliver(self._autoreset, batch.step(actions.reshape(self._actions_by_world)))

    def snapshot(self, worlds: ArrayLike | None = None) -> np.ndarray:
        """All that decides each world's future, for `restore`.

        Args:
            worlds: A boolean mask over the worlds, not the slots; by default all.

        Returns:
            A row for each of them.
        """
        return self._batch.snapshot(worlds)

    def restore(
        self, snapshot: ArrayLike, worlds: ArrayLike | None = None, seed: Seed = None
    ) -> tuple[np.ndarray, SlotInfo]:
        """Go on from a snapshot. A world that had ended waits for its reset, as it did then.

        Args:
            snapshot: A row for each world to restore, or a single row for all of them.
            worlds: A boolean mask over the worlds, not the slots; by default all.
            seed: As in `reset`. It gives the restored worlds new luck from here on.

        Returns:
            The observations and the info of all slots.
        """
        observations, _, terminated, truncated, info = self._batch._restored(snapshot, worlds, seed)
        ended = terminated[:, 0] | truncated[:, 0]
        self._ended = ended if ended.any() else None
        for world, display in enumerate(self._displays):
            if worlds is None or np.asarray(worlds)[world]:
                display.start_afresh(self._batch, world)
        return observations.reshape(self._observations_by_slot).copy(), self._by_slot(info)

    def render(self) -> tuple[np.ndarray, ...] | None:  # type: ignore[override]
        """Under "rgb_array", for each slot, the frame of its world. Otherwise None."""
        frames = [frame for each in self._displays if (frame := each.render()) is not None]
        return tuple(frame for frame in frames for _ in self.agents) or None

    def close_extras(self, **kwargs: object) -> None:
        """Close the window, if there is one."""
        for display in getattr(self, "_displays", ()):  # Gymnasium 1.0 closes half-built envs too
            display.close()

    def _autoreset(self, step: Step | None) -> Results:
        """Restart the worlds that are due, and lay the results flat."""
        batch = self._batch
        waiting = self._ended
        self._ended = None
        if step is not None:
            observations, rewards, terminated, truncated, info = step
            # These copy. The batch reuses its buffers, and a reset below would overwrite them.
            rewards = rewards.flatten()
            if batch.n_running == self.n_worlds:
                terminated, truncated = self._no_slots.copy(), self._no_slots.copy()
            else:
                terminated, truncated = terminated.flatten(), truncated.flatten()
        else:
            rewards = np.zeros((self.num_envs, *getattr(self.reward_space, "shape", ())))
            terminated, truncated = np.zeros((2, self.num_envs), np.bool_)
        if self.reward_space is not None:
            rewards = rewards.astype(self.reward_space.dtype).reshape(self.num_envs, -1)
        if waiting is not None:
            observations, info = batch.reset(worlds=waiting)
            slots = waiting[self._world_of_slot]
            terminated[slots] = truncated[slots] = False

        final = ended = None
        if batch.n_running < self.n_worlds:
            ended = (terminated | truncated)[:: self.n_agents].copy()
            if self._mode == "SameStep":
                final = self._final(ended, observations, info)
                observations, info = batch.reset(worlds=ended)
        if self.render_mode is not None:
            self._update_displays()
        results = (
            observations.reshape(self._observations_by_slot).copy(),
            rewards,
            terminated,
            truncated,
            self._by_slot(info) if final is None else self._by_slot(info) | final,
        )
        self._ended = ended if final is None else None  # last, so that a lost step ends no world
        return results

    def _update_displays(self, worlds: np.ndarray | None = None) -> None:
        for world, display in enumerate(self._displays):
            if worlds is None or worlds[world]:
                display.update()

    def _worlds_in(self, reset_mask: object) -> np.ndarray:
        mask = boolean_mask("reset_mask", reset_mask, (self.num_envs,))
        by_world = mask.reshape(self.n_worlds, self.n_agents)
        split = by_world.any(axis=1) != by_world.all(axis=1)
        if split.any():
            raise ValueError(f"reset_mask selects only some of the slots of world {split.argmax()}")
        return by_world[:, 0]

    def _by_slot(self, info: Info) -> SlotInfo:
        """Gymnasium's form: beside each key, a mask of the slots that have it."""
        by_slot = {}
        for name, mask_name in self._info_keys:
            by_slot[name] = info[name][self._world_of_slot]
            by_slot[mask_name] = self._all_slots.copy()
        for name, space in self._batch.extra_spaces.items():
            by_slot[name] = info[name].reshape(self.num_envs, *space.shape).copy()
            by_slot[f"_{name}"] = self._all_slots.copy()
        return by_slot

    def _only(self, worlds: np.ndarray, info: Info) -> SlotInfo:
        """The info of the masked worlds. As in Gymnasium, other slots hold zeros."""
        slots = worlds[self._world_of_slot]
        by_slot = self._by_slot(info)
        for values in by_slot.values():
            by_column = values.T
            by_column *= slots
        return by_slot

    def _final(self, ended: np.ndarray, observations: np.ndarray, info: Info) -> dict:
        """What a reset in the same step would lose, in the form that `SyncVectorEnv` gives it."""
        slots = ended.repeat(self.n_agents)
        last_observations, last_states = np.full((2, self.num_envs), None)
        rows = observations.reshape(self._observations_by_slot)[slots]
        last_observations[slots] = np.fromiter(rows, object)
        last_states[slots] = np.fromiter(self.state()[ended], object).repeat(self.n_agents)
        final = {
            "final_obs": last_observations,
            "final_state": last_states,
            "final_info": self._only(ended, info),
        }
        return final | {f"_{name}": slots.copy() for name in final}
