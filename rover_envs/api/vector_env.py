"""The Gymnasium `VectorEnv`: a batch laid flat, with one slot per agent of each world."""

from collections.abc import Mapping
from typing import Any

import gymnasium.vector
import numpy as np
from gymnasium.vector.utils import batch_space

from rover_envs.api.display import RENDER_FPS, RENDER_MODES, Display
from rover_envs.core.batch import Batch, Info
from rover_envs.core.rng import Seed
from rover_envs.core.validation import numeric_array, one_of

AUTORESET_MODES = NEXT_STEP, SAME_STEP, DISABLED = "NextStep", "SameStep", "Disabled"
_as_gymnasium_mode = getattr(gymnasium.vector, "AutoresetMode", str)  # Gymnasium 1.0 has no enum

SlotInfo = dict[str, Any]


class BatchVectorEnv(gymnasium.vector.VectorEnv):
    """Slot `world * n_agents + agent` is that agent's. The slots of a world end together."""

    def __init__(
        self, env_id: str, batch: Batch, autoreset_mode: Any, render_mode: str | None
    ) -> None:
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        self._mode = one_of("autoreset_mode", mode, AUTORESET_MODES)
        self.metadata = {
            "name": env_id,
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "autoreset_mode": _as_gymnasium_mode(mode),
        }
        self.render_mode = render_mode
        n_shown = batch.n_worlds if render_mode == "rgb_array" else 1  # there is only one window
        self._displays = [Display(env_id, batch, render_mode, world) for world in range(n_shown)]

        self.agents, self.info_names = batch.agents, tuple(batch.info_types)
        self.n_worlds, self.n_agents = batch.n_worlds, len(batch.agents)
        self.num_envs = self.n_worlds * self.n_agents
        self.single_observation_space = batch.observation_space
        self.single_action_space = batch.action_space
        self.single_state_space = batch.state_space
        self.observation_space = batch_space(batch.observation_space, self.num_envs)
        self.action_space = batch_space(batch.action_space, self.num_envs)
        self.state_space = batch_space(batch.state_space, self.n_worlds)

        self._batch = batch
        one_action = tuple(batch.action_space.shape or ())
        self._actions_by_slot = (self.num_envs, *one_action)
        self._actions_by_world = (self.n_worlds, self.n_agents, *one_action)
        self._observations_by_slot = (self.num_envs, *batch.observation_space.shape)
        self._info_keys = [(name, f"_{name}") for name in batch.info_types]
        self._world_of_slot = np.arange(self.n_worlds).repeat(self.n_agents)
        self._all_slots = np.ones(self.num_envs, np.bool_)
        self._no_slots = ~self._all_slots
        self._ended: np.ndarray | None = None  # the worlds that wait for a reset, if any do

    @property
    def config(self) -> Any:
        """The settings, as a frozen dataclass."""
        return self._batch.config

    def reset(
        self, *, seed: Seed = None, options: Mapping[str, Any] | None = None
    ) -> tuple[np.ndarray, SlotInfo]:
        """`seed` is one number, or one per world. `options` may hold a `reset_mask` over slots."""
        worlds = None
        if isinstance(options, Mapping) and "reset_mask" in options:
            options = dict(options)
            worlds = self._worlds_in(options.pop("reset_mask"))
        observations, info = self._batch.reset(seed, options, worlds)
        if seed is not None and np.ndim(seed) == 0:
            super().reset(seed=int(seed))  # type: ignore[arg-type]  # some wrappers use np_random
        if self._batch.n_running == self.n_worlds:
            self._ended = None
        elif self._ended is not None and worlds is not None:
            self._ended = self._ended & ~worlds
        self._update_displays(worlds)
        return observations.reshape(self._observations_by_slot).copy(), self._by_slot(info)

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, SlotInfo]:
        batch, waiting = self._batch, self._ended
        actions = numeric_array("actions", actions, self._actions_by_slot)
        if waiting is not None and self._mode == DISABLED:
            raise RuntimeError(
                f"world {waiting.argmax()} has ended and autoreset is disabled: "
                "call reset(options={'reset_mask': ...}) first"
            )
        if waiting is None or batch.n_running:
            step = batch.step(actions.reshape(self._actions_by_world))
            observations, rewards, terminated, truncated, info = step
            # These copy. The batch reuses its buffers, and a reset below would overwrite them.
            rewards = rewards.flatten()
            if batch.n_running == self.n_worlds:
                terminated, truncated = self._no_slots.copy(), self._no_slots.copy()
            else:
                terminated, truncated = terminated.flatten(), truncated.flatten()
        else:
            rewards = np.zeros(self.num_envs)
            terminated, truncated = np.zeros((2, *rewards.shape), np.bool_)
        if waiting is not None:
            observations, info = batch.reset(worlds=waiting)
            slots = waiting[self._world_of_slot]
            terminated[slots] = truncated[slots] = False

        final, self._ended = None, None
        if batch.n_running < self.n_worlds:
            ended = (terminated | truncated)[:: self.n_agents].copy()
            if self._mode == SAME_STEP:
                final = self._final(ended, observations, info)
                observations, info = batch.reset(worlds=ended)
            else:
                self._ended = ended
        if self.render_mode is not None:
            self._update_displays()
        return (
            observations.reshape(self._observations_by_slot).copy(),
            rewards,
            terminated,
            truncated,
            self._by_slot(info) if final is None else self._by_slot(info) | final,
        )

    def state(self) -> np.ndarray:
        """The global state that goes with the latest observations: a row per world, not slot."""
        return self._batch.state()

    def metrics(self) -> Info:
        """Measures of each world's episode so far."""
        return self._batch.metrics()

    def render(self) -> tuple[Any, ...] | None:
        """For each slot, the frame of its world."""
        frames = [display.render() for display in self._displays]
        if self.render_mode != "rgb_array":
            return None
        return tuple(frame for frame in frames for _ in self.agents)

    def close_extras(self, **kwargs: Any) -> None:
        for display in getattr(self, "_displays", ()):  # Gymnasium 1.0 closes half-built envs too
            display.close()

    def _update_displays(self, worlds: np.ndarray | None = None) -> None:
        for world, display in enumerate(self._displays):
            if worlds is None or worlds[world]:
                display.update()

    def _worlds_in(self, reset_mask: Any) -> np.ndarray:
        mask = np.asarray(reset_mask)
        if mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
            raise ValueError(
                f"reset_mask must be a boolean mask of shape ({self.num_envs},), "
                f"not {mask.dtype} of shape {mask.shape}"
            )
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
        return by_slot

    def _final(self, ended: np.ndarray, observations: np.ndarray, info: Info) -> SlotInfo:
        """What a reset in the same step would lose, in the form that `SyncVectorEnv` gives it."""
        slots = ended.repeat(self.n_agents)
        last_info = {name: values * slots for name, values in self._by_slot(info).items()}
        last_observations, last_states = np.full((2, self.num_envs), None)
        rows = observations.reshape(self._observations_by_slot)[slots]
        last_observations[slots] = np.fromiter(rows, object)
        last_states[slots] = np.fromiter(self.state()[ended], object).repeat(self.n_agents)
        final = {
            "final_obs": last_observations,
            "final_state": last_states,
            "final_info": last_info,
        }
        return final | {f"_{name}": slots.copy() for name in final}
