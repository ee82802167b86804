"""The functions that make an environment from its id.

signatures.pyi tells type checkers which settings they take.
"""

from collections.abc import Mapping
from enum import Enum

from rover_envs.api.aec_env import BatchAECEnv
from rover_envs.api.display import RenderMode
from rover_envs.api.parallel_env import BatchParallelEnv
from rover_envs.api.registry import batch_class, make_config
from rover_envs.api.vector_env import Autoreset, BatchVectorEnv
from rover_envs.core.batch import Batch


def new_batch(
    env_id: str,
    settings: Mapping[str, object],
    n_worlds: int = 1,
    n_threads: int = 1,
    reuse_buffers: bool = False,
    preferred: Mapping[str, object] | None = None,
) -> Batch:
    """`make_batch` for adapters, where a stray keyword must count as an unknown setting."""
    config = make_config(env_id, settings, preferred=preferred)
    return batch_class(env_id)(config, n_worlds, n_threads, reuse_buffers)


def make_batch(
    env_id: str,
    n_worlds: int = 1,
    *,
    n_threads: int = 1,
    reuse_buffers: bool = False,
    **settings: object,
) -> Batch:
    """Make many worlds that step in one call, on arrays of (worlds, agents, ...).

    Args:
        env_id: Any of `list_envs()`.
        n_worlds: How many worlds.
        n_threads: How many threads share them. The results do not depend on it.
        reuse_buffers: Let each step and reset overwrite the arrays that the last one returned.
        **settings: Any fields of `RoverConfig` or `PredatorPreyConfig`.

    Returns:
        A `RoverBatch` or a `PredatorPreyBatch`.
    """
    return new_batch(env_id, settings, n_worlds, n_threads, reuse_buffers)


def make_env(
    env_id: str, *, render_mode: RenderMode | None = None, **settings: object
) -> BatchParallelEnv:
    """Make one world in which all agents act at once.

    Args:
        env_id: Any of `list_envs()`.
        render_mode: "rgb_array" for frames, or "human" for a window.
        **settings: Any fields of `RoverConfig` or `PredatorPreyConfig`.

    Returns:
        A PettingZoo `ParallelEnv`.
    """
    return BatchParallelEnv(env_id, new_batch(env_id, settings, reuse_buffers=True), render_mode)


def make_aec_env(
    env_id: str, *, render_mode: RenderMode | None = None, **settings: object
) -> BatchAECEnv:
    """Make one world in which agents hand in their actions in turn.

    Args:
        env_id: Any of `list_envs()`.
        render_mode: "rgb_array" for frames, or "human" for a window.
        **settings: Any fields of `RoverConfig` or `PredatorPreyConfig`.

    Returns:
        A PettingZoo `AECEnv`.
    """
    return BatchAECEnv(make_env(env_id, render_mode=render_mode, **settings))


def make_vec(
    env_id: str,
    n_worlds: int = 1,
    *,
    autoreset_mode: Autoreset | Enum = "NextStep",
    n_threads: int = 1,
    render_mode: RenderMode | None = None,
    **settings: object,
) -> BatchVectorEnv:
    """Make many worlds, with one slot per agent of each.

    Args:
        env_id: Any of `list_envs()`.
        n_worlds: How many worlds.
        autoreset_mode: A `gymnasium.vector.AutoresetMode`, or its value.
        n_threads: How many threads share the worlds. The results do not depend on it.
        render_mode: "rgb_array" for frames, or "human" for a window on world 0.
        **settings: Any fields of `RoverConfig` or `PredatorPreyConfig`.

    Returns:
        A Gymnasium `VectorEnv`.
    """
    batch = new_batch(env_id, settings, n_worlds, n_threads, reuse_buffers=True)
    return BatchVectorEnv(env_id, batch, autoreset_mode, render_mode)
