"""The peer for the batch step: rover motion and sensors in JAX, with no visits and no rewards."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.timing import seconds_per_call

_STEPS, _SIZE, _SPEED, _MIN_SQ_DISTANCE = 60, 250.0, 10.0, 5.0


def _readings(pose: Any, things: Any, values: Any) -> list[Any]:
    x, y, cos, sin = (row[:, None] for row in pose)
    dx, dy = things[0] - x, things[1] - y
    forward, left = cos * dx + sin * dy, cos * dy - sin * dx
    sideways = abs(left) > abs(forward)
    small, large = jnp.minimum(abs(left), abs(forward)), jnp.maximum(abs(left), abs(forward))
    weight = 1 - 4 / jnp.pi * jnp.arctan(small / (large + 1e-20))
    strength = values * weight / jnp.maximum(dx**2 + dy**2, _MIN_SQ_DISTANCE)
    quadrant = jnp.where(sideways, jnp.where(left < 0, 3, 1), jnp.where(forward < 0, 2, 0))
    return [jnp.where(quadrant == each, strength, 0).sum(axis=1) for each in range(4)]


def _episode(start: Any, pois: Any, actions: Any) -> Any:
    not_itself = 1 - jnp.eye(start.shape[1])

    def step(pose: Any, action: Any) -> Any:
        (x, y, cos, sin), (forward, left) = pose, _SPEED * action
        dx, dy = forward * cos - left * sin, forward * sin + left * cos
        length = jnp.sqrt(dx**2 + dy**2) + 1e-20
        pose = (x + dx).clip(0, _SIZE), (y + dy).clip(0, _SIZE), dx / length, dy / length
        readings = _readings(pose, pois, pois[2]) + _readings(pose, pose, not_itself)
        return pose, jnp.stack(readings, axis=1)

    return jax.lax.scan(step, tuple(start), actions)[1]


def jax_step(n_rovers: int, n_pois: int) -> float:
    """Seconds per world and step, with whole episodes compiled, at the best of three batch sizes."""
    episodes, generator, times = jax.jit(jax.vmap(_episode)), np.random.default_rng(0), []
    for n_worlds in (16, 64, 256):
        start = generator.random((n_worlds, 4, n_rovers)) * [[_SIZE], [_SIZE], [1], [1]]
        pois = generator.random((n_worlds, 3, n_pois)) * _SIZE
        actions = generator.uniform(-1, 1, (n_worlds, _STEPS, 2, n_rovers))
        inputs = [jnp.asarray(each, jnp.float32) for each in (start, pois, actions)]
        seconds = seconds_per_call(lambda inputs=inputs: episodes(*inputs).block_until_ready())  # type: ignore[misc]
        times.append(seconds / n_worlds / _STEPS)
    return min(times)
