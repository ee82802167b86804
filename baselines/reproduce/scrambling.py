"""Tests of whether a policy uses a channel: play the same worlds with it intact and falsified."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from baselines.neuroevolution.episodes import Policy
from rover_envs import Batch


def channel_scores(
    batch: Batch, seeds: Sequence[int], new_policy: Callable[[], Policy], channel: Sequence[int]
) -> dict[str, float]:
    """The team's mean share in the worlds of `seeds`, "intact", "scrambled" and "garbled".

    In "scrambled", each agent reads the channel of its namesake in another world. In "garbled", it
    sends what that namesake chose to send: who hears whom stays true, and only what they say is
    false. Either way the values are of the usual kind, but tell nothing about this world.

    Args:
        batch: With a world per seed.
        seeds: At least two.
        new_policy: Makes the policy, so that each condition starts from the same random state.
        channel: The entries of an observation that come from the channel.

    Returns:
        The share by condition. Where nothing can be falsified, it is that of "intact".
    """
    move_length = 2 if np.issubdtype(batch.action_space.dtype, np.floating) else 1
    sent = range(move_length, int(np.prod(batch.action_space.shape or ())))
    falsified: Mapping[str, tuple[Sequence[int], Sequence[int]]] = {
        "scrambled": (channel, ()),
        "garbled": ((), sent),
    }
    intact = _play(batch, seeds, new_policy(), (), ())
    return {"intact": intact} | {
        name: _play(batch, seeds, new_policy(), *parts) if any(map(len, parts)) else intact
        for name, parts in falsified.items()
    }


def from_other_worlds(array: np.ndarray, entries: Sequence[int], worlds: np.ndarray) -> np.ndarray:
    """A copy of `array` in which each of `worlds` has the `entries` of the one before it.

    Args:
        array: (worlds, agents, entries).
        entries: Places on the last axis.
        worlds: The numbers of those that trade. A single one keeps its own.

    Returns:
        The copy, or `array` itself if there are no entries.
    """
    if not len(entries):
        return array
    within, traded = (np.arange(array.shape[1]), np.asarray(entries)), array.copy()
    traded[np.ix_(worlds, *within)] = array[np.ix_(np.roll(worlds, 1), *within)]
    return traded


def _play(
    batch: Batch, seeds: Sequence[int], policy: Policy, read: Sequence[int], sent: Sequence[int]
) -> float:
    observations, info = batch.reset(seed=list(seeds))
    running = np.arange(batch.n_worlds)  # a world that has ended would give a frozen channel
    while batch.n_running:
        actions = policy(from_other_worlds(observations, read, running))
        step = batch.step(from_other_worlds(actions, sent, running))
        observations, info = step.observations, step.info
        running = np.flatnonzero(~(step.terminated | step.truncated)[:, 0])
    return float(info["team_score_share"].mean())
