"""Random actions on the worlds of a training run, as a reference for its curves."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np
from gymnasium import spaces

from baselines.training.curves import Training
from baselines.training.learner import Learner
from baselines.training.runs import Progress
from baselines.training.stages import Curriculum, Stage
from baselines.training.train import train
from baselines.training.worlds import Seeds
from rover_envs import Batch, Info, play_out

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
    """Act uniformly at random, on the worlds that evolution sees.

    Args:
        env_id: Any of `list_envs()`.
        seeds: One per run.
        episodes: The episodes of each run.
        curriculum: As for `train`.
        progress: As for `train`.
        **settings: The env's.

    Returns:
        The curves, and no teams.
    """
    return train(
        env_id,
        seeds,
        episodes,
        learner=NoLearning,
        curriculum=curriculum,
        progress=progress,
        **settings,  # type: ignore[arg-type]
    )


class NoLearning(Learner):
    """Each run draws its actions from its own generator, and keeps no network."""

    shared = any_team_size = True
    hidden_size = 1
    env_defaults: ClassVar[Mapping[str, object]] = {}

    def prepare(self, stages: Sequence[Stage]) -> None:
        pass

    def train_round(self, stage: Stage, done: int) -> Info:
        generators = self.generators
        if stage.settings.get("end_when_done", True):
            # How much is drawn depends on the other runs, so each episode has its own generator.
            generators = [each.spawn(1)[0] for each in generators]
        actions = _random_actions(stage.batch, generators)
        observations, _ = stage.batch.reset(None if done else stage.seeds)
        return play_out(stage.batch, lambda _: next(actions), observations)[1]

    def best(self) -> np.ndarray:
        return np.empty((0, len(self.types), self.network.n_weights))


def _random_actions(
    batch: Batch, generators: Sequence[np.random.Generator]
) -> Iterator[np.ndarray]:
    space = batch.action_space
    for done in range(0, batch.max_cycles, _STEPS_PER_DRAW):
        n_steps = min(_STEPS_PER_DRAW, batch.max_cycles - done)
        shape = n_steps, len(batch.agents), *(space.shape or ())
        draws: list[np.ndarray]
        if isinstance(space, spaces.Box):
            draws = [2 * each.random(shape, np.float32) - 1 for each in generators]
        else:
            counts = (
                space.nvec if isinstance(space, spaces.MultiDiscrete) else spaces.flatdim(space)
            )
            draws = [each.integers(counts, size=shape) for each in generators]
        yield from np.stack(draws, axis=1)
