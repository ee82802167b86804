"""docs/gallery.md: a picture of each id, with its spaces and settings."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, get_args

from gymnasium import spaces
from PIL import Image

from baselines.experiments.tables import markdown_table
from baselines.planner import Planner
from manual.markdown import WRITTEN_BY, literal
from rover_envs import RoverId, make_config, make_env

SEED, STEP = 4, 12
TELLING_STEPS = {"rover_ordered_v0": 5, "rover_timed_v0": 19}  # while POIs are locked, or closed
PAPER, CLASSIC, PREDATOR_PREY = "rover_required_v0", "rover_classic_v0", "predator_prey_v0"
INTRODUCTION = f"""\
Every id that `make_env` takes. The spaces are those of one agent, with the id's own
[settings](settings.md), and `env.observation_names` names each entry of an observation.
The rover pictures show the [planner](learners.md#the-planner) partway through the episode of seed
{SEED}, all with [the same symbols](rovers.md#pictures). Each rover id has scores in
[the benchmark](benchmark.md), and a [pretrained team](learners.md#pretrained-teams) to watch."""
# For each group: the id whose settings the others change, and what each id is.
GROUPS = {
    "The rover paper's tasks": (
        PAPER,
        {
            PAPER: "A POI pays nothing until two rovers visit it together, and then more the "
            "closer they come. Its settings are the [defaults](settings.md#rovers).",
            "rover_encouraged_v0": "A POI pays its value for two rovers, and less for fewer or "
            "more.",
            "rover_heterogeneous_v0": "A POI pays its value for one blue and one green rover, and "
            "less for more.",
        },
    ),
    "The classic task": (
        PAPER,
        {
            CLASSIC: "The required task at the small scale of later papers. Three rovers must be "
            "at a POI in the same step."
        },
    ),
    "Scenarios on the classic task": (
        CLASSIC,
        {
            "rover_depleting_v0": "A POI pays its whole value once, and vanishes. The last one "
            "ends the episode.",
            "rover_hidden_v0": "Only UAVs can sense the POIs, and only rovers can observe them. A "
            "UAV's difference reward is therefore 0: credit it with an "
            "[indirect reward](credit.md#rewards-by-name).",
            "rover_ordered_v0": "A beacon unlocks the relays, and a relay unlocks the rocks. "
            "Observed beacons and relays are flagged, so rovers can sense what is unlocked.",
            "rover_timed_v0": "The urgent POIs close early.",
            "rover_moving_v0": "The POIs drift.",
            "rover_typed_v0": "Each type of POI needs its own mix of scouts, diggers and haulers.",
        },
    ),
    "Predator/prey": (
        PREDATOR_PREY,
        {
            PREDATOR_PREY: "Predators on a torus must surround each prey, and share what they see "
            "over a lossy radio. Here they move at random. "
            "[The rules and the picture's symbols](predator_prey.md).",
            "predator_prey_v1": "The same world over fewer steps, with a penalty that does not "
            "teach predators to stand still. Start with this one.",
        },
    ),
    "The standard hunts": (
        PREDATOR_PREY,
        {
            "stag_hunt_v0": "Two predators must catch a prey in the same step, and a lone attempt "
            "is punished. [Its rules, and those of the next two](hunts.md).",
            "find_prey_v0": "Predators that see little must all find a prey that stands still.",
            "wolfpack_v0": "Packs chase prey that flee and return, while teammates come and go.",
        },
    ),
}


def gallery_page() -> str:
    """The text of the page."""
    parts = [WRITTEN_BY, "# Gallery", INTRODUCTION]
    for title, (base, summaries) in GROUPS.items():
        parts.append(f"## {title}")
        for env_id, summary in summaries.items():
            parts += _entry(env_id, summary, base)
    return "\n\n".join(parts) + "\n"


def draw_gallery(folder: Path) -> None:
    """Write each id's picture there."""
    for _, summaries in GROUPS.values():
        for env_id in summaries:
            _picture(env_id).save(folder / f"{env_id}.png", optimize=True)


def _entry(env_id: str, summary: str, base: str) -> Iterator[str]:
    env = make_env(env_id)
    first = env.possible_agents[0]
    teams = groupby(agent.rpartition("_")[0] for agent in env.possible_agents)
    cells = {
        "agents": ", ".join(f"{len(list(members))} × `{kind}`" for kind, members in teams),
        "action": _space(env.action_space(first)),
        "observation": _space(env.observation_space(first)),
        "`state()`": f"{env.state_space.shape[0]} numbers",
        "steps": f"up to {env.max_cycles}",
    }
    yield f"### `{env_id}`"
    yield summary
    yield f"![An episode of {env_id}](images/gallery/{env_id}.png)"
    header, *rows = cells.items()
    yield markdown_table(header, rows)
    if env_id != base:
        inherited = vars(make_config(base, {}))
        changes = {name: each for name, each in vars(env.config).items() if each != inherited[name]}
        listed = ", ".join(f"`{name}={literal(value)}`" for name, value in changes.items())
        yield f"It differs from `{base}` in {listed}."


def _space(space: spaces.Space) -> str:
    if isinstance(space, spaces.Box):  # its own repr differs between versions of Gymnasium
        return f"`Box({space.low.min():g}, {space.high.max():g}, {space.shape}, {space.dtype})`"
    return f"`{space}`"


def _picture(env_id: str) -> Image.Image:
    env: Any = make_env(env_id, render_mode="rgb_array")
    env.reset(seed=SEED)
    (moves := env.action_space(env.agents[0])).seed(SEED)
    planner = Planner(env) if env_id in get_args(RoverId) else None
    for _ in range(TELLING_STEPS.get(env_id, STEP)):
        env.step(planner() if planner else {agent: moves.sample() for agent in env.agents})
    return Image.fromarray(env.render())
