"""The performance phase."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice

import numpy as np

from baselines.openmas.episodes import Episodes, Policy, Settings, agent_config
from baselines.openmas.inputs import observation_for
from baselines.openmas.network import Network, NetworkWalk
from baselines.openmas.roles import PAPER_THRESHOLD
from baselines.openmas.walks import ANY_MOVE, DRIFT, MemoryWalk, RandomWalk
from predator_prey_env import PredatorPreyConfig
from rover_envs.toolkit import one_of, whole_number

WALKS: dict[str, Callable[[], Policy]] = {
    "random": partial(RandomWalk, ANY_MOVE),
    "memory": MemoryWalk,
    "drift": partial(RandomWalk, DRIFT),
}
"""The policies that need no training, by name."""
_BELIEFS_AT_ONCE = 16_000  # so many stay in the processor's cache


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
    config, new_policy = _prepared(policy, settings)
    if not isinstance(seeds, Iterable):
        raise TypeError(f"seeds must hold one seed per episode, such as range(100), not {seeds!r}")
    seeds = [whole_number("seed", seed, 0) for seed in seeds]
    if not seeds:
        raise ValueError("seeds is empty: give one per episode")
    at_once = max(_BELIEFS_AT_ONCE // (config.n_predators * config.n_animals), 1)
    parts = [
        Episodes(config, seeds[first : first + at_once], threshold).run(new_policy())
        for first in range(0, len(seeds), at_once)
    ]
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
    config, new_policy = _prepared(policy, settings)
    episodes = Episodes(config, [whole_number("seed", seed, 0)], threshold)
    renderer = episodes.batch.renderer()
    steps = islice(episodes.play(new_policy()), whole_number("max_frames", max_frames, 1, 2000))
    return [renderer.draw() for _ in steps]


def _prepared(
    policy: str | Network, settings: Settings | None
) -> tuple[PredatorPreyConfig, Callable[[], Policy]]:
    if isinstance(policy, Network):
        config = agent_config(settings, observation_for(policy.inputs))
        return config, partial(NetworkWalk, policy, config)
    return agent_config(settings, "features"), WALKS[one_of("policy", policy, WALKS)]
