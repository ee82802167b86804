"""The settings as tables: a row per rover type and per POI type, with every default filled in."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, Self

import numpy as np

from rover_envs.core.layouts import Limits
from rover_envs.core.roster import schedule_limits
from rover_envs.core.validation import one_of
from rover_envs.rovers.scoring.rules import HETEROGENEOUS, TeamRule
from rover_envs.rovers.setting_checks import LARGEST, MAX_CYCLES
from rover_envs.rovers.settings import RoverSettings
from rover_envs.rovers.shorthands import beta_of, rule_of, sides_of, types_of

_ALWAYS = 0, MAX_CYCLES
_PER_POI = "observation_radius", "team_size", "alpha", "beta"


@dataclass(frozen=True)
class RoverType:
    """One type of rover: its `name`, its `count`, and its settings with the defaults filled in."""

    name: str
    count: int
    max_speed: float
    sensor_range: float | None
    senses: tuple[str, ...]
    rover_region: tuple[float, ...] | None


@dataclass(frozen=True)
class PoiType:
    """One type of POI: its `name`, its `count`, and its settings with the defaults filled in.

    `observation_radius`, `team_size`, `alpha` and `beta` have an entry for each POI of the type.
    """

    name: str
    count: int
    poi_value_range: tuple[float, float]
    poi_region: tuple[float, ...]
    poi_speed: float
    poi_weight: float
    observed_by: tuple[str, ...]
    team_rule: TeamRule
    scoring: str
    open_steps: tuple[int, int]
    after: tuple[str, ...]
    when_observed: str
    team: tuple[int, ...] | None
    """How many of each rover type make a team; None where any rovers do."""
    observation_radius: tuple[float, ...]
    team_size: tuple[int, ...]
    alpha: tuple[float, ...]
    beta: tuple[float, ...]

    @property
    def is_always_open(self) -> bool:
        """Whether no `open_steps` limit it."""
        return self.open_steps == _ALWAYS


@dataclass(frozen=True)
class Tables:
    """A config's types, in the order of the agents and of the POIs.

    Attributes:
        config: The settings.
        rovers: The rover types.
        pois: The POI types.
    """

    config: RoverSettings
    rovers: tuple[RoverType, ...]
    pois: tuple[PoiType, ...]

    @classmethod
    def of(cls, config: RoverSettings) -> Self:
        """The tables of `config`. An unknown type name raises, with the place where it stands."""
        rovers, pois = types_of(config, "rovers"), types_of(config, "pois")
        if shared := rovers.keys() & pois.keys():
            raise ValueError(f"{shared.pop()!r} names both a rover type and a POI type")
        rover_rows = [_Row(config, "rovers", *each) for each in rovers.items()]
        poi_rows = [_Row(config, "pois", *each) for each in pois.items()]
        firsts = np.cumsum([0, *(row["count"] for row in poi_rows)])
        return cls(
            config,
            tuple(_rover_type(row, (*pois, *rovers)) for row in rover_rows),
            tuple(
                _poi_type(row, first, tuple(rovers), tuple(pois))
                for row, first in zip(poi_rows, firsts, strict=False)
            ),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Tables, (self.config, self.rovers, self.pois)  # arrays could come back read-only

    @cached_property
    def rover_types(self) -> np.ndarray:
        """The number of each rover's type."""
        return np.arange(len(self.rovers)).repeat([kind.count for kind in self.rovers])

    @cached_property
    def poi_types(self) -> np.ndarray:
        """The number of each POI's type."""
        return np.arange(len(self.pois)).repeat([kind.count for kind in self.pois])

    @property
    def size(self) -> tuple[float, float]:
        """The world's width and height."""
        return sides_of(self.config)

    @property
    def highest_value(self) -> float:
        """The top of every type's `poi_value_range`."""
        return max(kind.poi_value_range[1] for kind in self.pois)

    def per_poi(self, name: str) -> np.ndarray:
        """One setting of every POI.

        Args:
            name: A field of `PoiType`.

        Returns:
            A row per POI: its type's value, or its own where the type has one for each.
        """
        column = [getattr(kind, name) for kind in self.pois]
        return np.concatenate(column) if name in _PER_POI else np.array(column)[self.poi_types]

    def per_rover(self, name: str) -> np.ndarray:
        """One setting of every rover.

        Args:
            name: A field of `RoverType`.

        Returns:
            A row per rover, with its type's value.
        """
        return np.array([getattr(kind, name) for kind in self.rovers])[self.rover_types]

    @cached_property
    def observers(self) -> np.ndarray:
        """(POI types, rover types): whose visits count."""
        return _among([kind.name for kind in self.rovers], (poi.observed_by for poi in self.pois))

    @cached_property
    def prerequisites(self) -> np.ndarray:
        """(POI types, POI types): each row marks the types that it comes `after`."""
        return _among([kind.name for kind in self.pois], (poi.after for poi in self.pois))

    def unlocking_order(self) -> list[int]:
        """The numbers of the POI types, each after its prerequisites. A cycle raises."""
        names = [kind.name for kind in self.pois]
        try:
            order = TopologicalSorter({poi.name: poi.after for poi in self.pois}).static_order()
            return list(map(names.index, order))
        except CycleError as error:
            cycle = " → ".join(error.args[1])
            raise ValueError(f"'after' makes a cycle, so none would unlock: {cycle}") from None

    def with_rules_held(self) -> Self:
        """The same, with each user's rule held at the values that it reads at this moment."""
        rules = {rule: rule.held() for rule in {kind.team_rule for kind in self.pois}}
        pois = tuple(replace(kind, team_rule=rules[kind.team_rule]) for kind in self.pois)
        return replace(self, pois=pois)


