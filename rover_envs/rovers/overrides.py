"""How `rovers` and `pois` combine when dicts of settings go on top of one another."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from rover_envs.core.config import INTERFACE, Settings
from rover_envs.core.validation import checks_of, one_of, plain_data, whole_number
from rover_envs.rovers.setting_checks import MAX_COUNT

TOTALS = {"rovers": "n_rovers", "pois": "n_pois"}


def merged(config_class: Any, layers: Sequence[Mapping[str, Any]]) -> Settings:
    """One dict, in which later layers prevail and all types have counts. The last is a caller's."""
    settings = {name: value for layer in layers for name, value in layer.items()}
    for kind in [kind for kind in TOTALS if kind in settings]:
        types, amendments = _types_and_amendments(config_class, kind, layers)
        if amendments:
            types = types or _implied_types(config_class, kind, settings)
            types = {name: {**own, **amendments.get(name, {})} for name, own in types.items()}
        if _amends(layers[-1].get(kind)):
            for name in layers[-1][kind]:
                one_of(f"type in {kind} (a new one needs a 'count'):", name, types)
        settings[kind] = types
    return settings


def _types_and_amendments(
    config_class: Any, kind: str, layers: Sequence[Mapping[str, Any]]
) -> tuple[Any, Settings]:
    """The last types that have counts, and what the layers without counts add to them."""
    roles = config_class.roles()
    total = TOTALS[kind]
    types: Any = None
    amendments: Settings = {}
    for layer in layers:
        # An interface that is given for all types replaces what earlier layers gave to one.
        for_all = [name for name in layer if roles[name] == INTERFACE]
        types = types and {name: _without(own, for_all) for name, own in types.items()}
        amendments = {name: _without(own, for_all) for name, own in amendments.items()}
        if kind in layer and not _amends(layer[kind]):
            types = checks_of(config_class)[kind](kind, plain_data(layer[kind]))
            for name in amendments.keys() & (types or {}):
                amendments[name] = _without(amendments[name], types[name])
            continue
        for name, own in layer.get(kind, {}).items():
            amendments[name] = {**amendments.get(name, {}), **own}
        if types and total in layer:
            types = _scaled(types, total, layer[total])
    return types, amendments


def _implied_types(config_class: Any, kind: str, settings: Settings) -> Settings:
    """The types that there are without `rovers` or `pois`. This uses up `blue_fraction`."""
    if kind == "pois":
        return {"poi": {"count": settings.get("n_pois", config_class.n_pois)}}
    names = settings.keys() & {"task", "n_rovers", "blue_fraction"}
    counts = config_class(**{name: settings[name] for name in names}).rover_counts
    settings.pop("blue_fraction", None)
    return {name: {"count": count} for name, count in counts.items()}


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
