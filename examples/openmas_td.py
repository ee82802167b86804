"""Train the OpenMAS predators by temporal differences, and compare them with fixed walks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.stats import ttest_rel
from tqdm import tqdm

from baselines.experiments.command_line import ResultsFolder, parse_flags
from baselines.experiments.plots import new_figure, plot_points
from baselines.experiments.statistics import estimate
from baselines.experiments.tables import csv_text
from baselines.experiments.video import write_video
from baselines.openmas import Network, evaluate, record, train

LEARNERS, WALKS = ("td", "paper"), ("drift", "memory", "random")
MEASURES = {"captured_share": "share of the prey captured", "coordination": "coordination quality"}
Results = dict[int, dict[str, dict[str, np.ndarray]]]  # by team size, policy and metric


@dataclass(frozen=True)
class Args:
    predators: tuple[int, ...] = (7, 8, 9)
    """The team sizes to compare."""
    episodes: int = 300
    """Episodes per policy and team size. The paper has 1000."""
    training_episodes: int = 300
    """Episodes that each learner trains for."""
    threshold: float = 3.0
    """The utility that a team must reach, in the comparison, for its roles to be taken."""
    seed: int = 0
    """Decides the training and the episodes."""
    out: Path | None = None
    """The folder to write to. By default results/openmas_td, followed by the other flags."""
    overwrite: bool = False
    """Replace files that were made with other flags."""


def episode_seeds(args: Args) -> range:
    return range(args.seed * args.episodes, (args.seed + 1) * args.episodes)


def compare(args: Args) -> tuple[Results, dict[str, Network]]:
    """Every policy meets the same starts. The networks come by the names of their files."""
    networks = {}
    results: Results = {n: {} for n in args.predators}
    for n, name in tqdm([(n, name) for n in results for name in LEARNERS + WALKS], unit="policy"):
        settings = {"n_predators": n}
        policy: str | Network = name
        if name in LEARNERS:
            policy = train(settings, args.seed, name, args.training_episodes)
            networks[f"{name}_{n}.npz"] = policy
        results[n][name] = evaluate(policy, settings, episode_seeds(args), args.threshold)
    return results, networks


def p_value(ours: np.ndarray, theirs: np.ndarray) -> str:
    return f"{ttest_rel(ours, theirs).pvalue:.0e}" if np.ptp(ours - theirs) else "-"


def print_table(args: Args, results: Results) -> None:
    print(f"\nMean ± s.e. over {args.episodes} episodes; p of paired t-tests against random and td")
    print(f"{'predators':<11}{'policy':<8}", end="")
    print(*(f"{name:>17}{'p random':>10}{'p td':>8}" for name in MEASURES), f"{'steps':>7}", sep="")
    for n, policies in results.items():
        for name, metrics in policies.items():
            row = f"{n:<11}{name:<8}"
            for measure in MEASURES:
                mean, sem = estimate(metrics[measure])
                p_random, p_td = (
                    p_value(metrics[measure], policies[other][measure])
                    for other in ("random", "td")
                )
                row += f"{mean:>9.3f} ± {sem:.3f}{p_random:>10}{p_td:>8}"
            print(f"{row}{metrics['steps'].mean():>7.0f}")


def write_episodes(out: Path, args: Args, results: Results) -> None:
    columns = ["predators", "policy", "seed", *results[args.predators[0]]["td"]]
    rows = (
        (n, name, *row)
        for n, policies in results.items()
        for name, metrics in policies.items()
        for row in zip(episode_seeds(args), *metrics.values(), strict=True)
    )
    (out / "episodes.csv").write_text(csv_text(columns, rows))


def write_plot(out: Path, results: Results) -> None:
    figure, panels = new_figure(len(MEASURES))
    for panel, (measure, label) in zip(panels, MEASURES.items(), strict=True):
        series = {
            name: estimate(np.transpose([policies[name][measure] for policies in results.values()]))
            for name in LEARNERS + WALKS
        }
        plot_points(panel, list(results), series)
        panel.set(xlabel="predators", ylabel=label, ylim=(0, None))
    figure.savefig(out / "policies.png")


def write_film(out: Path, args: Args) -> None:
    """The first episode of the comparison, for the middle team size."""
    n = args.predators[len(args.predators) // 2]
    network = Network.load(out / f"td_{n}.npz")
    frames = record(network, {"n_predators": n}, episode_seeds(args)[0], args.threshold)
    write_video(out / "td.gif", frames, fps=8)


def main(args: Args) -> None:
    if args.episodes < 2 or not args.predators:
        raise SystemExit("--episodes must be at least 2, and --predators must name a team size")
    files = [f"{name}_{n}.npz" for n in args.predators for name in LEARNERS]
    folder = ResultsFolder("openmas_td", args, [*files, "episodes.csv", "policies.png", "td.gif"])
    results, networks = compare(args)
    out = folder.claim()
    for file, network in networks.items():
        network.save(out / file)
    print_table(args, results)
    write_episodes(out, args, results)
    write_plot(out, results)
    write_film(out, args)
    print(f"\nWrote episodes.csv, policies.png, td.gif and the networks to {out}")


if __name__ == "__main__":
    main(parse_flags(Args, __doc__))
