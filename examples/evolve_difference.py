"""Evolve rover teams with system, local and difference rewards, and compare them with chance."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from baselines import Team, Training, run_random, train
from baselines.experiments.command_line import ResultsFolder, parse_flags
from baselines.experiments.parallel import in_batches, run_seeds, run_with_progress
from baselines.experiments.plots import new_figure, plot_bands
from baselines.experiments.statistics import binned, estimate, final_scores
from baselines.experiments.tables import csv_text
from baselines.experiments.video import write_video
from baselines.neuroevolution import PRESETS

FILES = ("summary.json", "curves.csv", "curves.png", "team.npz", "team.gif")


@dataclass(frozen=True)
class Args:
    task: Literal["encouraged", "required", "heterogeneous", "classic"] = "encouraged"
    """Which rover task to learn."""
    learner: Literal["paper", "ccea", "es"] = "paper"
    """The paper's epsilon-greedy search, cooperative coevolution, or an evolution strategy."""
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
    out: Path | None = None
    """The folder to write to. By default results/evolve_difference, followed by the other flags."""
    overwrite: bool = False
    """Replace files that were made with other flags."""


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
    done = run_with_progress(jobs)
    return dict(zip(methods, map(Training.join, in_batches(done, len(batches))), strict=True))


def write_summary(out: Path, args: Args, results: dict[str, Training]) -> None:
    summary = {}
    print(f"\nrover_{args.task}_v0: % of the available value over the last tenth of the episodes")
    print(
        f"{'reward':<12}{'mean':>6}{'± s.e.':>8}   ({args.runs} runs of {args.episodes} episodes)"
    )
    for name, result in results.items():
        mean, sem = estimate(final_scores(result.shares))
        summary[name] = {"mean": mean, "sem": None if np.isnan(sem) else sem}
        print(f"{name:<12}{100 * mean:>6.1f}{100 * sem:>8.1f}")
    (out / "summary.json").write_text(json.dumps(summary, indent=2) + "\n")


def write_curves(out: Path, args: Args, results: dict[str, Training]) -> None:
    curves, rows = {}, []
    for name, result in results.items():
        for episode, (mean, sem) in enumerate(zip(*estimate(result.shares), strict=True), 1):
            rows.append([name, episode, f"{mean:.6f}", f"{sem:.6f}"])
        episodes, smoothed = binned(result.shares)
        curves[name] = estimate(100 * smoothed)
    (out / "curves.csv").write_text(csv_text(["reward", "episode", "mean", "sem"], rows))
    figure, (panel,) = new_figure()
    plot_bands(panel, episodes, curves)
    title = f"{args.task.capitalize()} teams, {args.learner} learner, {args.runs} runs"
    panel.set(title=title, xlabel="episode", ylabel="% of the available value", ylim=(0, None))
    figure.savefig(out / "curves.png")


def write_team(out: Path, args: Args, team: Team) -> None:
    """Save the team, and film it in a world that it has not seen."""
    team.save(out / "team.npz")
    env = team.make_env(render_mode="rgb_array")
    observations, _ = env.reset(seed=args.seed)
    frames = [env.render()]
    while env.agents:
        observations, *_ = env.step(team(observations))
        frames.append(env.render())
    write_video(out / "team.gif", frames)


def main(args: Args) -> None:
    if args.runs < 1 or args.episodes < 1 or args.seed < 0:
        raise SystemExit("--runs and --episodes must be at least 1, and --seed at least 0")
    if args.preset and args.learner != "paper":
        raise SystemExit("--preset applies only to --learner paper")
    folder = ResultsFolder("evolve_difference", args, FILES)
    results = run_all(args)
    out = folder.claim()
    write_summary(out, args, results)
    write_curves(out, args, results)
    write_team(out, args, results["difference"].teams[0])
    print(f"\nWrote {', '.join(FILES)} to {out}")


if __name__ == "__main__":
    main(parse_flags(Args, __doc__))
