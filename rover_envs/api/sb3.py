"""A Stable-Baselines3 `VecEnv` with one slot per agent of each world. Needs the `sb3` extra."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from rover_envs.api.make import make_vec
from rover_envs.api.vector_env import SAME_STEP, SlotInfo


class SB3VecEnv(VecEnv):
    """Takes what `make_vec` takes, and resets a world in the step that ends it, as SB3 expects."""

    def __init__(self, env_id: str, n_worlds: int = 1, **settings: Any) -> None:
        self.vec = vec = make_vec(env_id, n_worlds, autoreset_mode=SAME_STEP, **settings)
        super().__init__(vec.num_envs, vec.single_observation_space, vec.single_action_space)
        self.metadata["render_fps"] = vec.metadata["render_fps"]
        self._actions: Any = None

    def set_options(self, options: Any = None) -> None:
        """Options for the next reset: one dict for all worlds."""
        if not isinstance(options, Mapping | None):
            raise TypeError(
                f"options must be one dict for all worlds, not {type(options).__name__}"
            )
        self._options = [deepcopy(dict(options or {}))] * self.num_envs

    def reset(self) -> np.ndarray:
        observations, info = self.vec.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = self._as_list(info)
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.vec.step(self._actions)
        ended, infos = terminated | truncated, self._as_list(info)
        if "final_info" in info:
            last_infos = self._as_list(info["final_info"])
            for slot in np.flatnonzero(ended).tolist():
                self.reset_infos[slot], infos[slot] = infos[slot], last_infos[slot]
                infos[slot]["terminal_observation"] = info["final_obs"][slot]
                infos[slot]["TimeLimit.truncated"] = bool(truncated[slot])
        return observations, rewards.astype(np.float32), ended, infos

    def get_images(self) -> list[np.ndarray | None]:
        """A frame per world, not per slot, since SB3 tiles them into one picture."""
        return list((self.vec.render() or ())[:: self.vec.n_agents])

    def close(self) -> None:
        self.vec.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """All slots share one env, so each gives the same answer. So does `env_method`."""
        return self._for_each(getattr(self.vec, attr_name), indices)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        return self._for_each(getattr(self.vec, method_name)(*args, **kwargs), indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r}: settings are fixed when the env is made")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return self._for_each(False, indices)

    def _for_each(self, value: Any, indices: VecEnvIndices) -> list[Any]:
        return [value for _ in self._get_indices(indices)]

    def _as_list(self, info: SlotInfo) -> list[dict[str, Any]]:
        """A dict per slot. The slots of a world have the same values, so one is read and copied."""
        n_agents = self.vec.n_agents
        columns = {name: info[name][::n_agents].tolist() for name in self.vec.info_names}
        worlds = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
        return [world.copy() for world in worlds for _ in range(n_agents)]
