"""Train the teams that `Team.pretrained` gives, and score them on the benchmark's worlds."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import tyro

from baselines.benchmark import score
from baselines.experiments.command_line import ResultsFolder, run_command
from baselines.storage import Json
from baselines.training.train import train
from rover_envs import RoverId

Id = Literal[RoverId, "predator_prey_v0", "predator_prey_v1"]
_IDS = get_args(Id)
_LONG = {"steps_per_update": 65_536, "minibatch_size": 2048, "entropy_bonus": 0.005}
_LONGER = _LONG | {"steps_per_update": 131_072, "minibatch_size": 4096}
# Each id's arguments of `train`, besides PPO. They were tuned on seed 100.
RECIPES: dict[str, dict[str, Json]] = {
    **{env_id: {"episodes": 80_000, "options": _LONG} for env_id in get_args(RoverId)},
    "rover_required_v0": {"episodes": 15_000, "n_sectors": 8},
    "rover_encouraged_v0": {
        "episodes": 52_000,
        "n_sectors": 8,
        "curriculum": [(6000, {"task": "required"})],  # which teaches rovers to pair up
        "options": _LONG | {"entropy_bonus": 0.02},
    },
    "rover_heterogeneous_v0": {
        "episodes": 30_000,
        "memory_steps": 0,
        "options": _LONG | {"discount": 0.6, "learning_rate": 0.003},
    },
    "rover_classic_v0": {"episodes": 150_000, "options": _LONGER},
    "predator_prey_v0": {"episodes": 20_000, "reward_mode": "local", "max_cycles": 100},
    "predator_prey_v1": {"episodes": 20_000, "reward_mode": "local"},
}


@dataclass(frozen=True)
class Args:
    env_ids: tyro.conf.Positional[tuple[Id, ...]] = _IDS
    """By default all."""
    seed: int = 0
    """The shipped teams are those of seed 0."""
    episodes: int | None = None
    """In place of each id's own number."""
    out: Path | None = None
    """The folder for ID.npz; by default results/pretrain, followed by any other flags."""
    overwrite: bool = False
    """Replace files that were made with other flags."""


def main(args: Args) -> None:
    """Train and save one team after another."""
    folder = ResultsFolder("pretrain", args, [f"{env_id}.npz" for env_id in args.env_ids])
    changes: dict[str, Json] = {} if args.episodes is None else {"episodes": args.episodes}
    teams = {}
    for env_id in args.env_ids:
        start = time.process_time()
        recipe = RECIPES[env_id] | changes
        teams[env_id] = team = train(env_id, [args.seed], learner="ppo", **recipe).teams[0]
        seconds = time.process_time() - start
        share = score(env_id, team).iqm
        print(f"{env_id}: {share:.1%} after {seconds:.0f} CPU-seconds", flush=True)
    out = folder.claim()
    for env_id, team in teams.items():
        team.save(out / f"{env_id}.npz")
    print(f"Wrote the teams to {out}")


if __name__ == "__main__":
    run_command(main, Args, __doc__, "baselines.pretrain")
