"""What a policy is, and the one loop in which any policy plays a batch."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, TypeGuard, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from rover_envs.core.batch import Batch, Info, Step
from rover_envs.core.clones import clone
from rover_envs.core.config import Settings
from rover_envs.core.user_code import name_of
from rover_envs.core.validation import one_of

Act: TypeAlias = Callable[[np.ndarray], ArrayLike]
"""A function from observations (worlds, agents, features) to actions (worlds, agents, ...)."""


class BatchPolicy(Protocol):
    """A policy that is told when episodes start. It may have an `interface`: settings it needs."""

    def policy_for(self, batch: Batch) -> Act:
        """A function for the episodes that `batch` is about to play. It may keep memory."""


@runtime_checkable
class TrainedTeam(Protocol):
    """A policy that knows its env and keeps no observations, as `baselines.Team` does."""

    @property
    def interface(self) -> Settings:
        """The settings of its sensors, messages and actions."""

    def policy_for(self, batch: Batch, *, strict: bool = True) -> Act:
        """A function that drives `batch`. If `strict`, a batch of another interface is refused."""

    def env_arguments(self, **changes: object) -> tuple[str, Settings]:
        """The id and the settings of its env, with any `changes` to them."""


Policy: TypeAlias = Act | BatchPolicy
"""A function from a batch's observations to its actions, or an object with `policy_for(batch)`."""


def is_policy(value: object) -> TypeGuard[Policy]:
    """Whether `value` has either form of a policy."""
    return hasattr(value, "policy_for") or callable(value)


def act_of(policy: Policy, batch: Batch) -> Act:
    """The function that drives the episodes which `batch` is about to play."""
    if not is_policy(policy):
        raise TypeError(f"a policy is a function or has policy_for(batch), unlike {policy!r}")
    return policy.policy_for(batch) if hasattr(policy, "policy_for") else policy


def with_any_interface(policy: Policy, batch: Batch) -> Policy:
    """For a batch that has the policy's interface but for what the user chose to change."""
    start: Any = getattr(policy, "policy_for", None)
    if start is not None and "strict" in inspect.signature(start).parameters:
        return start(batch, strict=False)
    return policy


def for_another_play(policy: Policy, forks: Mapping[Batch, Batch] | None = None) -> Policy:
    """Let a policy play more than once, each time from the memory that it has now.

    Args:
        policy: Any policy.
        forks: For a batch that it may read, the batch that the copy reads instead.

    Returns:
        A copy of a plain function or object. One with `policy_for` starts afresh by itself.
    """
    if hasattr(policy, "policy_for"):
        return policy
    try:
        return clone(policy, forks)
    except Exception as error:  # whatever the user's objects raise
        raise TypeError(
            f"the policy {name_of(policy)} has to play twice, but cannot be copied ({error}): "
            "pass an object whose policy_for(batch) returns it with its memory cleared"
        ) from error


def agree(setting: str, one: Any, other: Any) -> bool:
    """Features count by their names and order, since a copy of a function does not equal it."""
    return list(one or ()) == list(other or ()) if setting == "features" else one == other


def conflicts(one: Mapping[str, Any], other: Mapping[str, Any]) -> list[str]:
    """The settings in which two interfaces cannot both be met. Their `extras` always can."""
    names = [name for name in one if name in other and name not in ("extras", "rovers")]
    by_type = one.get("rovers") or other.get("rovers") or {}
    overrides_the_other = any(own.keys() & names for own in by_type.values())
    if overrides_the_other or ("rovers" in one and "rovers" in other):
        names.append("rovers")
    return [name for name in names if not agree(name, one.get(name), other.get(name))]


def agent_numbers(names: str | Sequence[str], agents: Sequence[str]) -> list[int]:
    """The places among `agents` of those that `names` mean. A name is an agent's or a type's."""
    types = [agent.rpartition("_")[0] for agent in agents]
    given = names if isinstance(names, list | tuple | np.ndarray) and len(names) else [names]
    meant = {one_of("agent or type", name, [*dict.fromkeys(types), *agents]) for name in given}
    return [number for number, agent in enumerate(agents) if meant & {agent, types[number]}]


def rollout(
    batch: Batch, policy: Policy, observations: np.ndarray
) -> Iterator[tuple[ArrayLike, Step]]:
    """Let a policy play until every world has ended.

    Args:
        batch: It plays on from where it stands.
        policy: Any policy.
        observations: What the batch gave last, as from its `reset`.

    Yields:
        The actions of each step, and what the step returned.
    """
    act = act_of(policy, batch)
    while batch._n_running:  # the property would cost 2% of a small step
        actions = act(observations)
        step = batch.step(actions)
        observations = step.observations
        yield actions, step


def play_out(batch: Batch, policy: Policy, observations: np.ndarray) -> tuple[np.ndarray, Info]:
    """A whole `rollout`, for its outcome alone.

    Args:
        batch: At least one of its worlds must be running.
        policy: Any policy.
        observations: What the batch gave last.

    Returns:
        The sum of each agent's rewards, as (worlds, agents), and the last info. The entries of a
        vector reward are added up.
    """
    returns = np.zeros(observations.shape[:2])
    pays_each_step = getattr(batch.config, "reward_timing", "step") == "step"
    running = batch.n_running
    if not running:
        raise RuntimeError("no world is running: call reset() first")
    for _, step in rollout(batch, policy, observations):
        if pays_each_step or batch._n_running < running:
            returns += step.rewards.sum(axis=2) if step.rewards.ndim == 3 else step.rewards
            running = batch.n_running
    return returns, step.info
