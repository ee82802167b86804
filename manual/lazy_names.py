"""Shows mkdocstrings the names that are loaded lazily, which the source does not reveal."""

import griffe

import baselines
import rover_envs

_HOMES = {package.__name__: package._HOMES for package in (baselines, rover_envs)}


class LazyNames(griffe.Extension):
    """Points each public name at the code that runs, and not at the type checker's stub."""

    def on_module_members(self, *, mod: griffe.Module, **_: object) -> None:
        if mod.path in _HOMES:
            mod.members.clear()
            for name, home in _HOMES[mod.path].items():
                mod.set_member(name, griffe.Alias(name, f"{home}.{name}"))
            mod.exports = [*_HOMES[mod.path]]
