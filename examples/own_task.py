"""Build a task with boulders, a battery and sensors for both; register it, train and draw it."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.patches import Circle
from numba import njit

import rover_envs
from baselines import Team, train
from baselines.experiments.command_line import ResultsFolder, parse_flags
from baselines.experiments.plots import new_figure
from rover_envs import Movables, Scene
from rover_envs.render import plot_episode

ENV_ID = "boulders_v0"
BOULDERS = ((9.0, 9.0), (21.0, 10.0), (10.0, 21.0), (20.0, 20.0))
RADIUS = 3.0
CHARGE = 40.0  # how far a full battery drives


@njit
def drive(at: np.ndarray, before: np.ndarray, battery: np.ndarray) -> None:
    """A move drains the battery, even one that a boulder blocks."""
    for world in range(at.shape[0]):
        for rover in range(at.shape[1]):
            x, y = at[world, rover, 0], at[world, rover, 1]
            x0, y0 = before[world, rover, 0], before[world, rover, 1]
            battery[world, rover] -= math.sqrt((x - x0) ** 2 + (y - y0) ** 2)
            for boulder_x, boulder_y in BOULDERS:
                if (x - boulder_x) ** 2 + (y - boulder_y) ** 2 < RADIUS**2:
                    at[world, rover, 0], at[world, rover, 1] = x0, y0


@njit
def nearest_boulder(at: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """Its bearing, as forward and left. The length is 1 at its edge, and falls with distance."""
    readings = np.empty_like(at)
    for world in range(at.shape[0]):
        for rover in range(at.shape[1]):
            dx, dy, least = 0.0, 0.0, np.inf
            for boulder_x, boulder_y in BOULDERS:
                x, y = boulder_x - at[world, rover, 0], boulder_y - at[world, rover, 1]
                if x * x + y * y < least:
                    dx, dy, least = x, y, x * x + y * y
            cos, sin = headings[world, rover, 0], headings[world, rover, 1]
            scale = RADIUS / max(least, RADIUS**2)
            readings[world, rover, 0] = (dx * cos + dy * sin) * scale
            readings[world, rover, 1] = (dy * cos - dx * sin) * scale
    return readings


def dynamics(world: Movables) -> None:
    drive(world.rover_positions, world.previous_rover_positions, world.variables["battery"])
    world.rover_active &= world.variables["battery"] > 0


def boulder_sensor(scene: Scene) -> np.ndarray:
    return nearest_boulder(scene.rover_positions, scene.rover_directions)


def battery_sensor(scene: Scene) -> np.ndarray:
    return scene.variables["battery"] / CHARGE


def register_task() -> None:
    rover_envs.register(
        ENV_ID,
        "rover_classic_v0",
        variables={"battery": ("agent", CHARGE)},
        dynamics=dynamics,
        features={"boulder": boulder_sensor, "battery": battery_sensor},
    )


@dataclass(frozen=True)
class Args:
    episodes: int = 20_000
    """Episodes to train for."""
    seed: int = 0
    """Decides every world and every mutation."""
    out: Path | None = None
    """The folder to write to. By default results/own_task, followed by the other flags."""
    overwrite: bool = False
    """Replace files that were made with other flags."""


def draw(team: Team, seed: int, path: Path) -> None:
    env = team.make_env(record_trajectories=True)
    observations, _ = env.reset(seed=seed)
    while env.agents:
        observations, *_ = env.step(team(observations))
    episode = env.episode()
    figure, (world, charge) = new_figure(2)
    plot_episode(episode, world, colour_by="type")
    for centre in BOULDERS:
        world.add_patch(Circle(centre, RADIUS, color="0.6", linewidth=0))
    charge.plot(episode.scenes.variables["battery"].clip(0), color="0.3", linewidth=1)
    charge.set(xlabel="step", ylabel="each rover's battery", ylim=(0, None))
    figure.savefig(path)


def main(args: Args) -> None:
    if args.episodes < 1 or args.seed < 0:
        raise SystemExit("--episodes must be at least 1, and --seed at least 0")
    files = "summary.json", "team.npz", "episode.png"
    folder = ResultsFolder("own_task", args, files)
    register_task()
    (team,) = train(ENV_ID, [args.seed], args.episodes, learner="es").teams

    shares = {}
    for name, policy in {"random": None, "trained": team}.items():
        shares[name] = rover_envs.evaluate(ENV_ID, policy)["team_score_share"].mean()
        print(f"{name} rovers earn {shares[name]:.1%} of the available value")
    out = folder.claim()
    (out / "summary.json").write_text(json.dumps(shares, indent=2) + "\n")
    team.save(out / "team.npz")
    draw(team, args.seed, out / "episode.png")
    print(f"Wrote {', '.join(files)} to {out}")


if __name__ == "__main__":
    main(parse_flags(Args, __doc__))
