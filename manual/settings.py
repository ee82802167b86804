"""docs/settings.md: every setting, with the default and the docstring that its config declares."""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import fields
from itertools import pairwise
from typing import Any, Literal, get_args, get_origin

from baselines.experiments.tables import markdown_table
from manual.markdown import WRITTEN_BY, literal
from rover_envs import PredatorPreyConfig, make_config
from rover_envs.rovers.settings import RoverSettings

INTRODUCTION = """\
Pass any of these to [`make_env` and its siblings](api.md) as a keyword, or to `register` for an id
of your own. `env.config` holds them all. A misspelt setting raises, and so do most that would have
no effect beside the others.

Each setting has one role, which `config.roles()` gives.

| role | what it decides | where it matters |
| --- | --- | --- |
| task | the worlds, and the team's score | Scores compare only within one task. |
| interface | what an agent senses and sends, and how it acts | A trained team brings its own. |
| reward | what a learner gets, never a seed's first world or its score | Training may change it. |

A setting comes from the first of these that has it: you, the team that you start from, the id, a
learner's or an adapter's preference, and the default below. Only your own raises if it does not
apply. `make_config` shows the result without making an env, and `config.interface` is the whole
interface, as plain data but for any `features`."""
ROVERS = """\
The defaults are those of `rover_required_v0`, and the [gallery](gallery.md) lists what each other
id changes. [The rover tasks](rovers.md) and [scenarios](scenarios.md) give the rules. A setting
marked "by rover type" or "by POI type" can also be given to [one type](scenarios.md#types) in
`rovers` or `pois`. Lengths, values, α and β lie between 10⁻⁶ and 10⁶, and a value may also be 0."""
PREDATOR_PREY = "[Predator/prey](predator_prey.md) and [the hunts](hunts.md) give the rules."
# Each group begins at this setting.
ROVER_GROUPS = {
    "task": "Task and team",
    "n_pois": "POIs",
    "world_size": "World",
    "observation_radius": "Scoring",
    "reward_mode": "Rewards",
    "senses": "Sensors, messages and recording",
}
PREDATOR_PREY_GROUPS = {
    "grid_size": "Grid and animals",
    "perception_range": "Perception and messages",
    "observation": "Observations, rewards and recording",
}


def settings_page() -> str:
    """The text of the page."""
    parts = [
        WRITTEN_BY,
        "# Settings",
        INTRODUCTION,
        "## Rovers",
        ROVERS,
        *_groups("rover_required_v0", ROVER_GROUPS, RoverSettings),
        "## Predator/prey",
        PREDATOR_PREY,
        *_groups("predator_prey_v0", PREDATOR_PREY_GROUPS, PredatorPreyConfig),
    ]
    return "\n\n".join(parts) + "\n"


def _groups(env_id: str, titles: dict[str, str], declared: type) -> Iterator[str]:
    config = make_config(env_id, {})
    meanings = _meanings(declared)
    roles = config.roles()
    types = {field.name: field.type for field in fields(config)}
    groups: dict[str, list[tuple[str, ...]]] = {}
    for name, annotation in types.items():
        if name in titles:
            rows = groups[titles[name]] = []
        choices = ", ".join(f"`{literal(each)}`" for each in _choices(annotation))
        meaning = meanings[name] + (f" Choices: {choices}." if choices else "")
        rows.append((f"`{name}`", roles[name], f"`{literal(getattr(config, name))}`", meaning))
    for title, rows in groups.items():
        yield f"### {title}"
        yield markdown_table(("setting", "role", "default", "meaning"), rows)


def _meanings(config: type) -> dict[str, str]:
    """The docstring under each field, which Python does not keep."""
    declaration: Any = ast.parse(inspect.getsource(config)).body[0]
    return {
        ast.unparse(field.target): " ".join(ast.literal_eval(below.value).split())
        for field, below in pairwise(declaration.body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def _choices(annotation: object) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]
