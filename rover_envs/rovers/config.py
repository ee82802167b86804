"""The rover settings as a whole: checked together, and seen as types, an interface and a task."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rover_envs.core import layouts, roster
from rover_envs.core.config import Settings
from rover_envs.core.validation import one_of
from rover_envs.rovers import consistency, overrides
from rover_envs.rovers import setting_checks as check
from rover_envs.rovers.patterns import POI_PATTERNS
from rover_envs.rovers.settings import RoverSettings
from rover_envs.rovers.tables import Tables, layout_limits


@dataclass(frozen=True, kw_only=True)
class RoverConfig(RoverSettings):
    """The settings of a rover env. An id is a dict of them.

    A type in `rovers` or `pois` overrides, under their own names, those marked "by rover type" or
    "by POI type". Lists become tuples.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        for kind, total in overrides.TOTALS.items():
            if types := getattr(self, kind):
                count = sum(settings["count"] for settings in types.values())
                object.__setattr__(self, total, check.count(f"the number of {kind}", count))
        self._clean("layout", self._lasting_layout)
        roster.check_turnover(self, self.n_rovers)
        consistency.check(self.tables())

    def _lasting_layout(self, name: str, layout: Any) -> Any:
        if isinstance(layout, str):
            return one_of(name, layout, POI_PATTERNS)
        return None if layout is None else layouts.as_setting(layout, layout_limits(self))

    @classmethod
    def _from_layers(cls, *layers: Mapping[str, object]) -> Self:
        config = cls(**overrides.merged(layers))
        overrides.require_effect(config, layers[-1])
        return config

    @property
    def interface(self) -> Settings:
        """The settings of the interface. Passed to any id, they give it this one.

        They are plain data, but for any `features`. If single rover types override any of them,
        `rovers` holds those, without counts.
        """
        shared = super().interface
        by_type = {
            name: {key: own[key] for key in own if key in shared}
            for name, own in (self.rovers or {}).items()
            if own.keys() & shared.keys()
        }
        data = shared | {"features": None} | ({"rovers": by_type} if by_type else {})
        as_stored = json.loads(json.dumps(data))
        return as_stored | {"features": self.features}

    @property
    def task_settings(self) -> Settings:
        """All that decides the task, as data to compare with another config's."""
        settings = super().task_settings
        del settings["blue_fraction"]  # the counts say it
        settings["rovers"] = [
            (kind.name, kind.count, kind.max_speed, kind.rover_region)
            for kind in self.tables().rovers
        ]
        return settings

    def tables(self) -> Tables:
        """The settings as a row per rover type and per POI type, with every default filled in."""
        return Tables.of(self)

    @property
    def rover_counts(self) -> dict[str, int]:
        """How many rovers there are of each type, in the order of the agents."""
        return {kind.name: kind.count for kind in self.tables().rovers}

    @property
    def rover_types(self) -> np.ndarray:
        """The number of each rover's type."""
        return self.tables().rover_types

    agent_types = rover_types

    @property
    def n_targets(self) -> int:
        """How many POIs there are."""
        return self.n_pois
