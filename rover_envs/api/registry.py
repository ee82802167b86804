"""The environment ids, and the settings and simulator of each."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from pkgutil import resolve_name
from typing import Any, NamedTuple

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
_LISTENERS: list[Callable[[str], None]] = []  # whatever adds an id calls each of these with it


def list_envs() -> list[str]:
    """Every id that `make_env` and its siblings take."""
    return list(_REGISTRY)


def make_config(env_id: str, settings: Mapping[str, Any]) -> Any:
    """The checked settings of `env_id`, with defaults filled in."""
    config_class = resolve_name(_REGISTRY[one_of("environment id", env_id, _REGISTRY)].config)
    names = [field.name for field in fields(config_class)]
    return config_class(**known_keys(f"{env_id} setting", settings, names))


def batch_class(env_id: str) -> Any:
    """The `Batch` that simulates `env_id`."""
    return resolve_name(_REGISTRY[one_of("environment id", env_id, _REGISTRY)].batch)


def for_each_id(announce: Callable[[str], None]) -> None:
    """Call `announce` with every id: those of today at once, and later ones as they are added."""
    _LISTENERS.append(announce)
    for env_id in _REGISTRY:
        announce(env_id)
