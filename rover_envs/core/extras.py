"""What a policy may ask for beside its observations: the setting `extras`, in either domain."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

import numpy as np
from gymnasium import spaces

from rover_envs.core.jit import Kernel
from rover_envs.core.memory import ArraySpec
from rover_envs.core.validation import is_list, one_of

Extra: TypeAlias = Literal["active", "action_mask", "heard", "entities"]
ROW_LENGTH = 4  # of an entity: two offsets, its strength and its kind
STRENGTH = 2


def checked_extras(name: str, value: Sequence[str]) -> tuple[str, ...]:
    """In one order, so that two configs which ask for the same are equal."""
    if not (is_list(value) or isinstance(value, set | frozenset)):
        raise TypeError(f'{name} must be a list of names, such as ["active"], not {value!r}')
    asked = {one_of(f"name in {name}:", each, get_args(Extra)) for each in value}
    return tuple(each for each in get_args(Extra) if each in asked)


def choice_counts(space: spaces.Space) -> np.ndarray:
    """How many choices each part of an action has. A continuous action has no such parts."""
    if isinstance(space, spaces.Discrete):
        return np.array([space.n], np.int64)
    return np.array(space.nvec if isinstance(space, spaces.MultiDiscrete) else [], np.int64)


def extra_specs(
    asked: Sequence[str], n_agents: int, n_targets: int, actions: spaces.Space
) -> dict[str, ArraySpec]:
    """The shape and dtype of one agent's part of each array."""
    n_entities = n_agents + n_targets
    specs: dict[str, ArraySpec] = {
        "active": ((), np.bool_),
        "action_mask": ((int(choice_counts(actions).sum()),), np.bool_),
        "heard": ((n_agents,), np.bool_),
        "entities": ((n_entities, ROW_LENGTH), np.float32),
    }
    chosen = {name: specs[name] for name in asked}
    if "entities" in asked:
        chosen["entity_mask"] = (n_entities,), np.bool_
    return chosen


def space_of(spec: ArraySpec) -> spaces.Box:
    shape, dtype = spec
    if dtype is np.bool_:
        return spaces.Box(0, 1, shape, np.bool_)  # type: ignore[arg-type]
    return spaces.Box(-np.inf, np.inf, shape, np.float32)


def _write_action_mask(active: np.ndarray, counts: np.ndarray, mask: np.ndarray) -> None:
    """An agent that is away keeps only the first choice in each part of its action."""
    for place in range(np.uint64(mask.size)):
        mask.flat[place] = True
    for agent in range(active.size):
        if not active.flat[np.uint64(agent)]:
            at = agent * mask.shape[2]
            for part in range(len(counts)):
                for choice in range(1, counts[part]):
                    mask.flat[np.uint64(at + choice)] = False
                at += counts[part]


WRITE_ACTION_MASK = Kernel(_write_action_mask)
