"""What the settings that are special cases of others stand for."""

import math
from typing import Any

import numpy as np

from rover_envs.core.validation import whole_number
from rover_envs.rovers.scoring.rules import NAMED_RULES, TeamRule, name_of_rule
from rover_envs.rovers.setting_checks import MAX_COUNT
from rover_envs.rovers.settings import RoverSettings, Types


def sides_of(config: RoverSettings) -> tuple[float, float]:
    size: Any = config.world_size
    return size if isinstance(size, tuple) else (size, size)


def types_of(config: RoverSettings, kind: str) -> Types:
    """The types of "rovers" or "pois": those that are given, or else those that counts imply."""
    if given := getattr(config, kind):
        return given
    if kind == "pois":
        return {"poi": {"count": config.n_pois}}
    if config.task != "heterogeneous":
        return {"rover": {"count": config.n_rovers}}
    total = whole_number("n_rovers", config.n_rovers, 2, MAX_COUNT)
    fraction = 0.5 if config.blue_fraction is None else config.blue_fraction
    share = round(fraction * total, 9)  # so that 0.58 × 25 is 14.5
    n_blue = min(max(math.floor(share + 0.5), 1), total - 1)
    return {"blue": {"count": n_blue}, "green": {"count": total - n_blue}}


def rule_of(config: RoverSettings, own: str | TeamRule | None) -> TeamRule:
    """A POI type's own rule, or the env's, or the task's."""
    rule = own or config.team_rule or config.task
    return NAMED_RULES[rule] if isinstance(rule, str) else rule


def beta_of(config: RoverSettings, rule: TeamRule, team_size: int) -> float | None:
    """A rule's β, if it has one. A rule of the user's own has that of the task."""
    pairs = (config.beta_blue or 1.0) * (config.beta_green or 1.0)
    betas = {"encouraged": float(team_size), "heterogeneous": pairs}
    return betas.get(name_of_rule(rule) or config.task)


def start_box(config: RoverSettings, region: tuple[float, ...] | None) -> np.ndarray:
    """The scale, centre and span of a rover type's starts, each as (x, y)."""
    if region is None:
        return np.array([sides_of(config), (0.5, 0.5), (config.start_fraction,) * 2])
    corner, opposite = np.reshape(region, (2, 2))
    return np.array([(1, 1), (corner + opposite) / 2, opposite - corner])


def lasting_layouts(config: RoverSettings) -> tuple[object, object]:
    """The pattern of POIs, and the layout that goes on top of it. Either may be empty."""
    return {} if config.poi_layout == "random" else config.poi_layout, config.layout or {}
