"""All that happened in an episode, for a learner that needs more than its scores."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rover_envs import Batch, Info, Policy, rollout
from rover_envs.toolkit import allocate

if TYPE_CHECKING:
    import predator_prey_env
    import rover_envs


class Experience(NamedTuple):
    """One episode of each run. Its steps are those of the longest, and its arrays yours to keep.

    Attributes:
        observations: (runs, steps, agents, features): what each agent saw before it acted.
        actions: (runs, steps, agents, ...).
        rewards: (runs, steps, agents), as the env paid them. Vector rewards have one more axis.
        running: (runs, steps): whether the step was part of that run's episode.
        objectives: The batch's `objectives()` at the end. `system` is G, and for rovers
            `system_by_type`, `local_by_type` and `difference_by_type` split each by POI type.
    """

    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    running: np.ndarray
    objectives: "rover_envs.Objectives | predator_prey_env.Objectives"


def experience_of(
    batch: Batch, policy: Policy, observations: np.ndarray
) -> tuple[Experience, Info]:
    """Play a batch that has just given `observations` at its reset. The info is the last."""
    steps = batch.n_worlds, batch.max_cycles
    per_agent = *steps, len(batch.agents)
    action = batch.action_space
    per_reward = () if batch.reward_space is None else batch.reward_space.shape
    seen, taken, paid, running = allocate(
        f"the experience of {batch.n_worlds:,} runs over {batch.max_cycles:,} steps",
        lambda zeros: (
            zeros(per_agent + batch.observation_space.shape, np.float32),
            zeros(per_agent + (action.shape or ()), np.dtype(action.dtype)),
            zeros(per_agent + per_reward, np.float64),
            zeros(steps, np.bool_),
        ),
    )
    seen[:, 0] = observations
    running[:, 0] = True
    for number, (actions, step) in enumerate(rollout(batch, policy, observations)):
        taken[:, number] = actions
        paid[:, number] = step.rewards
        if batch.n_running:
            seen[:, number + 1] = step.observations
            running[:, number + 1] = ~(step.terminated[:, 0] | step.truncated[:, 0])
    played = [array[:, : number + 1] for array in (seen, taken, paid, running)]
    return Experience._make([*played, batch.objectives()]), step.info
