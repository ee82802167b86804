"""PettingZoo environments for multi-agent credit assignment."""

from rover_envs.api.registry import list_envs, make_batch, make_env, make_vec

__all__ = ["list_envs", "make_batch", "make_env", "make_vec"]
