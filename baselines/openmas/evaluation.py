"""The performance phase."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated

import numpy as np

from baselines.openmas.hunt import MOVES_ONLY, Hunt, Settings, agent_config, distant_seeds
from baselines.openmas.network import Network
from baselines.openmas.roles import PAPER_THRESHOLD
from baselines.openmas.walks import WALKS
from predator_prey_env import PredatorPreyBatch, PredatorPreyConfig
from rover_envs import Act, Batch
from rover_envs.toolkit import CheckedFields, one_of, real, whole, whole_number

_BELIEFS_AT_ONCE = 16_000  # so many stay in the processor's cache


@dataclass(frozen=True)
class Predators(CheckedFields):
    """The OpenMAS agents as a policy, for `rover_envs.evaluate` and all else that takes one."""

    walk: str | Network = "random"
    """Moves the predators that have no role: "random", "memory", "drift" or a network."""
    threshold: Annotated[float, real(0, 1e6)] = PAPER_THRESHOLD
    """The utility that a team needs, for its members to take roles."""
    seed: Annotated[int, whole(0)] = 0
    """Decides the predators' own draws, which are the same in each play."""

    def __post_init__(self) -> None:
        if not isinstance(self.walk, Network):
            one_of("policy", self.walk, WALKS)
        super().__post_init__()

    @property
    def interface(self) -> dict[str, object]:
        """The settings that the predators need."""
        return self.walk.interface if isinstance(self.walk, Network) else dict(MOVES_ONLY)

    def policy_for(self, batch: Batch) -> Act:
        """Drive the episodes that are about to start.

        Args:
            batch: Of predator/prey, with the predators' `interface`.

        Returns:
            A function to call once per step. It reads each predator's beliefs from the batch.
        """
        return self._hunt(batch, distant_seeds(self.seed, batch.n_worlds))

    def _hunt(self, batch: Batch, seeds: Sequence[int]) -> Hunt:
        new_walk = self.walk._walk_for if isinstance(self.walk, Network) else WALKS[self.walk]
        return Hunt(batch, new_walk, seeds, self.threshold)


def evaluate(
    policy: str | Network,
    settings: Settings | None = None,
    seeds: Iterable[int] = range(1000),
    threshold: float = PAPER_THRESHOLD,
) -> dict[str, np.ndarray]:
    """The metrics of one episode per seed. An episode does not depend on the other seeds.

    Args:
        policy: Moves the predators that have no role: "random", "memory", "drift" or a network.
        settings: Those of `predator_prey_v0`.
        seeds: One per episode.
        threshold: The utility that a team needs, for its members to take roles.

    Returns:
        The env's metrics, `role_share` and `idle_share`, each with an entry per seed.
    """
    predators = Predators(policy, threshold)
    config = _config_for(predators, settings)
    if not isinstance(seeds, Iterable):
        raise TypeError(f"seeds must hold one seed per episode, such as range(100), not {seeds!r}")
    seeds = [whole_number("seed", seed, 0) for seed in seeds]
    if not seeds:
        raise ValueError("seeds is empty: give one per episode")
    at_once = max(_BELIEFS_AT_ONCE // (config.n_predators * config.n_animals), 1)
    parts = []
    for first in range(0, len(seeds), at_once):
        own = seeds[first : first + at_once]
        batch = PredatorPreyBatch(config, len(own), reuse_buffers=True)
        parts.append(predators._hunt(batch, own).run())
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def record(
    policy: str | Network,
    settings: Settings | None = None,
    seed: int = 0,
    threshold: float = PAPER_THRESHOLD,
    max_frames: int = 200,
) -> list[np.ndarray]:
    """Pictures of the start of the episode that `evaluate` plays for this seed.

    Args:
        policy: As for `evaluate`.
        settings: Those of `predator_prey_v0`.
        seed: The episode's seed.
        threshold: As for `evaluate`.
        max_frames: The most pictures to draw, up to 2000.

    Returns:
        The start and each step, as (height, width, 3) bytes.
    """
    predators = Predators(policy, threshold)
    batch = PredatorPreyBatch(_config_for(predators, settings), reuse_buffers=True)
    hunt = predators._hunt(batch, [whole_number("seed", seed, 0)])
    renderer = batch.renderer()
    steps = islice(hunt.play(), whole_number("max_frames", max_frames, 1, 2000))
    return [renderer.draw() for _ in steps]


def _config_for(predators: Predators, settings: Settings | None) -> PredatorPreyConfig:
    return agent_config(settings, str(predators.interface.get("observation", "features")))
