"""The functions that make an environment from its id."""

from collections.abc import Mapping
from typing import Any

import pettingzoo
from pettingzoo.utils import parallel_to_aec

from rover_envs.api.parallel_env import BatchParallelEnv
from rover_envs.api.registry import batch_class, make_config
from rover_envs.api.vector_env import BatchVectorEnv


def _new_batch(env_id: str, settings: Mapping[str, Any], *args: Any, **kwargs: Any) -> Any:
    config = make_config(env_id, settings)
    return batch_class(env_id)(config, *args, **kwargs)


def make_batch(
    env_id: str,
    n_worlds: int = 1,
    *,
    n_threads: int = 1,
    reuse_buffers: bool = False,
    **settings: Any,
) -> Any:
    """A `Batch` that steps `n_worlds` worlds in one call, on arrays of (worlds, agents, ...)."""
    return _new_batch(env_id, settings, n_worlds, n_threads, reuse_buffers)


def make_env(env_id: str, *, render_mode: str | None = None, **settings: Any) -> BatchParallelEnv:
    """A PettingZoo `ParallelEnv`. `render_mode` is None, "rgb_array" or "human"."""
    batch = _new_batch(env_id, settings, reuse_buffers=True)
    return BatchParallelEnv(env_id, batch, render_mode)


def make_vec(
    env_id: str,
    n_worlds: int = 1,
    *,
    autoreset_mode: Any = "NextStep",
    n_threads: int = 1,
    render_mode: str | None = None,
    **settings: Any,
) -> BatchVectorEnv:
    """A Gymnasium `VectorEnv` with one slot per agent of each world.

    `autoreset_mode` is a `gymnasium.vector.AutoresetMode`, or its value: "NextStep", "SameStep" or
    "Disabled".
    """
    batch = _new_batch(env_id, settings, n_worlds, n_threads, reuse_buffers=True)
    return BatchVectorEnv(env_id, batch, autoreset_mode, render_mode)


def make_aec_env(env_id: str, **settings: Any) -> pettingzoo.AECEnv:
    return parallel_to_aec(make_env(env_id, **settings))
