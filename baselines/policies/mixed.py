"""One policy made of several, each for some of the agents."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from baselines.policies.team import Team
from baselines.storage import Json
from rover_envs import Act, Batch, Policy
from rover_envs.toolkit import (
    act_of,
    agent_numbers,
    conflicts,
    for_another_play,
    is_policy,
    numeric_array,
    with_any_interface,
)

Members: TypeAlias = str | tuple[str, ...]
"""The name of an agent or of a type of agent, or several such names."""


class MixedTeam:
    """A policy in which other policies each drive some agents.

    Each of them is shown all that it would be shown alone, and only its own agents' actions count.

    Args:
        policies: By the name of an agent or a type, or by a tuple of such names.
        others: The policy of the agents that are not named.

    Attributes:
        interface: The settings that its policies need. They must agree.
    """

    def __init__(self, policies: Mapping[Members, Policy], others: Policy | None = None) -> None:
        if not isinstance(policies, Mapping):
            raise TypeError(f"policies must be a dict by agent or type, not {policies!r}")
        self._policies = dict(policies)
        self._others = others
        self.interface = shared_interface(
            [*policies.values(), *([] if others is None else [others])]
        )

    def policy_for(self, batch: Batch, *, strict: bool = True) -> Act:
        """Start each of its policies on a batch.

        Args:
            batch: Made with the `interface`.
            strict: As for a `Team`.

        Returns:
            A function from the batch's observations to its actions.
        """
        named, rest = shared_out(batch.agents, self._policies)
        parts = list(zip(named, self._policies.values(), strict=True))
        if rest and self._others is None:
            raise ValueError(f"no policy drives {batch.agents[rest[0]]}: name it, or give `others`")
        if rest and self._others is not None:
            parts.append((rest, self._others))
        acts = [(agents, act_for_some(policy, batch, agents, strict)) for agents, policy in parts]

        def act(observations: np.ndarray) -> np.ndarray:
            actions = new_actions(batch)
            for agents, act_of_part in acts:
                actions[:, agents] = act_of_part(observations)
            return actions

        return act


def shared_interface(policies: Iterable[Policy], given: Collection[str] = ()) -> dict[str, Json]:
    """All the settings that these policies need, or an error if two differ in one not `given`."""
    interface: dict[str, Json] = {}
    for policy in policies:
        if not is_policy(policy):
            raise TypeError(f"expected a policy, not {policy!r}")
        own = getattr(policy, "interface", {})
        for name in conflicts(own, interface):
            if name not in given:
                raise ValueError(
                    "policies in one env share its settings, but one needs "
                    f"{name}={own.get(name)!r} and another {name}={interface.get(name)!r}"
                )
        extras = sorted({*interface.get("extras", ()), *own.get("extras", ())})
        interface = {**own, **interface}
        if extras:  # each gets what it asks for, and ignores the rest
            interface["extras"] = extras
    return interface


def shared_out(
    agents: Sequence[str], groups: Iterable[Members]
) -> tuple[list[list[int]], list[int]]:
    """The numbers of the agents in each group, and of those in none. No agent may be in two."""
    named = [agent_numbers(group, agents) for group in groups]
    counts = np.bincount([number for numbers in named for number in numbers], minlength=len(agents))
    if counts.max() > 1:
        raise ValueError(f"{agents[int(counts.argmax())]} is given more than one policy")
    return named, np.flatnonzero(counts == 0).tolist()


def new_actions(batch: Batch) -> np.ndarray:
    """An array for a batch's actions. It holds floats, so that the batch sees a wrong fraction."""
    return np.zeros((batch.n_worlds, len(batch.agents), *(batch.action_space.shape or ())))


def act_for_some(policy: Policy, batch: Batch, agents: list[int], strict: bool) -> Act:
    """A function from all of a batch's observations to the actions of these `agents`."""
    if isinstance(policy, Team):  # it may have no network for the others
        own = policy.policy_for(batch, strict=strict, agents=agents)
        return lambda observations: own(observations[:, agents])
    policy = for_another_play(policy)
    whole = act_of(policy if strict else with_any_interface(policy, batch), batch)
    shape = new_actions(batch).shape
    return lambda seen: numeric_array("a policy's actions", whole(seen.copy()), shape)[:, agents]
