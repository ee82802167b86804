"""What the radio is worth: captures, traffic and coordination quality against range and TTL."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from tqdm import tqdm

from baselines.experiments.command_line import ResultsFolder, parse_flags
from baselines.experiments.plots import new_figure, plot_points
from baselines.experiments.statistics import estimate
from baselines.experiments.tables import csv_text
from baselines.openmas import WALKS, Network, evaluate

MEASURES = {
    "captured_share": "share of the prey captured",
    "messages_per_step": "messages received per step",
    "coordination": "coordination quality",
}
Results = dict[tuple[int, float], dict[str, np.ndarray]]  # by TTL and range, and by metric


@dataclass(frozen=True)
class Args:
    ranges: tuple[float, ...] = (0, 3, 5, 7, 10, 14)
    """Values of comm_range."""
    ttls: tuple[int, ...] = (1, 2, 4)
    """Values of ttl."""
    policy: str = "random"
    """For predators without a role: random, memory, drift, or the path of a saved network."""
    episodes: int = 300
    """Episodes per point."""
    seed: int = 0
    """Decides the episodes."""
    out: Path | None = None
    """The folder to write to. By default results/comm_range_sweep, followed by the other flags."""
    overwrite: bool = False
    """Replace files that were made with other flags."""


def sweep(args: Args, policy: str | Network) -> Results:
    """Every point meets the same starts."""
    seeds = range(args.seed * args.episodes, (args.seed + 1) * args.episodes)
    results = {}
    for ttl, comm_range in tqdm(list(product(args.ttls, args.ranges)), unit="point"):
        metrics = evaluate(policy, {"comm_range": comm_range, "ttl": ttl}, seeds)
        metrics["messages_per_step"] = metrics["messages_received"] / metrics["steps"]
        results[ttl, comm_range] = metrics
    return results


def write_table(out: Path, args: Args, results: Results) -> None:
    print(f"\nMean ± s.e. over {args.episodes} episodes")
    print(f"{'ttl':>3}{'range':>7}", *(f"{measure:>19}" for measure in MEASURES))
    rows = []
    for (ttl, comm_range), metrics in results.items():
        cells = {measure: estimate(metrics[measure]) for measure in MEASURES}
        rows += [(ttl, comm_range, name, *cell) for name, cell in cells.items()]
        print(f"{ttl:>3}{comm_range:>7g}", *(f"{m:>11.3f} ± {s:.3f}" for m, s in cells.values()))
    (out / "sweep.csv").write_text(csv_text(["ttl", "comm_range", "measure", "mean", "sem"], rows))


def write_plot(out: Path, args: Args, results: Results) -> None:
    figure, panels = new_figure(len(MEASURES))
    for panel, (measure, label) in zip(panels, MEASURES.items(), strict=True):
        series = {
            f"TTL {ttl}": estimate(np.transpose([results[ttl, r][measure] for r in args.ranges]))
            for ttl in args.ttls
        }
        plot_points(panel, args.ranges, series)
        panel.set(xlabel="communication range", ylabel=label, ylim=(0, None))
    figure.savefig(out / "sweep.png")


def main(args: Args) -> None:
    if args.episodes < 2 or not args.ranges or not args.ttls:
        raise SystemExit("--episodes must be at least 2, and --ranges and --ttls must have a value")
    if args.policy not in WALKS and not Path(args.policy).expanduser().is_file():
        raise SystemExit(f"--policy must be {', '.join(WALKS)} or a file, not {args.policy!r}")
    folder = ResultsFolder("comm_range_sweep", args, ["sweep.csv", "sweep.png"])
    results = sweep(args, args.policy if args.policy in WALKS else Network.load(args.policy))
    out = folder.claim()
    write_table(out, args, results)
    write_plot(out, args, results)
    print(f"\nWrote sweep.csv and sweep.png to {out}")


if __name__ == "__main__":
    main(parse_flags(Args, __doc__))
