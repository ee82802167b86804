"""A run's episodes as stages, each with settings of its own."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from baselines.neuroevolution.episodes import changed_settings, complete_settings, episodic_batch
from baselines.storage import Json
from rover_envs import RoverBatch
from rover_envs.toolkit import whole_number

MAX_EPISODES = 10**8

Curriculum: TypeAlias = Sequence[tuple[int, Mapping[str, object]]]


class Stage(NamedTuple):
    """Episodes in a row on one batch, which has a world per run."""

    batch: RoverBatch
    settings: dict[str, Json]
    seeds: list[int]
    episodes: int

    def starts(self) -> Iterator[np.ndarray]:
        """Reset the batch for one episode after another, and yield the first observations."""
        for number in range(self.episodes):
            yield self.batch.reset(seed=None if number else self.seeds)[0]


def stages_of(
    env_id: str,
    seeds: list[int],
    episodes: int,
    curriculum: Curriculum,
    settings: Mapping[str, object],
) -> list[Stage]:
    """Check all stages before any is played.

    Args:
        env_id: A rover id.
        seeds: One per run. Later stages draw their worlds from other seeds, derived from these.
        episodes: The episodes of all stages together.
        curriculum: Pairs of a number of episodes and changes to `settings`.
        settings: The env's.

    Returns:
        The curriculum's stages, then one on the plain settings for any episodes that are left.
    """
    plan, episodes = [], whole_number("episodes", episodes, 1, MAX_EPISODES)
    for place, pair in enumerate(curriculum):
        if not (isinstance(pair, Sequence) and len(pair) == 2 and isinstance(pair[1], Mapping)):
            raise TypeError(f"curriculum[{place}] must be (episodes, settings), not {pair!r}")
        plan.append((whole_number(f"the episodes of curriculum[{place}]", pair[0], 1), pair[1]))
    left = episodes - sum(count for count, _ in plan)
    if left < 0:
        raise ValueError(
            f"the curriculum takes {episodes - left} episodes, but episodes is {episodes}"
        )
    stages, plain = [], complete_settings(env_id, settings)
    for place, (count, changes) in enumerate(plan + [(left, {})] * (left > 0)):
        complete = changed_settings(plain, changes)
        own_seeds = [_later_seed(seed, place) for seed in seeds] if place else seeds
        stages.append(
            Stage(episodic_batch(env_id, len(seeds), complete), complete, own_seeds, count)
        )
    return stages


def _later_seed(seed: int, stage: int) -> int:
    return int(np.random.SeedSequence(seed, spawn_key=(1, stage)).generate_state(1, np.uint64)[0])
