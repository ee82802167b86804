"""The environment ids, and the functions that make them."""

from collections.abc import Mapping
from dataclasses import fields
from functools import partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

import pettingzoo
from pettingzoo.utils import parallel_to_aec

from rover_envs.api.parallel_env import BatchParallelEnv
from rover_envs.api.vector_env import BatchVectorEnv
from rover_envs.core.validation import known_keys, one_of


class _Entry(NamedTuple):
    """Classes as "module:attribute", so that a domain is imported only when it is used."""

    batch: str
    config: str


_ROVERS = "rover_envs.rovers.batch:RoverBatch"
_REGISTRY = {
    "rover_required_v0": _Entry(_ROVERS, "rover_envs.rovers.config:RequiredConfig"),
    "rover_encouraged_v0": _Entry(_ROVERS, "rover_envs.rovers.config:EncouragedConfig"),
    "rover_heterogeneous_v0": _Entry(_ROVERS, "rover_envs.rovers.config:HeterogeneousConfig"),
    "rover_classic_v0": _Entry(_ROVERS, "rover_envs.rovers.config:ClassicConfig"),
    "predator_prey_v0": _Entry(
        "predator_prey_env.batch:PredatorPreyBatch", "predator_prey_env.config:PredatorPreyConfig"
    ),
}


def list_envs() -> list[str]:
    """Every id that `make_env` and its siblings take."""
    return list(_REGISTRY)


def make_config(env_id: str, settings: Mapping[str, Any]) -> Any:
    """The checked settings of `env_id`, with defaults filled in."""
    config_class = resolve_name(_REGISTRY[one_of("environment id", env_id, _REGISTRY)].config)
    names = [field.name for field in fields(config_class)]
    return config_class(**known_keys(f"{env_id} setting", settings, names))


def _new_batch(env_id: str, settings: Mapping[str, Any], *args: Any, **kwargs: Any) -> Any:
    config = make_config(env_id, settings)
    return resolve_name(_REGISTRY[env_id].batch)(config, *args, **kwargs)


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


def _make_aec_env(env_id: str, **settings: Any) -> pettingzoo.AECEnv:
    return parallel_to_aec(make_env(env_id, **settings))


if hasattr(pettingzoo, "register"):  # from PettingZoo 1.27
    for _env_id in _REGISTRY:
        pettingzoo.register("parallel", _env_id, partial(make_env, _env_id))
        pettingzoo.register("aec", _env_id, partial(_make_aec_env, _env_id))
