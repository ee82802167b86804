"""Refuses settings that are each valid, but have no meaning together."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from rover_envs.core.config import InapplicableError
from rover_envs.core.layouts import Layout
from rover_envs.core.user_code import imported
from rover_envs.rovers.scoring import rules
from rover_envs.rovers.scoring.modes import EDITING_MODES, Difference
from rover_envs.rovers.tables import PoiType, Tables

_MOVE_TOLERANCE = 1e-3
_LOG10_LARGEST_WORTH = 36
# For each key of a layout, the settings by which it would otherwise be drawn.
_DRAWN_BY = {
    "rover_positions": ("start_fraction", "rover_region"),
    "failure_steps": ("failure_step", "failure_fraction"),
    "poi_positions": ("poi_layout", "poi_region"),
    "poi_velocities": ("poi_speed",),
}


def check(tables: Tables) -> None:
    config = tables.config
    for setting, has_no_effect, reason in _inapplicable(tables):
        if has_no_effect and getattr(config, setting) != getattr(type(config), setting):
            raise InapplicableError(setting, reason)
    if config.failure_step and config.failure_step > config.max_cycles:
        raise ValueError(
            f"failure_step {config.failure_step} is beyond an episode of {config.max_cycles} steps"
        )
    if config.end_when_done and all(kind.poi_weight <= 0 for kind in tables.pois):
        raise ValueError("end_when_done needs a POI of positive weight")
    if "action_mask" in config.extras and config.actions != "discrete":
        raise ValueError('the extra "action_mask" needs actions="discrete"')
    if "entities" in config.extras and config.sensor_noise:
        raise ValueError('the extra "entities" is exact, so it would tell what sensor_noise hides')
    for kind in tables.pois:
        _check_rule(tables, kind)
    if config.visits == "closest":
        for refused, what in _not_with_closest_passes(tables):
            if refused:
                raise ValueError(f'visits="closest" does not apply to {what}')
    if isinstance(config.layout, dict):
        check_inside_walls(tables, config.layout)
    tables.unlocking_order()
    _check_precision(tables)


def check_inside_walls(tables: Tables, layout: Layout) -> None:
    """The limits of a layout know only the longer side."""
    if tables.config.walls and tables.size[0] != tables.size[1]:
        for key in layout.keys() & {"rover_positions", "poi_positions"}:
            outside = np.array(layout[key], np.float32) > np.array(tables.size, np.float32)
            if outside.any():
                place = np.argwhere(outside)[0].tolist()[-2:]
                raise ValueError(f"{key}{place} is outside a world of {tables.size}")


def _inapplicable(tables: Tables) -> Iterator[tuple[str, bool, str]]:
    config = tables.config
    yield "poi_layout", isinstance(config.layout, str), "the layout names a pattern"
    for key in config.layout if isinstance(config.layout, dict) else ():
        for name in _DRAWN_BY.get(key, ()):
            yield name, True, f"the layout gives {key}"
    in_regions = all(kind.rover_region for kind in tables.rovers)
    yield "start_fraction", in_regions, "every rover starts in a rover_region"
    used = {kind.team_rule for kind in tables.pois}
    has_colours = config.task == "heterogeneous" and config.rovers is None
    yield "blue_fraction", not has_colours, "there are no blue and green rovers to share out"
    yield "observe_type", len(tables.rovers) == 1, "there is one type of rover"
    yield "failure_step", not config.failure_fraction, "failure_fraction is 0"
    yield "team_size", used == {rules.HETEROGENEOUS}, "a heterogeneous team is one of each type"
    yield "alpha", used <= set(rules.TEAM_RULES), "no team rule here has an α"
    own_pairs = config.task == "heterogeneous" and any(not rule.is_built_in for rule in used)
    for name in ("beta_blue", "beta_green"):
        yield name, not (own_pairs or rules.HETEROGENEOUS in used), "no team rule here has it"
    by_distance = any(rule.uses_distances or rule.local for rule in used)
    yield "objective_distance", not by_distance, "no team rule here uses distances"
    for name in ("comm_range", "loss_probability"):
        silent = not (config.announce_headings or config.signal_size or "heard" in config.extras)
        yield name, silent, 'rovers send nothing without announce_headings, signal_size or "heard"'
    yield "sensor_scale", config.sensor_falloff != "exponential", "the falloff is not exponential"
    has_floor = config.sensor_falloff.startswith("inverse")
    yield "sensor_floor", not has_floor, f"the {config.sensor_falloff!r} falloff has no δ"


def _check_rule(tables: Tables, kind: PoiType) -> None:
    config = tables.config
    rule = kind.team_rule
    own: Any = config.pois[kind.name] if config.pois else {}
    place = f"pois[{kind.name!r}]: " if config.pois else ""
    if rule == rules.HETEROGENEOUS:
        if kind.team != (1, 1):
            raise ValueError(f"{place}the heterogeneous rule needs two rover types, both observing")
        if own.get("team_size") is not None:
            raise ValueError(f"{place}team_size does not apply: the team is one of each type")
    if rule == rules.ENCOURAGED and kind.team:
        raise ValueError(
            f"{place}the encouraged rule counts any rovers: team_size must be a number"
        )
    if rule in rules.TEAM_RULES and own.get("alpha") is not None:
        raise ValueError(f"{place}alpha does not apply: its team rule has no α")
    if rule == rules.PRODUCT:
        floor = rules.least_delta(config.min_sq_distance, config.objective_distance == "plain")
        size = max(kind.team_size)
        scale = kind.poi_value_range[1] * max(abs(kind.poi_weight), 1)
        if abs(math.log10(scale * size) - size * math.log10(floor)) > _LOG10_LARGEST_WORTH:
            raise ValueError(
                f"{place}a product of {size} distances floored at {floor:g} is beyond float32: "
                "bring min_sq_distance nearer to 1"
            )


def _not_with_closest_passes(tables: Tables) -> Iterator[tuple[bool, str]]:
    config = tables.config
    pois = tables.pois
    yield any(not kind.team_rule.is_built_in for kind in pois), "a team rule of your own"
    revised = ", since a closer pass revises the windows of earlier steps"
    yield any(kind.scoring != "best" for kind in pois), 'a scoring other than "best"' + revised
    yield any(kind.after for kind in pois), "locked POIs" + revised
    yield config.dynamics is not None, "dynamics" + revised
    mode = imported("reward_mode", config.reward_mode)
    stepwise = isinstance(mode, Difference) or mode in EDITING_MODES
    yield stepwise, "a counterfactual that is given step by step" + revised
    by_type = any(kind.team and kind.team_rule in rules.TEAM_RULES for kind in pois)
    yield by_type, "a team by type, since the paper's procedure takes any partner"


def _check_precision(tables: Tables) -> None:
    """Positions are float32, so a move is rounded to the spacing of the furthest coordinate."""
    config = tables.config
    speeds = [("max_speed", kind.max_speed) for kind in tables.rovers]
    speeds += [("poi_speed", kind.poi_speed) for kind in tables.pois if kind.poi_speed]
    regions = [*(k.poi_region for k in tables.pois), *(k.rover_region or () for k in tables.rovers)]
    start = max(*tables.size, *(abs(edge) for region in regions for edge in region))
    for name, speed in speeds:
        furthest = start if config.walls else start + math.sqrt(2) * speed * config.max_cycles
        spacing = np.spacing(np.nextafter(np.float32(furthest), np.float32(0)))
        if spacing / 2 > _MOVE_TOLERANCE * speed:
            raise ValueError(
                f"{name} {speed:g} is too small for positions of up to {furthest:g}: float32 could "
                f"not move that far to within 0.1%. It needs {spacing / 2 / _MOVE_TOLERANCE:.3g}, "
                f"or a smaller world_size{'' if config.walls else ' or max_cycles'}."
            )
