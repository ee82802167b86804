"""docs/settings.md: every setting, with the default and the docstring that its config declares."""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import fields
from itertools import pairwise
from typing import Any, Literal, get_args, get_origin

import predator_prey_env.config
from baselines.experiments.tables import markdown_table
from manual.markdown import WRITTEN_BY, literal
from rover_envs import make_config
from rover_envs.rovers.scoring.modes import RewardName

INTRODUCTION = """\
Pass any of these to [`make_env` and its siblings](api.md) as a keyword, or to `register` for an id
of your own. `env.config` holds them all. A misspelt setting raises, and so do most that would have
no effect beside the others."""
ROVERS = """\
The defaults are those of `rover_required_v0`, and the [gallery](gallery.md) lists what each other
id changes. [The rover tasks](rovers.md) and [scenarios](scenarios.md) give the rules. A setting
marked "by rover type" or "by POI type" can also be given to [one type](scenarios.md#types) in
`rovers` or `pois`. Lengths, values, α and β lie between 10⁻⁶ and 10⁶, and a value may also be 0."""
PREDATOR_PREY = "[Predator/prey](predator_prey.md) gives the rules."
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
        *_groups("rover_required_v0", ROVER_GROUPS, RewardName),
        "## Predator/prey",
        PREDATOR_PREY,
        *_groups("predator_prey_v0", PREDATOR_PREY_GROUPS, predator_prey_env.config.RewardMode),
    ]
    return "\n\n".join(parts) + "\n"


def _groups(env_id: str, titles: dict[str, str], reward_names: object) -> Iterator[str]:
    config = make_config(env_id, {})
    meanings = _meanings(type(config))
    # The annotation of `reward_mode` is text, which only a type checker can resolve.
    types = {field.name: field.type for field in fields(config)} | {"reward_mode": reward_names}
    groups: dict[str, list[tuple[str, str, str]]] = {}
    for name, annotation in types.items():
        if name in titles:
            rows = groups[titles[name]] = []
        choices = ", ".join(f"`{literal(each)}`" for each in _choices(annotation))
        meaning = meanings[name] + (f" Choices: {choices}." if choices else "")
        rows.append((f"`{name}`", f"`{literal(getattr(config, name))}`", meaning))
    for title, rows in groups.items():
        yield f"### {title}"
        yield markdown_table(("setting", "default", "meaning"), rows)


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
