"""Makes each id known where other libraries' users look for it, without loading any simulator."""

import sys
from functools import partial
from pkgutil import resolve_name
from types import ModuleType

import gymnasium
import pettingzoo

from rover_envs.api.portable import PortableId

_PETTINGZOO_FORMS = {
    "parallel": "rover_envs.api.make:make_env",
    "aec": "rover_envs.api.make:make_aec_env",
}

ID_MODULES: dict[str, ModuleType] = {}


def announce(env_id: str) -> None:
    """Serve `env_id` through `gymnasium.make`, `pettingzoo.make` and a module of that name."""
    if env_id in ID_MODULES:  # the entries hold only the id, so they serve its new settings too
        return
    known = {"env_id": (portable := PortableId(env_id))}
    # Gymnasium's checker would warn of a reward per agent. The tests run its full check.
    gymnasium.register(
        env_id, "rover_envs.api.team_env:TeamEnv", kwargs=known, disable_env_checker=True
    )
    if hasattr(pettingzoo, "register"):  # from PettingZoo 1.27
        for form, maker in _PETTINGZOO_FORMS.items():
            pettingzoo.register(form, env_id, maker, kwargs=known)

    module = ID_MODULES[env_id] = ModuleType(f"rover_envs.{env_id}", f"PettingZoo's {env_id}.")
    parallel, aec = (partial(_make, maker, portable) for maker in _PETTINGZOO_FORMS.values())
    vars(module).update(parallel_env=parallel, env=aec, raw_env=aec)
    if env_id.rpartition("_v")[2].isdigit():  # so it cannot hide a module of the package
        sys.modules[module.__name__] = module


def _make(maker: str, env_id: str, /, **settings: object) -> object:
    return resolve_name(maker)(env_id, **settings)
