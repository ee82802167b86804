"""The peer for the batch step: rover motion and sensors in JAX, and optionally the classic D."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.timing import seconds_per_call

_STEPS, _SIZE, _SPEED, _MIN_SQ_DISTANCE = 60, 250.0, 10.0, 5.0
_RADIUS, _TEAM_SIZE = 4.0, 3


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


def _classic_scores(pose: Any, pois: Any) -> Any:
    """What each POI is worth now, and without each rover: (POIs, 1 + rovers)."""
    squared = (pois[0][:, None] - pose[0]) ** 2 + (pois[1][:, None] - pose[1]) ** 2
    delta = jnp.where(squared < _RADIUS**2, jnp.sqrt(jnp.maximum(squared, 1)), 1e30)
    nearest = [jnp.full(len(delta), 1e30)] * (_TEAM_SIZE + 1)
    for candidate in delta.T:  # an unrolled insertion sort: XLA's own sort is far slower
        for rank, held in enumerate(nearest):
            nearest[rank], candidate = jnp.minimum(held, candidate), jnp.maximum(held, candidate)
    team, reserve = jnp.stack(nearest[:-1]).sum(axis=0)[:, None], nearest[-1][:, None]
    totals = jnp.concatenate([team, team + jnp.maximum(reserve - delta, 0)], axis=1)
    return pois[2][:, None] * _TEAM_SIZE / totals


def _episode(with_rewards: bool, start: Any, pois: Any, actions: Any) -> Any:
    not_itself = 1 - jnp.eye(start.shape[1])

    def step(state: Any, action: Any) -> Any:
        ((x, y, cos, sin), best), (forward, left) = state, _SPEED * action
        dx, dy = forward * cos - left * sin, forward * sin + left * cos
        length = jnp.sqrt(dx**2 + dy**2) + 1e-20
        pose = (x + dx).clip(0, _SIZE), (y + dy).clip(0, _SIZE), dx / length, dy / length
        seen = jnp.stack(_readings(pose, pois, pois[2]) + _readings(pose, pose, not_itself), axis=1)
        if not with_rewards:
            return (pose, best), seen
        new_best = jnp.maximum(best, _classic_scores(pose, pois))
        gain = (new_best - best).sum(axis=0)
        return (pose, new_best), (seen, gain[0] - gain[1:])

    best = jnp.zeros((pois.shape[1], 1 + start.shape[1])) if with_rewards else ()
    return jax.lax.scan(step, (tuple(start), best), actions)[1]


def jax_step(n_rovers: int, n_pois: int, with_rewards: bool = False) -> float:
    """Seconds per world and step, whole episodes compiled, at the best of four batch sizes."""
    episodes = jax.jit(jax.vmap(partial(_episode, with_rewards)))
    generator, times = np.random.default_rng(0), []

    def run(*inputs: Any) -> None:
        jax.block_until_ready(episodes(*inputs))

    for n_worlds in (4, 16, 64, 256):
        start = generator.random((n_worlds, 4, n_rovers)) * [[_SIZE], [_SIZE], [1], [1]]
        pois = generator.random((n_worlds, 3, n_pois)) * _SIZE
        actions = generator.uniform(-1, 1, (n_worlds, _STEPS, 2, n_rovers))
        inputs = [jnp.asarray(each, jnp.float32) for each in (start, pois, actions)]
        times.append(seconds_per_call(partial(run, *inputs)) / n_worlds / _STEPS)
    return min(times)
