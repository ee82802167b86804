"""Enters the ids in other libraries' registries, without loading any simulator."""

import pettingzoo


def announce(env_id: str) -> None:
    """Let `pettingzoo.make` find `env_id`."""
    if hasattr(pettingzoo, "register"):  # from PettingZoo 1.27
        known = {"env_id": env_id}
        pettingzoo.register("parallel", env_id, "rover_envs.api.make:make_env", kwargs=known)
        pettingzoo.register("aec", env_id, "rover_envs.api.make:make_aec_env", kwargs=known)
