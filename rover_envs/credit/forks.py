"""The counterfactual advantage of each action, found by playing on from forked worlds."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from rover_envs.core.batch import Batch
from rover_envs.core.extras import choice_counts
from rover_envs.core.memory import allocate
from rover_envs.core.policies import Policy, act_of, for_another_play, play_out
from rover_envs.core.validation import numeric_array, whole_number


class Advantages(NamedTuple):
    """Each array is (worlds, agents, actions). An action of two parts has an axis for each."""

    values: np.ndarray
    """G at the end after that action, less G after the policy's own, as a mean over the plays."""
    errors: np.ndarray
    """The standard error of that mean; NaN for a single play."""


def advantages(batch: Batch, policy: Policy, *, n_plays: int = 8, seed: int = 0) -> Advantages:
    """What the team gains if one agent takes another action now: what COMA's critic estimates.

    The others take the policy's actions in this step, and all follow the policy from then on.

    Args:
        batch: With discrete actions, at any step. It is left as it was.
        policy: Any policy. Each fork starts with the memory that it has now. One that reads
            `batch` reads the fork.
        n_plays: How often each action is tried. The first play has the world's own luck, and each
            later one new luck. Within a play, all actions have the same.
        seed: Decides the new luck.

    Returns:
        The advantages. Those of a world that has ended are 0.
    """
    space = batch.action_space
    counts = choice_counts(space).tolist()
    if not counts:
        raise ValueError('advantages are for discrete actions: make rovers with actions="discrete"')
    n_plays = whole_number("n_plays", n_plays, 1)
    shape = n_plays, batch.n_worlds, len(batch.agents), *counts
    gains = allocate(f"the advantages of {n_plays:,} plays", lambda zeros: zeros(shape, np.float64))
    saved = batch.snapshot()

    def final_system(luck: int | None, agent: int | None, action: list[int]) -> np.ndarray:
        fork = deepcopy(batch)  # which also copies what the user's functions keep
        observations, _ = fork.restore(saved, seed=luck)
        act = act_of(for_another_play(policy, {batch: fork}), fork)
        per_agent = *observations.shape[:2], *(space.shape or ())
        actions = numeric_array("a policy's actions", act(observations), per_agent).copy()
        if agent is not None:
            actions[:, agent] = action
        observations = fork.step(actions).observations
        if fork.n_running:
            play_out(fork, act, observations)
        return fork.objectives()[0]

    new_luck = np.random.SeedSequence(whole_number("seed", seed, 0)).generate_state(n_plays - 1)
    for gain, luck in zip(gains, [None, *new_luck.tolist()], strict=True):
        if batch.n_running:
            own = final_system(luck, None, [])
            for agent, *action in np.ndindex(gain.shape[1:]):
                gain[:, agent, *action] = final_system(luck, agent, action) - own
    spread = gains.std(axis=0, ddof=1) if n_plays > 1 else np.full(shape[1:], np.nan)
    return Advantages(gains.mean(axis=0), spread / np.sqrt(n_plays))
