"""Times whole episodes through each interface, with the actions made beforehand."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from baselines.neuroevolution.controllers import Controllers
from benchmarks.timing import print_row, seconds_per_call
from rover_envs.api.learning import uniform_actions
from rover_envs.api.registry import make_config


def sized(env_id: str, n_rovers: int, n_pois: int) -> dict[str, Any]:
    """Settings for this size, at the id's own density of POIs and of rovers at the start."""
    default = make_config(env_id, {})
    size = default.world_size * (n_pois / default.n_pois) ** 0.5
    return {"n_rovers": n_rovers, "n_pois": n_pois, "world_size": size}


def random_actions(batch: Any, n_steps: int | None = None) -> np.ndarray:
    """As (steps, worlds, agents, ...)."""
    return np.array(list(islice(uniform_actions(batch, 0), n_steps or min(batch.max_cycles, 60))))


def seconds_per_step(
    reset: Callable[[], Any], step: Callable[[Any], Any], actions: Any, budget: float = 0.5
) -> float:
    def episode() -> None:
        for action in actions:
            step(action)

    return seconds_per_call(episode, reset, budget) / len(actions)


def batch_step(batch: Any, actions: np.ndarray | None = None, budget: float = 0.5) -> float:
    """Seconds per world and step. Given `actions` are replayed from seed 0.

    Otherwise every repeat has a new start, or the processor would learn the branches.
    """
    batch.reset(seed=0)
    reset = partial(batch.reset, seed=None if actions is None else 0)
    played = random_actions(batch) if actions is None else actions
    return seconds_per_step(reset, batch.step, played, budget) / batch.n_worlds


def env_step(env: Any, actions: Sequence[Any] | np.ndarray, budget: float = 0.5) -> float:
    """Seconds per step of a `ParallelEnv`. `actions` is (steps, agents, ...)."""
    env.reset(seed=0)
    dicts = [dict(zip(env.possible_agents, row, strict=True)) for row in actions]
    return seconds_per_step(env.reset, env.step, dicts, budget)


def against(batch: Any, plain: Any, actions: np.ndarray | None = None) -> tuple[float, float]:
    """A batch's time per world and step, and its ratio to `plain`'s. Turns alternate, for drift."""
    turns = [[batch_step(each, actions, 0.1) for each in (batch, plain)] for _ in range(5)]
    seconds, baseline = np.transpose(turns)
    return float(np.median(seconds)), float(np.median(seconds / baseline))


def print_against(
    work: str, batch: Any, plain: Any, at_most: float | None, actions: np.ndarray | None = None
) -> None:
    print_row(work, *against(batch, plain, actions), "plain steps", at_most=at_most)


def actions_of(team: Any, batch: Any) -> np.ndarray:
    """What a trained team does from seed 0."""
    controllers = Controllers(team.network, batch.n_worlds, len(team.agents))
    controllers.load(np.stack([team.weights] * batch.n_worlds))
    observations, actions = batch.reset(seed=0)[0], []
    while batch.n_running:
        actions.append(controllers.act(observations).copy())
        observations = batch.step(actions[-1]).observations
    return np.array(actions)
