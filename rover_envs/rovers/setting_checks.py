"""The checks of the rover settings. Each takes a setting's name and value, and gives it clean."""

import re
from collections.abc import Mapping
from typing import Any

from rover_envs.core.config import FrozenDict
from rover_envs.core.validation import (
    Check,
    bounded_array,
    is_list,
    known_keys,
    one_of,
    one_or_more,
    real,
    whole,
    whole_number,
)
from rover_envs.rovers.scoring.rules import NAMED_RULES, TeamRule

MAX_COUNT = 10_000
MAX_CYCLES = 10_000_000  # float32 still counts these exactly
MAX_TYPES = 16
# Within these, no reading or score can overflow float32.
SMALLEST, LARGEST = 1e-6, 1e6

_TYPE_NAME = re.compile(r"[^\W\d][\w-]*")

count = whole(1, MAX_COUNT)
positive = real(SMALLEST, LARGEST)
fraction = real(0, 1)


def world_size(name: str, value: Any) -> float | tuple[float, float]:
    if is_list(value) and len(value) != 2:
        raise ValueError(f"{name} must be one number or (width, height), not {value!r}")
    return one_or_more(positive)(name, value)


def value_range(name: str, value: Any) -> tuple[float, float]:
    low, high = map(float, bounded_array(name, value, (2,), 0, LARGEST))
    if low > high or high < SMALLEST:
        raise ValueError(f"{name} must be (low, high) with low ≤ high and high > 0, not {value!r}")
    return low, high


def region(name: str, value: Any) -> tuple[float, ...]:
    x0, y0, x1, y1 = map(float, bounded_array(name, value, (4,), -LARGEST, LARGEST))
    if x0 >= x1 or y0 >= y1:
        raise ValueError(
            f"{name} is empty: (x0, y0, x1, y1) needs x0 < x1 and y0 < y1, not {value}"
        )
    return x0, y0, x1, y1


def step_range(name: str, value: Any) -> tuple[int, ...]:
    steps = one_or_more(whole(0, MAX_CYCLES))(name, value)
    if not isinstance(steps, tuple) or len(steps) != 2 or steps[0] > steps[1]:
        raise ValueError(f"{name} must be (first, last) with first ≤ last, not {value!r}")
    return steps


def type_names(name: str, value: Any) -> tuple[str, ...]:
    if not is_list(value) or not all(isinstance(each, str) for each in value):
        raise TypeError(f"{name} must be a list of type names, not {value!r}")
    return tuple(map(str, value))


def team_size(name: str, value: Any) -> Any:
    if not isinstance(value, Mapping):
        return one_or_more(count)(name, value)
    team = {kind: whole_number(f"{name}[{kind!r}]", n, 0, MAX_COUNT) for kind, n in value.items()}
    count(f"the sum of {name}", sum(team.values()))
    return FrozenDict(team)


def team_rule(name: str, value: Any) -> str | TeamRule:
    if not isinstance(value, str | TeamRule):
        raise TypeError(f"{name} must be a TeamRule or the name of one, not {value!r}")
    return one_of(name, value, NAMED_RULES) if isinstance(value, str) else value


def types(name: str, value: Any, checks: Mapping[str, Check]) -> FrozenDict:
    """A dict from each type's name to its `count` and the settings that it overrides."""
    if not isinstance(value, Mapping):
        raise TypeError(f"{name} must be a dict from each type's name to its settings: {value!r}")
    whole_number(f"the number of types in {name}", len(value), 1, MAX_TYPES)
    checks = {"count": count, **checks}
    checked = {}
    for kind, settings in value.items():
        place = f"{name}[{kind!r}]"
        if not isinstance(kind, str) or not _TYPE_NAME.fullmatch(kind):
            raise ValueError(f"{place}: a type's name is a letter, then letters, digits, _ or -")
        if "count" not in known_keys(f"{place} setting", settings, checks):
            raise ValueError(f"{place} needs a 'count'")
        checked[kind] = FrozenDict(
            {key: checks[key](f"{place}[{key!r}]", each) for key, each in settings.items()}
        )
    return FrozenDict(checked)
