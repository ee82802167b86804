"""What agents are worth to a team, found by playing the same worlds without them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rover_envs.api.learning import EVALUATION_SEED, RandomPlay, batch_for
from rover_envs.core.policies import (
    Policy,
    TrainedTeam,
    agent_numbers,
    for_another_play,
    play_out,
    with_any_interface,
)
from rover_envs.core.validation import whole_number

Group = str | Sequence[str]


class Ablation(NamedTuple):
    """Each field has an entry per group."""

    values: np.ndarray
    """The team's score less its score without the group, as a mean share of the available value."""
    errors: np.ndarray
    """The standard error of that mean, over the worlds."""
    groups: list[tuple[str, ...]]
    """The names of the agents that were left out."""


def ablation(
    task: str | TrainedTeam,
    policy: Policy | None = None,
    groups: Sequence[Group] | None = None,
    *,
    n_worlds: int = 256,
    seed: int = EVALUATION_SEED,
    **settings: object,
) -> Ablation:
    """Play each world with the whole team, and again without each group. The others may react.

    Args:
        task: Any id; or a trained `Team`, which brings its id, its settings and its policy.
        policy: Any policy. Each play starts with the memory that it has now. With an id, None acts
            uniformly at random.
        groups: Each is the name of an agent or a type, or a list of such names. By default each
            agent is left out alone.
        n_worlds: How many worlds, at least 2.
        seed: The seed of the first world. Those of the others count up from it.
        **settings: The env's.

    Returns:
        What each group adds to the team's score.
    """
    if isinstance(task, TrainedTeam):
        changes = {**getattr(policy, "interface", {}), **settings, "reward_mode": "system"}
        policy = task if policy is None else policy
        task, settings = task.env_arguments(**changes)
    seed = whole_number("seed", seed, 0)
    seeds = range(seed, seed + whole_number("n_worlds", n_worlds, 2))
    player = RandomPlay(seed) if policy is None else policy
    batch = batch_for(task, player, len(seeds), settings)
    if isinstance(groups, str) or not (groups is None or len(groups)):
        raise ValueError(f"groups must be a list of at least one group, not {groups!r}")
    named = batch.agents if groups is None else groups
    left_out = [agent_numbers(each, batch.agents) for each in named]

    def team_scores(absent: list[int]) -> np.ndarray:
        leave_steps = np.full(len(batch.agents), np.inf)
        leave_steps[absent] = 0
        observations, _ = batch.reset(seeds, {"layout": {"leave_steps": leave_steps}})
        fresh = with_any_interface(for_another_play(player), batch)
        return play_out(batch, fresh, observations)[1]["team_score"].copy()

    whole = team_scores([])
    available = batch.objectives()[3]  # after the system, local and difference objectives
    losses = np.array([whole - team_scores(absent) for absent in left_out])
    shares = np.divide(losses, available, out=np.zeros_like(losses), where=available != 0)
    errors = shares.std(axis=1, ddof=1) / np.sqrt(len(seeds))
    names = [tuple(batch.agents[number] for number in absent) for absent in left_out]
    return Ablation(shares.mean(axis=1), errors, names)
