"""The random policy, as a reference for the learners."""

from collections.abc import Iterator

import numpy as np
from gymnasium import spaces

from baselines.neuroevolution.curriculum import Curriculum, stages_of
from baselines.neuroevolution.curves import CurveRecorder, Progress, Training
from baselines.neuroevolution.episodes import (
    Policy,
    Seeds,
    checked_seeds,
    play_episode,
    run_generators,
)
from rover_envs import RoverBatch

_STEPS_PER_DRAW = 64


def run_random(
    env_id: str,
    seeds: Seeds,
    episodes: int = 3000,
    *,
    curriculum: Curriculum = (),
    progress: Progress | None = None,
    **settings: object,
) -> Training:
    """Act uniformly at random, on the worlds that `train` sees.

    Args:
        env_id: A rover id.
        seeds: One per run.
        episodes: The episodes of each run.
        curriculum: As for `train`.
        progress: As for `train`.
        **settings: The env's.

    Returns:
        The curves, and no teams.
    """
    seeds = checked_seeds(seeds)
    stages = stages_of(env_id, seeds, episodes, curriculum, settings)
    curves, generators = CurveRecorder(stages, progress), run_generators(seeds)
    for stage in stages:
        for observations in stage.starts():
            policy = _random_policy(stage.batch, generators)
            curves.record(stage.batch, play_episode(stage.batch, observations, policy)[1])
    return Training(curves.shares, curves.observed, [])


def _random_policy(batch: RoverBatch, generators: list[np.random.Generator]) -> Policy:
    """For one episode."""
    space, n_rovers = batch.action_space, len(batch.agents)
    if batch.config.end_when_done:
        # How much is drawn then depends on the other runs, so each episode has its own generator.
        generators = [each.spawn(1)[0] for each in generators]

    def draw(generator: np.random.Generator, n_steps: int) -> np.ndarray:
        if isinstance(space, spaces.Discrete):
            return generator.integers(int(space.n), size=(n_steps, n_rovers))
        if isinstance(space, spaces.MultiDiscrete):
            return generator.integers(space.nvec, size=(n_steps, n_rovers, len(space.nvec)))
        return 2 * generator.random((n_steps, n_rovers, spaces.flatdim(space)), np.float32) - 1

    def steps() -> Iterator[np.ndarray]:
        for done in range(0, batch.max_cycles, _STEPS_PER_DRAW):
            n_steps = min(_STEPS_PER_DRAW, batch.max_cycles - done)
            yield from np.stack([draw(each, n_steps) for each in generators], axis=1)

    actions = steps()
    return lambda _: next(actions)
