"""Tests of whether a policy uses a channel: play the same worlds with it intact and falsified."""

from collections.abc import Mapping, Sequence

import numpy as np

from rover_envs import Batch, BatchPolicy, rollout


def channel_scores(
    batch: Batch, seeds: Sequence[int], policy: BatchPolicy, channel: Sequence[int]
) -> dict[str, float]:
    """The team's mean share in the worlds of `seeds`, "intact", "scrambled" and "garbled".

    In "scrambled", each agent reads the channel of its namesake in another world. In "garbled", it
    sends what that namesake chose to send: who hears whom stays true, and only what they say is
    false. Either way the values are of the usual kind, but tell nothing about this world.

    Args:
        batch: With a world per seed.
        seeds: At least two.
        policy: It starts afresh in each condition.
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
    intact = _play(batch, seeds, policy, (), ())
    return {"intact": intact} | {
        name: _play(batch, seeds, policy, *parts) if any(map(len, parts)) else intact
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
    batch: Batch,
    seeds: Sequence[int],
    policy: BatchPolicy,
    read: Sequence[int],
    sent: Sequence[int],
) -> float:
    observations, _ = batch.reset(seed=list(seeds))
    act = policy.policy_for(batch)
    running = np.arange(batch.n_worlds)  # a world that has ended would give a frozen channel

    def misled(observations: np.ndarray) -> np.ndarray:
        actions = act(from_other_worlds(observations, read, running))
        return from_other_worlds(np.asarray(actions), sent, running)

    for _, step in rollout(batch, misled, observations):
        running = np.flatnonzero(~(step.terminated | step.truncated)[:, 0])
    return float(step.info["team_score_share"].mean())
