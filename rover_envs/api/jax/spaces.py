"""Spaces that sample from a key, with the attributes of JaxMARL's."""

from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium import spaces
from jax.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Box:
    """Arrays of float32 from `low` to `high`."""

    low: np.ndarray
    high: np.ndarray
    shape: tuple[int, ...]
    dtype: ClassVar[type] = jnp.float32

    def sample(self, rng: jax.Array) -> jax.Array:
        """A uniform draw from the key `rng`. The bounds must be finite, as an action's are."""
        if not np.isfinite([self.low, self.high]).all():
            raise ValueError("a space without bounds has no uniform draw")
        return jax.random.uniform(rng, self.shape, self.dtype, self.low, self.high)

    def contains(self, x: ArrayLike) -> jax.Array:
        """Whether `x` is within the bounds."""
        return jnp.all(jnp.clip(x, self.low, self.high) == x)


@dataclass(frozen=True)
class Discrete:
    """One whole number from 0 to `n` − 1."""

    n: int
    shape: ClassVar[tuple[int, ...]] = ()
    dtype: ClassVar[type] = jnp.int32

    def sample(self, rng: jax.Array) -> jax.Array:
        """A uniform draw from the key `rng`."""
        return jax.random.randint(rng, self.shape, 0, self.n, self.dtype)

    def contains(self, x: ArrayLike) -> jax.Array:
        """Whether `x` is one of the numbers."""
        return _is_choice(x, self.n)


@dataclass(frozen=True, eq=False)
class MultiDiscrete:
    """A whole number from 0 to below each of `num_categories`."""

    num_categories: np.ndarray
    shape: tuple[int, ...]
    dtype: ClassVar[type] = jnp.int32

    def sample(self, rng: jax.Array) -> jax.Array:
        """A uniform draw from the key `rng`."""
        return jax.random.randint(rng, self.shape, 0, self.num_categories, self.dtype)

    def contains(self, x: ArrayLike) -> jax.Array:
        """Whether each entry of `x` is one of its numbers."""
        return _is_choice(x, self.num_categories)


Space: TypeAlias = Box | Discrete | MultiDiscrete


def _is_choice(x: ArrayLike, counts: int | np.ndarray) -> jax.Array:
    return jnp.all(jnp.clip(jnp.floor(x), 0, counts - 1) == x)


def as_box(space: spaces.Box) -> Box:
    return Box(space.low, space.high, space.shape)


def as_space(space: spaces.Space) -> Space:
    if isinstance(space, spaces.Discrete):
        return Discrete(int(space.n))
    if isinstance(space, spaces.MultiDiscrete):
        return MultiDiscrete(space.nvec, space.shape)
    assert isinstance(space, spaces.Box)
    return as_box(space)
