"""Watch a policy play an episode, in a window or as a video."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np
import tyro

from baselines.experiments.command_line import run_command
from baselines.experiments.video import write_video
from baselines.planner import Planner
from baselines.policies.team import Team
from baselines.storage import PathLike
from rover_envs import Policy, RandomPlay, rollout
from rover_envs.toolkit import Display, batch_for, with_any_interface


def play(
    env_id: str, policy: Policy, out: PathLike | None = None, *, seed: int = 0, **settings: object
) -> float:
    """Show one episode.

    Args:
        env_id: Any of `list_envs()`.
        policy: Any policy. A `Team` brings its `interface`.
        out: A .gif or .mp4 file to write, in place of opening a window.
        seed: Decides the world.
        **settings: The env's.

    Returns:
        The team's score, as a share of the most that it could be.
    """
    batch = batch_for(env_id, policy, 1, settings)
    display = Display(env_id, batch, "rgb_array" if out else "human")
    observations, info = batch.reset(seed=seed)
    steps = rollout(batch, with_any_interface(policy, batch), observations)

    def frames() -> Iterator[np.ndarray | None]:
        for latest in chain([info], (step.info for _, step in steps)):
            info.update(latest)
            display.update()  # which also shows the step in a window
            yield display.render() if out else None

    if out:
        write_video(out, frames())
    else:
        list(frames())
    display.close()
    return info["team_score_share"].item()


@dataclass(frozen=True)
class Args:
    team: tyro.conf.Positional[str]
    """An id, for its pretrained team; or the .npz file of a team of your own."""
    out: Path | None = None
    """A .gif or .mp4 file to write, in place of opening a window."""
    seed: int = 0
    """Decides the world."""
    policy: Literal["team", "random", "planner"] = "team"
    """What plays in that team's env."""


def main(args: Args) -> None:
    """Play the episode, and print what the team earned."""
    policies: dict[str, Policy] = {"random": RandomPlay(args.seed), "planner": Planner()}
    env_id, settings = args.team, dict[str, Any]()
    if Path(args.team).suffix or args.policy == "team":  # not every id has a team
        team = Team.load(args.team) if Path(args.team).suffix else Team.pretrained(args.team)
        policies["team"] = team
        env_id, settings = team.env_arguments(reward_mode="system")
    share = play(env_id, policies[args.policy], args.out, seed=args.seed, **settings)
    print(f"The team earned {share:.1%} of the available value.")


if __name__ == "__main__":
    run_command(main, Args, __doc__, "baselines.play")
