"""A pure step of `JaxEnv` under `scan` and `vmap`, in plain steps of its own task."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax

from benchmarks.cases import PREDATOR_PREY, SCALES
from benchmarks.figures import Figure, for_goal
from benchmarks.goals import Goal
from benchmarks.stepping import N_WORLDS, batch_step, random_actions
from benchmarks.timing import in_turns, one_core, seconds_per_call
from rover_envs import make_batch
from rover_envs.api.jax import JaxEnv


def pure_step(env_id: str, actions: Any) -> Callable[[], float]:
    """Measures the seconds per world and step, for actions as (steps, worlds, agents, ...).

    The loop carries all that a step returns, so that JAX can leave nothing out.
    """
    env = JaxEnv(env_id)
    keys = jax.random.split(jax.random.key(0), actions.shape[:2])
    by_agent = {agent: actions[:, :, number] for number, agent in enumerate(env.agents)}
    inputs = jax.device_put((keys, by_agent))

    def step(results: Any, given: Any) -> tuple[Any, None]:
        return jax.vmap(env.step)(given[0], results[1], given[1]), None

    first = jax.tree.map(lambda each: each[0], inputs)
    start, _ = step(jax.vmap(env.reset)(keys[0]), first)
    scan = jax.jit(partial(jax.lax.scan, step))
    return lambda: seconds_per_call(lambda: jax.block_until_ready(scan(start, inputs))) / keys.size


def figures() -> Iterator[Figure]:
    with one_core():
        for env_id in *SCALES.values(), PREDATOR_PREY:
            batch = make_batch(env_id, N_WORLDS)
            _, ratio = in_turns(
                pure_step(env_id, random_actions(batch)), partial(batch_step, batch)
            )
            yield for_goal(Goal.PURE_JAX, env_id, ratio, "×")