def layout_limits(config: RoverSettings) -> Limits:
    """With walls, positions are checked against each side once the layout is used."""
    rovers, pois = config.n_rovers, config.n_pois
    # Positions that were read back from a world may have been rounded up.
    side = max(sides_of(config))
    span = (0, max(side, float(np.float32(side)))) if config.walls else (-LARGEST, LARGEST)
    return {
        "rover_positions": ((rovers, 2), *span),
        "rover_headings": ((rovers,), -LARGEST, LARGEST),
        "failure_steps": ((rovers,), 1, math.inf),
        **schedule_limits(rovers),
        "poi_positions": ((pois, 2), *span),
        "poi_values": ((pois,), 0, LARGEST),
        "poi_velocities": ((pois, 2), -LARGEST, LARGEST),
    }


def _among(names: list[str], lists: Iterable[tuple[str, ...]]) -> np.ndarray:
    return np.array([[name in listed for name in names] for listed in lists])


@dataclass(frozen=True)
class _Row:
    """A type's settings, on top of the env's."""

    config: RoverSettings
    kind: str
    name: str
    own: Mapping[str, Any]

    def __getitem__(self, setting: str) -> Any:
        return self.own[setting] if setting in self.own else getattr(self.config, setting)

    def place(self, setting: str) -> str:
        return f"{self.kind}[{self.name!r}][{setting!r}]" if setting in self.own else setting

    def names(self, setting: str, known: tuple[str, ...]) -> tuple[str, ...]:
        listed = known if self[setting] is None else self[setting]
        return tuple(one_of(f"type in {self.place(setting)}:", name, known) for name in listed)

    def region(self, setting: str) -> tuple[float, ...] | None:
        region = self[setting]
        width, height = sides_of(self.config)
        if (
            region
            and self.config.walls
            and (min(region) < 0 or region[2] > width or region[3] > height)
        ):
            raise ValueError(
                f"{self.place(setting)} {region} leaves a world of {width:g} × {height:g}"
            )
        return region

    def per_poi(self, setting: str, first: int) -> tuple[Any, ...]:
        value = self[setting]
        count = self["count"]
        if not isinstance(value, tuple):
            return (value,) * count
        first, total = (0, count) if setting in self.own else (first, self.config.n_pois)
        if len(value) != total:
            raise ValueError(f"{self.place(setting)} has {len(value)} entries for {total} POIs")
        return value[first : first + count]


def _rover_type(row: _Row, names: tuple[str, ...]) -> RoverType:
    return RoverType(
        row.name,
        row["count"],
        max_speed=row["max_speed"],
        sensor_range=row["sensor_range"],
        senses=row.names("senses", names),
        rover_region=row.region("rover_region"),
    )


def _poi_type(row: _Row, first: int, rovers: tuple[str, ...], pois: tuple[str, ...]) -> PoiType:
    config = row.config
    observers = row.names("observed_by", rovers)
    rule = rule_of(config, row["team_rule"])
    team = _team(row, rule, rovers, observers)
    sizes = row.per_poi("team_size", first) if team is None else (sum(team),) * row["count"]
    beta_by_size = {size: beta_of(config, rule, size) for size in set(sizes)}
    betas = [beta_by_size[size] for size in sizes]
    alpha = row["alpha"]
    return PoiType(
        row.name,
        row["count"],
        poi_value_range=row["poi_value_range"],
        poi_region=row.region("poi_region") or (0.0, 0.0, *sides_of(config)),
        poi_speed=row["poi_speed"],
        poi_weight=row["poi_weight"],
        observed_by=observers,
        team_rule=rule,
        scoring=row["scoring"],
        open_steps=row["open_steps"] or _ALWAYS,
        after=row.names("after", pois),
        when_observed=row["when_observed"],
        team=team if len(rovers) > 1 else None,
        observation_radius=row.per_poi("observation_radius", first),
        team_size=sizes,
        alpha=tuple(alpha or (math.e / beta if beta else 1.0) for beta in betas),
        beta=tuple(beta or 1.0 for beta in betas),
    )


def _team(
    row: _Row, rule: TeamRule, rovers: tuple[str, ...], observers: tuple[str, ...]
) -> tuple[int, ...] | None:
    if not observers:
        raise ValueError(f"{row.place('observed_by')} is empty, so no visit would count")
    size = row["team_size"]
    if size is None or rule == HETEROGENEOUS:
        return tuple(int(name in observers) for name in rovers)
    if not isinstance(size, Mapping):
        return None
    for name in row.names("team_size", rovers):
        if size[name] and name not in observers:
            raise ValueError(
                f"{row.place('team_size')} needs {name!r}, which is not in observed_by"
            )
    return tuple(size.get(name, 0) for name in rovers)
