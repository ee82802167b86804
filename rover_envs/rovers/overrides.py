"""How `rovers` and `pois` combine when dicts of settings go on top of one another."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from rover_envs.core.config import INTERFACE, InapplicableError, Settings
from rover_envs.core.validation import checks_of, one_of, plain_data, whole_number
from rover_envs.rovers.setting_checks import MAX_COUNT
from rover_envs.rovers.settings import RoverSettings
from rover_envs.rovers.shorthands import types_of

TOTALS = {"rovers": "n_rovers", "pois": "n_pois"}
_INTERFACE = {name for name, role in RoverSettings.roles().items() if role == INTERFACE}
_INTERFACE.remove("features")  # an interface that was stored has none


def merged(layers: Sequence[Mapping[str, Any]]) -> Settings:
    """One dict, in which later layers prevail and all types have counts. The last is a caller's."""
    settings = {name: value for layer in layers for name, value in layer.items()}
    for kind in [kind for kind in TOTALS if kind in settings]:
        types, amendments = _types_and_amendments(kind, layers)
        if amendments:
            types = types or _implied_types(kind, settings)
            types = {name: {**own, **amendments.get(name, {})} for name, own in types.items()}
        if _amends(layers[-1].get(kind)):
            for name in layers[-1][kind]:
                one_of(f"type in {kind} (a new one needs a 'count'):", name, types)
        settings[kind] = types
    return settings


def require_effect(config: RoverSettings, given: Mapping[str, Any]) -> None:
    """Raise if the types in `config` take all effect from one of the caller's settings."""
    for kind, total in TOTALS.items():
        count = getattr(config, total)
        if given.get(total, count) != count:
            raise ValueError(f"{total} is {given[total]}, but the counts in {kind} make {count}")
        types = types_of(config, kind).values()
        for name in () if kind in given else given:  # a caller who writes both knows of both
            if all(name in own for own in types):
                raise InapplicableError(name, f"each type in {kind} has its own: set it there")


def _types_and_amendments(kind: str, layers: Sequence[Mapping[str, Any]]) -> tuple[Any, Settings]:
    """The last types that have counts, and what the layers without counts add to them."""
    total = TOTALS[kind]
    types: Any = None
    amendments: Settings = {}
    for layer in layers:
        amendments = {name: _without(own, layer) for name, own in amendments.items()}
        if kind in layer and not _amends(layer[kind]):
            types = layer[kind]
            if amendments:  # these read the types before the config has checked them
                types = checks_of(RoverSettings)[kind](kind, plain_data(types))
            for name in amendments.keys() & (types or {}):
                amendments[name] = _without(amendments[name], types[name])
            continue
        for name, own in layer.get(kind, {}).items():
            amendments[name] = {**amendments.get(name, {}), **own}
        if types and layer.keys() >= _INTERFACE:  # a whole interface replaces that of each type too
            types = {name: _without(own, _INTERFACE) for name, own in types.items()}
        if types and total in layer:
            types = _scaled(types, total, layer[total])
    return types, amendments


def _implied_types(kind: str, settings: Settings) -> Mapping[str, Any]:
    """The types that there are without `rovers` or `pois`. This uses up `blue_fraction`."""
    types = types_of(RoverSettings(**_without(settings, TOTALS)), kind)
    if "blue" in types:
        settings["blue_fraction"] = None
    return types


def _amends(types: object) -> bool:
    """Whether these are settings by type without any count."""
    entries = list(types.values()) if isinstance(types, Mapping) else []
    return bool(entries) and all(isinstance(own, Mapping) and "count" not in own for own in entries)


def _without(settings: Mapping[str, object], names: Collection[str]) -> Settings:
    return {name: value for name, value in settings.items() if name not in names}


def _scaled(types: Settings, setting: str, value: object) -> Settings:
    """The types with their counts in the same proportions, as nearly as can be, and none empty."""
    total = whole_number(setting, value, len(types), MAX_COUNT)
    wanted = np.array([settings["count"] for settings in types.values()], float)
    counts = np.ones(len(types), int)
    for _ in range(total - len(types)):
        counts[(wanted / (counts + 0.5)).argmax()] += 1
    return {name: {**types[name], "count": n} for name, n in zip(types, counts, strict=True)}
