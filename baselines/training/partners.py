"""Training beside fixed policies: a batch in which a learner sees only its own agents."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from baselines.policies.mixed import (
    Members,
    act_for_some,
    new_actions,
    shared_out,
)
from baselines.storage import Json
from rover_envs import Act, Batch, Info, Policy, RandomPlay, Step

Partners: TypeAlias = Mapping[Members, Policy | Sequence[Policy]]


class Pools:
    """The policies that may drive each group of agents.

    Attributes:
        by_group: A list of policies for each agent, type or tuple of them.
        policies: All of them.
    """

    def __init__(self, partners: Partners) -> None:
        if not isinstance(partners, Mapping):
            raise TypeError(f"partners must be a dict by agent or type, not {partners!r}")
        self.by_group = {
            group: list(pool) if isinstance(pool, Sequence) else [pool]
            for group, pool in partners.items()
        }
        if not all(self.by_group.values()):
            raise ValueError("each entry of partners needs at least one policy")
        self.policies = [policy for pool in self.by_group.values() for policy in pool]


class PartneredBatch:
    """Passes for a batch of the agents that are not partners. Each reset draws the partners anew.

    Attributes:
        whole: The batch of all agents.
        learning: The numbers in it of the agents that are shown.
    """

    def __init__(self, whole: Batch, pools: Pools) -> None:
        self.whole = whole
        self._pools = pools
        self._groups, self.learning = shared_out(whole.agents, pools.by_group)
        if not self.learning:
            raise ValueError("partners drive every agent, so none is left to learn")
        self.agents = tuple(whole.agents[number] for number in self.learning)
        self._generator = np.random.default_rng(0)
        self._parts: list[tuple[np.ndarray, list[int], Act]] = []  # worlds, agents and their policy

    def __getattr__(self, name: str) -> Json:
        if name == "whole":  # a copy has no attributes at first
            raise AttributeError(name)
        return getattr(self.whole, name)

    def __getstate__(self) -> dict[str, object]:
        """The next reset makes the parts again."""
        return vars(self) | {"_parts": None}

    def reset(self, seed: int | list[int] | None = None) -> tuple[np.ndarray, Info]:
        """As a batch's `reset`."""
        self._observations, info = self.whole.reset(seed)
        if seed is not None:
            own = np.random.SeedSequence(seed, spawn_key=(2,))
            self._generator.bit_generator.state = np.random.PCG64(own).state
        self._parts = []
        for agents, pool in zip(self._groups, self._pools.by_group.values(), strict=True):
            drawn = self._generator.integers(len(pool), size=self.whole.n_worlds)
            for number in np.unique(drawn):
                act = act_for_some(self._anew(pool[number]), self.whole, agents, strict=False)
                self._parts.append((np.flatnonzero(drawn == number), agents, act))
        return self._observations[:, self.learning], self._own(info)

    def _anew(self, policy: Policy) -> Policy:
        """A random partner would otherwise repeat one script, which a learner could rely on."""
        if isinstance(policy, RandomPlay):
            return replace(policy, seed=int(policy.seed) + int(self._generator.integers(2**62)))
        return policy

    def step(self, actions: ArrayLike) -> Step:
        """As a batch's `step`."""
        joint = new_actions(self.whole)
        joint[:, self.learning] = actions
        for worlds, agents, act in self._parts:
            joint[worlds[:, None], agents] = np.asarray(act(self._observations))[worlds]
        *per_agent, info = self.whole.step(joint)
        self._observations = per_agent[0]
        return Step._make([*(each[:, self.learning] for each in per_agent), self._own(info)])

    def extras(self) -> Info:
        """As a batch's `extras`."""
        return self._own(self.whole.extras())

    def objectives(self) -> Json:
        """As a batch's `objectives`."""
        whole: Json = self.whole.objectives()
        own = whole._make(each[:, self.learning] if each.ndim > 1 else each for each in whole)
        for name, by_type in getattr(whole, "__dict__", {}).items():
            setattr(own, name, by_type[:, self.learning] if by_type.ndim > 2 else by_type)
        return own

    def _own(self, info: Info) -> Info:
        return {
            key: each[:, self.learning] if each.ndim > 1 else each for key, each in info.items()
        }
