"""A Stable-Baselines3 `VecEnv` with one slot per agent of each world. Needs the `sb3` extra."""

import time
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from rover_envs.api.adapter import (
    NETWORK_INPUTS,
    BatchAdapter,
    EitherConfig,
    require_scalar_rewards,
)
from rover_envs.api.display import RenderMode
from rover_envs.api.make import new_batch
from rover_envs.api.vector_env import BatchVectorEnv, Results, SlotInfo
from rover_envs.core.rng import Seed
from rover_envs.core.validation import numeric_array

Observations: TypeAlias = np.ndarray | dict[str, np.ndarray]
SB3Results: TypeAlias = tuple[Observations, np.ndarray, np.ndarray, list[dict]]


class SB3VecEnv(BatchAdapter[EitherConfig], VecEnv):
    """Resets a world in the step that ends it, as SB3 expects. `vec` is the vector env inside.

    Slot `agent * n_worlds + world` is that agent's, so that neighbouring slots, from which SB3
    takes its evaluation episodes, lie in different worlds.

    Each slot's info has its `extras`. With "heard" or "entities", an observation is a dict of them
    and "observation", for a "MultiInputPolicy".

    Args:
        env_id: Any of `list_envs()`.
        n_worlds: How many worlds.
        n_threads: How many threads share them.
        render_mode: "rgb_array" for frames, or "human" for a window on world 0.
        **settings: The settings of the id.
    """

    def __init__(
        self,
        env_id: str,
        n_worlds: int = 1,
        *,
        n_threads: int = 1,
        render_mode: RenderMode | None = None,
        **settings: object,
    ) -> None:
        self._batch = new_batch(env_id, settings, n_worlds, n_threads, reuse_buffers=True)
        require_scalar_rewards(self.config, "Stable-Baselines3")
        self.vec = vec = BatchVectorEnv[EitherConfig](env_id, self._batch, "SameStep", render_mode)
        self._observed = [name for name in self.extra_spaces if name in NETWORK_INPUTS]
        seen: spaces.Space = vec.single_observation_space
        if self._observed:
            seen = spaces.Dict(self._joined(seen, self.extra_spaces))
        super().__init__(vec.num_envs, seen, vec.single_action_space)
        self.metadata["render_fps"] = vec.metadata["render_fps"]
        self._vec_slots = np.arange(vec.num_envs).reshape(vec.n_worlds, -1).T.ravel()
        self._own_slots = self._vec_slots.argsort()
        self._monitor = _TeamMonitor(vec.n_worlds, vec.n_agents)
        self._actions: ArrayLike = ()

    def set_options(self, options: Mapping[str, object] | None = None) -> None:  # type: ignore[override]
        """Keep `options`, one dict for all worlds, for the next reset."""
        if not isinstance(options, Mapping | None):
            raise TypeError(
                f"options must be one dict for all worlds, not {type(options).__name__}"
            )
        self._options = [deepcopy(dict(options or {}))] * self.num_envs

    def reset(self) -> Observations:
        """Start an episode in every world, and return each slot's observation."""
        worlds = np.ones(self.vec.n_worlds, np.bool_)
        observations = self._restart(worlds, self._seeds[0], self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: ArrayLike) -> None:
        """Keep `actions`, a row per slot, for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> SB3Results:
        """Step every world, and return each slot's observation, reward, ending and info."""
        actions = numeric_array("actions", self._actions, self.vec.action_space.shape or ())
        return self._deliver(self._for_sb3, self.vec.step(actions[self._own_slots]))

    def action_masks(self) -> np.ndarray:
        """Each slot's allowed actions, for sb3-contrib's `MaskablePPO`. Needs that extra."""
        if "action_mask" not in self.extra_spaces:
            raise ValueError('action_masks() needs the setting extras=["action_mask"]')
        return self._batch.extras()["action_mask"].reshape(self.num_envs, -1)[self._vec_slots]

    def get_images(self) -> list[np.ndarray | None]:
        """A frame per world, not per slot, since SB3 tiles them into one picture."""
        return list((self.vec.render() or ())[:: self.vec.n_agents])

    def close(self) -> None:
        """Close the window, if there is one."""
        self.vec.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list:
        """The attribute `attr_name` of `vec`, once for each slot in `indices`."""
        owner = self if attr_name == "action_masks" else self.vec
        return self._for_each(getattr(owner, attr_name), indices)

    def env_method(
        self, method_name: str, *args: object, indices: VecEnvIndices = None, **kwargs: object
    ) -> list:
        """Call a method of `vec` once. "reset" restarts only the worlds that hold `indices`.

        Args:
            method_name: Any method but "step".
            *args: Passed on.
            indices: The slots to answer for; by default, all.
            **kwargs: Passed on.

        Returns:
            For each slot, its observation and info after a reset, its row of `action_masks`, or
            else the method's result.
        """
        if method_name == "step":
            raise ValueError("all worlds step together: call step(), not env_method('step')")
        if method_name == "action_masks":
            return list(self.action_masks()[list(self._get_indices(indices))])
        if method_name != "reset":
            return self._for_each(getattr(self.vec, method_name)(*args, **kwargs), indices)
        slots = list(self._get_indices(indices))
        worlds = np.zeros((self.vec.n_agents, self.vec.n_worlds), np.bool_)
        worlds.flat[slots] = True
        observations = self._restart(worlds.any(axis=0), *args, **kwargs)  # type: ignore[arg-type]
        rows = observations["observation"] if isinstance(observations, dict) else observations
        infos = self.reset_infos
        return [(self._joined(rows[slot], infos[slot]), infos[slot].copy()) for slot in slots]

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        """Set `max_cycles` to `value`, for all slots. Any other `attr_name` or `indices` raises."""
        if attr_name != "max_cycles":
            raise AttributeError(
                f"cannot set {attr_name!r}: settings are fixed when the env is made"
            )
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise ValueError("max_cycles is the same for all slots: leave indices out")
        self.max_cycles = value  # type: ignore[assignment]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """For each slot, True for `Monitor`, whose work this env does, and False for the rest."""
        return self._for_each(wrapper_class is Monitor, indices)

    def _for_sb3(self, results: Results) -> SB3Results:
        vec = self.vec
        order = self._vec_slots
        observations, rewards, terminated, truncated, info = results
        ended = (terminated | truncated)[order]
        infos = self._as_list(info)
        self._monitor.add(rewards)
        if "final_info" in info:
            last_infos = self._as_list(info["final_info"])  # type: ignore[arg-type]
            for slot in np.flatnonzero(ended).tolist():
                self.reset_infos[slot] = infos[slot]
                infos[slot] = last_infos[slot]
                last = self._joined(info["final_obs"][order[slot]], infos[slot])
                infos[slot]["terminal_observation"] = last
                infos[slot]["TimeLimit.truncated"] = bool(truncated[order[slot]])
            for world in np.flatnonzero(ended[: vec.n_worlds]).tolist():
                agent, episode = self._monitor.finish(world)
                infos[agent * vec.n_worlds + world]["episode"] = episode
        return self._in_order(observations), rewards[order].astype(np.float32), ended, infos

    def _restart(
        self, worlds: np.ndarray, seed: Seed = None, options: Mapping[str, object] | None = None
    ) -> Observations:
        vec = self.vec
        options = {**(options or {}), "reset_mask": worlds.repeat(vec.n_agents)}
        observations, info = vec.reset(seed=seed, options=options)
        for slot, each in enumerate(self._as_list(info)):
            if worlds[slot % vec.n_worlds]:
                self.reset_infos[slot] = each
        self._monitor.restart(worlds)
        return self._in_order(observations)

    def _in_order(self, observations: np.ndarray) -> Observations:
        """The latest observations of `vec`, with their extras, by SB3's slots."""
        rows = observations[self._vec_slots]
        if not self._observed:
            return rows
        latest = self._batch.extras()
        # Its slots are the batch's two leading axes, swapped.
        extras = {name: np.concatenate(latest[name].swapaxes(0, 1)) for name in self._observed}
        return self._joined(rows, extras)

    def _joined(self, observation: Any, extras: Mapping[str, Any]) -> Any:
        """An observation, or its space, with those of `extras` that belong to it."""
        if not self._observed:
            return observation
        return {"observation": observation} | {name: extras[name] for name in self._observed}

    def _for_each(self, value: object, indices: VecEnvIndices) -> list:
        return [value for _ in self._get_indices(indices)]

    def _as_list(self, info: SlotInfo) -> list[dict]:
        """A dict per slot. Those of a world differ only in extras, so one is read and copied."""
        n_agents = self.vec.n_agents
        columns = {name: info[name][::n_agents].tolist() for name in self._batch.info_types}
        worlds = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
        infos = [world.copy() for _ in range(n_agents) for world in worlds]
        for name in self.extra_spaces:
            for own, row in zip(infos, info[name][self._vec_slots], strict=True):
                own[name] = row
        return infos


class _TeamMonitor:
    """SB3's `Monitor` for teams: each episode is reported once, with its agents' mean return.

    `evaluate_policy` shares its episodes among the last slots, one each. So a world's first episode
    is reported in its last agent's slot, its second in the one before, and so on round.
    """

    def __init__(self, n_worlds: int, n_agents: int) -> None:
        self._n_agents = n_agents
        self._start = time.time()
        self._returns = np.zeros(n_worlds)
        self._lengths = np.zeros(n_worlds, int)
        self._n_finished = np.zeros(n_worlds, int)

    def restart(self, worlds: np.ndarray) -> None:
        self._returns[worlds] = self._lengths[worlds] = self._n_finished[worlds] = 0

    def add(self, rewards: np.ndarray) -> None:
        self._returns += rewards.reshape(-1, self._n_agents).mean(axis=1)
        self._lengths += 1

    def finish(self, world: int) -> tuple[int, dict[str, float]]:
        """The agent that reports the world's episode, and the report."""
        seconds = time.time() - self._start
        episode = {"r": self._returns.item(world), "l": self._lengths.item(world), "t": seconds}
        self._returns[world] = self._lengths[world] = 0
        self._n_finished[world] += 1
        return -self._n_finished.item(world) % self._n_agents, episode
