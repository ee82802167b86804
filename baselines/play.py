"""Watch a trained team play an episode, in a window or as a video."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tyro

from baselines.experiments.command_line import run_command
from baselines.experiments.video import write_video
from baselines.neuroevolution import Team
from rover_envs import BatchParallelEnv


@dataclass(frozen=True)
class Args:
    team: tyro.conf.Positional[str]
    """A rover id, for its pretrained team; or the .npz file of a team of your own."""
    out: Path | None = None
    """A .gif or .mp4 file to write, in place of opening a window."""
    seed: int = 0
    """Decides the world."""


def _frames(env: BatchParallelEnv, team: Team, seed: int) -> Iterator[np.ndarray | None]:
    """A window shows each step by itself."""
    observations, _ = env.reset(seed=seed)
    while True:
        yield None if env.render_mode == "human" else env.render()
        if not env.agents:
            return
        observations, *_ = env.step(team(observations))


def main(args: Args) -> None:
    """Play the episode, and print what the team earned."""
    team = Team.load(args.team) if Path(args.team).suffix else Team.pretrained(args.team)
    env = team.make_env("rgb_array" if args.out else "human", reward_mode="system")
    if args.out:
        write_video(args.out, _frames(env, team, args.seed))
    else:
        list(_frames(env, team, args.seed))
    print(f"The team earned {env.metrics()['team_score_share']:.1%} of the available value.")
    env.close()


if __name__ == "__main__":
    run_command(main, Args, __doc__, "baselines.play")
