"""Evolve rover teams with system, local and difference rewards, and compare them with chance."""

import csv
import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import tyro

from baselines.experiments.gif import write_gif
from baselines.experiments.parallel import in_batches, run_seeds, run_with_progress
from baselines.experiments.plots import new_figure, plot_bands
from baselines.experiments.statistics import binned, estimate, final_scores
from baselines.neuroevolution import PRESETS, Team, Training, run_random, train


@dataclass(frozen=True)
class Args:
    task: Literal["encouraged", "required", "heterogeneous", "classic"] = "encouraged"
    """Which rover task to learn."""
    learner: Literal["paper", "ccea", "es"] = "paper"
    """The paper's ε-greedy search, cooperative coevolution, or an evolution strategy."""
    runs: int = 4
    """Independent runs per reward."""
    episodes: int = 3000
    """Episodes per run."""
    dpp: bool = False
    """Also learn with D++ rewards."""
    preset: Literal["paper-ordering"] | None = None
    """Settings under which the paper's learner ranks the rewards as the paper does."""
    seed: int = 0
    """Decides every world and every mutation."""
    out: Path = Path("results/evolve_difference")
    """The folder to write to."""


def run_all(args: Args) -> dict[str, Training]:
    """Run r starts from the same worlds and networks under every reward."""
    env_id = f"rover_{args.task}_v0"
    modes = ["system", "local", "difference"] + ["dpp"] * args.dpp
    settings = dict(PRESETS[args.preset]) if args.preset else {}
    learn = partial(train, learner=args.learner, options=settings.pop("options", None), **settings)
    methods = {mode: partial(learn, reward_mode=mode) for mode in modes}
    methods["random"] = partial(run_random, **settings)
    batches = in_batches(run_seeds(args.seed, args.runs))
    jobs = [partial(f, env_id, seeds, args.episodes) for f in methods.values() for seeds in batches]
    done = run_with_progress(jobs, len(methods) * args.runs * args.episodes, unit="episode")
    return dict(zip(methods, map(Training.join, in_batches(done, len(batches))), strict=True))


def write_summary(args: Args, results: dict[str, Training]) -> None:
    summary = {}
    print(f"\nrover_{args.task}_v0: % of the available value over the last tenth of the episodes")
    print(
        f"{'reward':<12}{'mean':>6}{'± s.e.':>8}   ({args.runs} runs of {args.episodes} episodes)"
    )
    for name, result in results.items():
        mean, sem = estimate(final_scores(result.shares))
        summary[name] = {"mean": mean, "sem": None if np.isnan(sem) else sem}
        print(f"{name:<12}{100 * mean:>6.1f}{100 * sem:>8.1f}")
    (args.out / "summary.json").write_text(json.dumps(summary, indent=2) + "\n")


def write_curves(args: Args, results: dict[str, Training]) -> None:
    curves = {}
    with (args.out / "curves.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["reward", "episode", "mean", "sem"])
        for name, result in results.items():
            for episode, (mean, sem) in enumerate(zip(*estimate(result.shares), strict=True), 1):
                table.writerow([name, episode, f"{mean:.6f}", f"{sem:.6f}"])
            episodes, smoothed = binned(result.shares)
            curves[name] = estimate(100 * smoothed)
    figure, (panel,) = new_figure()
    plot_bands(panel, episodes, curves)
    title = f"{args.task.capitalize()} teams, {args.learner} learner, {args.runs} runs"
    panel.set(title=title, xlabel="episode", ylabel="% of the available value", ylim=(0, None))
    figure.savefig(args.out / "curves.png")


def write_team(args: Args, team: Team) -> None:
    """Save the team, and film it in a world that it has not seen."""
    team.save(args.out / "team.npz")
    env = team.make_env(render_mode="rgb_array")
    observations, _ = env.reset(seed=args.seed)
    frames = [env.render()]
    while env.agents:
        observations, *_ = env.step(team(observations))
        frames.append(env.render())
    write_gif(args.out / "team.gif", frames)


def main(args: Args) -> None:
    if args.runs < 1 or args.episodes < 1 or args.seed < 0:
        raise SystemExit("--runs and --episodes must be at least 1, and --seed at least 0")
    if args.preset and args.learner != "paper":
        raise SystemExit("--preset applies only to --learner paper")
    args.out.mkdir(parents=True, exist_ok=True)
    results = run_all(args)
    write_summary(args, results)
    write_curves(args, results)
    write_team(args, results["difference"].teams[0])
    print(f"\nWrote summary.json, curves.csv, curves.png, team.npz and team.gif to {args.out}")


if __name__ == "__main__":
    main(tyro.cli(Args, description=__doc__))
