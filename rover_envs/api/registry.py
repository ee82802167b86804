"""The environment ids, and the settings and simulator of each."""

import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import fields
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple, overload

from rover_envs.api.hunts import HUNTS, PredatorPreyId
from rover_envs.core.validation import known_keys, one_of
from rover_envs.rovers.tasks import TASKS

if TYPE_CHECKING:
    from predator_prey_env.config import PredatorPreyConfig
    from rover_envs.core.batch import Batch
    from rover_envs.rovers.config import RoverConfig


class _Entry(NamedTuple):
    """Classes as "module:attribute", so that a domain is imported only when it is used."""

    batch: str
    config: str
    root: str  # the built-in id that it stems from
    settings: Mapping[str, object]  # only those that it sets


_ROVERS = "rover_envs.rovers.batch:RoverBatch", "rover_envs.rovers.config:RoverConfig"
_PREDATOR_PREY = (
    "predator_prey_env.batch:PredatorPreyBatch",
    "predator_prey_env.config:PredatorPreyConfig",
)
_REGISTRY: dict[str, _Entry] = {
    **{env_id: _Entry(*_ROVERS, env_id, settings) for env_id, settings in TASKS.items()},
    **{env_id: _Entry(*_PREDATOR_PREY, env_id, settings) for env_id, settings in HUNTS.items()},
}
_BUILT_IN = frozenset(_REGISTRY)
_ID = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_LISTENERS: list[Callable[[str], None]] = []  # whatever adds an id calls each of these with it


def list_envs() -> list[str]:
    """Every id that `make_env` and its siblings take."""
    return list(_REGISTRY)


def register(env_id: str, base: str, **settings: object) -> None:
    """Add an id of your own, which every adapter then serves. Registering it again replaces it.

    Args:
        env_id: Letters, digits and underscores, such as "my_rovers_v0".
        base: The id that it starts from.
        **settings: Its defaults, which are checked at once.
    """
    if not isinstance(env_id, str) or not _ID.fullmatch(env_id):
        raise ValueError(f"an id is a letter, then letters, digits or underscores, not {env_id!r}")
    if env_id in _BUILT_IN:
        raise ValueError(f"{env_id} is built in and cannot be replaced: choose another id")
    config = make_config(base, settings)
    entry = _entry(base)
    own = {name: getattr(config, name) for name in (*entry.settings, *settings)}
    _REGISTRY[env_id] = entry._replace(settings=own)
    for announce in _LISTENERS:
        announce(env_id)


def registrations() -> dict[str, tuple[str, dict[str, object]]]:
    """For each id of the user's own, a `base` and the `settings` that register it elsewhere."""
    own = ((env_id, entry) for env_id, entry in _REGISTRY.items() if env_id not in _BUILT_IN)
    return {env_id: (entry.root, dict(entry.settings)) for env_id, entry in own}


@overload
def make_config(  # type: ignore[overload-overlap]
    env_id: PredatorPreyId,
    settings: Mapping[str, object],
    *,
    inherited: Mapping[str, object] | None = None,
    preferred: Mapping[str, object] | None = None,
) -> "PredatorPreyConfig": ...
@overload
def make_config(
    env_id: str,
    settings: Mapping[str, object],
    *,
    inherited: Mapping[str, object] | None = None,
    preferred: Mapping[str, object] | None = None,
) -> "RoverConfig": ...
def make_config(
    env_id: str,
    settings: Mapping[str, object],
    *,
    inherited: Mapping[str, object] | None = None,
    preferred: Mapping[str, object] | None = None,
) -> "RoverConfig | PredatorPreyConfig":
    """Check settings without making an env.

    A setting comes from the first of these that has it: `settings`, `inherited`, the id,
    `preferred`, and the config's defaults. One that does not apply beside the others raises if it
    is in `settings`, and is otherwise left out.

    Args:
        env_id: Any of `list_envs()`.
        settings: The caller's.
        inherited: Those that a policy brings, such as a team's `interface`.
        preferred: Those that suit a learner or an adapter. Another domain's are left out.

    Returns:
        All of its settings, as a frozen dataclass.
    """
    entry = _entry(env_id)
    config_class = resolve_name(entry.config)
    names = [field.name for field in fields(config_class)]
    return config_class.resolve(
        {name: value for name, value in (preferred or {}).items() if name in names},
        entry.settings,
        known_keys(f"{env_id} setting", inherited or {}, names),
        known_keys(f"{env_id} setting", settings, names),
    )


def batch_class(env_id: str) -> "type[Batch]":
    """The `Batch` that simulates `env_id`."""
    return resolve_name(_entry(env_id).batch)


def for_each_id(announce: Callable[[str], None]) -> None:
    """Call `announce` with every id: those of today at once, and later ones as they are added."""
    if announce not in _LISTENERS:
        _LISTENERS.append(announce)
    for env_id in _REGISTRY:
        announce(env_id)


def _entry(env_id: str) -> _Entry:
    env_id = one_of("environment id", env_id, _REGISTRY)
    sys.audit("rover_envs.id", env_id)  # a sweep notes which ids its runs use
    return _REGISTRY[env_id]
