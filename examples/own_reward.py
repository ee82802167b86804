"""Define a reward, evolve rover teams with it beside G, D and D++, and measure all four."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from baselines import Training, train
from baselines.experiments.command_line import ResultsFolder, parse_flags
from baselines.experiments.parallel import run_seeds, run_with_progress
from baselines.experiments.plots import new_figure, plot_bands
from baselines.experiments.statistics import binned, estimate, final_scores
from rover_envs import Scene, credit

ENV_ID = "rover_classic_v0"
FILES = ("summary.json", "curves.png", "measures.png")
Results = dict[str, tuple[Training, credit.Measures]]


def with_the_crowd(scene: Scene) -> dict[str, np.ndarray]:
    """In its counterfactual, a rover is always in the middle of the others."""
    positions = scene.rover_positions  # (worlds, rovers, 2)
    others = positions.sum(axis=1, keepdims=True) - positions
    return {"positions": others / (positions.shape[1] - 1)}


REWARDS = {
    "system": "system",
    "difference": "difference",
    "dpp": "dpp",
    "own": credit.Difference(with_the_crowd),
}


@dataclass(frozen=True)
class Args:
    runs: int = 4
    """Independent runs per reward."""
    episodes: int = 3000
    """Episodes per run."""
    seed: int = 0
    """Decides every world and every mutation."""
    out: Path | None = None
    """The folder to write to. By default results/own_reward, followed by the other flags."""
    overwrite: bool = False
    """Replace files that were made with other flags."""


def study(reward: object, args: Args) -> tuple[Training, credit.Measures]:
    """Train with a reward, and measure it. Every reward gets the same worlds and random rovers."""
    seeds = run_seeds(args.seed, args.runs)
    training = train(ENV_ID, seeds, args.episodes, learner="es", reward_mode=reward)
    return training, credit.measure(ENV_ID, reward_mode=reward, n_worlds=256, seed=args.seed)


def write_summary(out: Path, results: Results) -> None:
    print(f"\n{ENV_ID}, with standard errors")
    print("score: % of the available value over the last tenth of the episodes")
    print("alignment and sensitivity: for rovers that act at random\n")
    print(f"{'reward':<12}{'score':<14}{'alignment':<14}sensitivity")
    summary = {}
    for name, (training, found) in results.items():
        score = estimate(final_scores(training.shares))
        percent = f"{100 * score.mean:.1f} ± {100 * score.sem:.1f}"
        print(f"{name:<12}{percent:<14}{found.alignment:.2f}   {found.sensitivity:.2f}")
        summary[name] = {
            "score": as_json(float(score.mean), float(score.sem)),
            "alignment": as_json(*found.alignment),
            "sensitivity": as_json(*found.sensitivity),
        }
    (out / "summary.json").write_text(json.dumps(summary, indent=2) + "\n")


def as_json(mean: float, sem: float) -> dict[str, float | None]:
    return {key: None if np.isnan(x) else x for key, x in {"mean": mean, "sem": sem}.items()}


def write_plots(out: Path, results: Results) -> None:
    curves, measures = {}, {}
    for name, (training, found) in results.items():
        episodes, smoothed = binned(training.shares)
        curves[name], measures[name] = estimate(100 * smoothed), found
    figure, (panel,) = new_figure()
    plot_bands(panel, episodes, curves)
    panel.set(title=ENV_ID, xlabel="episode", ylabel="% of the available value", ylim=(0, None))
    figure.savefig(out / "curves.png")
    credit.plot_measures(measures).savefig(out / "measures.png")


def main(args: Args) -> None:
    if args.runs < 1 or args.episodes < 1 or args.seed < 0:
        raise SystemExit("--runs and --episodes must be at least 1, and --seed at least 0")
    folder = ResultsFolder("own_reward", args, FILES)
    done = run_with_progress([partial(study, reward, args) for reward in REWARDS.values()])
    out, results = folder.claim(), dict(zip(REWARDS, done, strict=True))
    write_summary(out, results)
    write_plots(out, results)
    print(f"\nWrote {', '.join(FILES)} to {out}")


if __name__ == "__main__":
    main(parse_flags(Args, __doc__))
