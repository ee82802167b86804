"""Shows mkdocstrings the names that `rover_envs` loads lazily, which its source does not reveal."""

import griffe

import rover_envs


class LazyNames(griffe.Extension):
    """Points each public name at the code that runs, and not at the type checker's stub."""

    def on_module_members(self, *, mod: griffe.Module, **_: object) -> None:
        if mod.path == rover_envs.__name__:
            mod.members.clear()
            for name, home in rover_envs._HOMES.items():
                mod.set_member(name, griffe.Alias(name, f"{home}.{name}"))
            mod.exports = [*rover_envs._HOMES]
