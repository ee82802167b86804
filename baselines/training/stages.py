"""A run's episodes as stages, each with settings of its own."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias, cast

import numpy as np

from baselines.storage import Json
from baselines.training.partners import PartneredBatch, Pools
from baselines.training.worlds import episodic_batch, settings_of_worlds
from rover_envs import Batch, make_batch
from rover_envs.toolkit import Config, is_open, whole_number

MAX_EPISODES = 10**8

Curriculum: TypeAlias = Sequence[tuple[int, Mapping[str, object]]]


class Stage(NamedTuple):
    """Episodes in a row under the same settings.

    Attributes:
        env_id: The env's id.
        settings: All of its settings.
        seeds: One per run, for the first reset of the stage.
        episodes: How many each run plays.
        batch: A world per run. It may pay the sum of an episode's rewards at its end. It shows only
            the agents that learn.
        pools: Any partners, which drive the other agents.
    """

    env_id: str
    settings: dict[str, Json]
    seeds: list[int]
    episodes: int
    batch: Batch
    pools: Pools | None

    @property
    def types(self) -> np.ndarray:
        """The number of each learning agent's type, counted from 0."""
        types = self.batch.config.agent_types[getattr(self.batch, "learning", slice(None))]
        return np.unique(types, return_inverse=True)[1]

    def new_batch(self, n_worlds: int) -> Batch:
        """`n_worlds` that pay as the settings say, reuse their arrays, and tell if any is away."""
        can_stop = any(map(self.settings.get, ("failure_fraction", "dynamics", "layout")))
        tells = can_stop or is_open(self.batch.config)
        settings = _with_active(self.settings) if tells else self.settings
        whole = make_batch(self.env_id, n_worlds, reuse_buffers=True, **settings)
        return _beside(self.pools, whole)

    def of_run(self, run: int) -> Self:
        """The same stage for one of its runs alone."""
        settings = settings_of_worlds(self.settings, run)
        batch = _episodic(self.env_id, 1, self.batch.config, settings, self.pools)
        return self._replace(settings=settings, seeds=[self.seeds[run]], batch=batch)


def stages_of(
    env_id: str,
    config: Config,
    seeds: list[int],
    episodes: int,
    curriculum: Curriculum,
    pools: Pools | None,
) -> list[Stage]:
    """Check all stages before any is played.

    Args:
        env_id: The env's id.
        config: The plain settings.
        seeds: One per run. Later stages draw their worlds from other seeds, derived from these.
        episodes: The episodes of all stages together.
        curriculum: Pairs of a number of episodes and changes to the plain settings.
        pools: Any partners.

    Returns:
        The curriculum's stages, then one on the plain settings for the episodes that are left,
        even if there are none.
    """
    episodes = whole_number("episodes", episodes, 1, MAX_EPISODES)
    plan = []
    for place, pair in enumerate(curriculum):
        if not (isinstance(pair, Sequence) and len(pair) == 2 and isinstance(pair[1], Mapping)):
            raise TypeError(f"curriculum[{place}] must be (episodes, settings), not {pair!r}")
        count = whole_number(f"the episodes of curriculum[{place}]", pair[0], 1)
        plan.append((count, config.changed(pair[1])))
    taken = sum(count for count, _ in plan)
    if taken > episodes:
        raise ValueError(f"the curriculum takes {taken} episodes, but episodes is {episodes}")
    plan.append((episodes - taken, config))

    stages = []
    for place, (count, own) in enumerate(plan):
        settings = dict(vars(own))
        own_seeds = [_later_seed(seed, place) for seed in seeds] if place else seeds
        batch = _episodic(env_id, len(seeds), own, settings, pools)
        stages.append(Stage(env_id, settings, own_seeds, count, batch, pools))
    return stages


def _episodic(
    env_id: str, n_worlds: int, config: Config, settings: dict[str, Json], pools: Pools | None
) -> Batch:
    own = _with_active(settings) if is_open(config) else settings
    return _beside(pools, episodic_batch(env_id, n_worlds, own))


def _with_active(settings: dict[str, Json]) -> dict[str, Json]:
    return settings | {"extras": [*settings["extras"], "active"]}


def _beside(pools: Pools | None, whole: Batch) -> Batch:
    return whole if pools is None else cast(Batch, PartneredBatch(whole, pools))


def _later_seed(seed: int, stage: int) -> int:
    return int(np.random.SeedSequence(seed, spawn_key=(1, stage)).generate_state(1, np.uint64)[0])
