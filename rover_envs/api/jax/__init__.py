"""A pure env for JAX, with the interface of JaxMARL. Needs the `jax` extra."""

from rover_envs.api.jax.env import JaxEnv, JaxState
from rover_envs.api.jax.spaces import Box, Discrete, MultiDiscrete

__all__ = ["Box", "Discrete", "JaxEnv", "JaxState", "MultiDiscrete"]
