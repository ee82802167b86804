"""Reproduce a figure. After an interruption, the same command carries on where it stopped."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import tyro

from baselines.benchmark.protocol import Benchmark
from baselines.benchmark.table import Table
from baselines.experiments.command_line import run_command
from baselines.experiments.figures import Experiment
from baselines.experiments.sweep import MAX_RUNS
from baselines.reproduce import communication, pursuit_paper, rover_paper
from baselines.reproduce.report import record_of, refuse_to_overwrite, write_report
from baselines.reproduce.studies import STUDIES
from rover_envs.toolkit import one_of, optional, whole_number

PAPERS = rover_paper.FIGURES | pursuit_paper.FIGURES
EXPERIMENTS = PAPERS | STUDIES | communication.STUDIES


@dataclass(frozen=True)
class Args:
    name: tyro.conf.Positional[str]
    """rover-fig3, 5, 6, 7, 9, 10 or 11, pursuit-fig6, or all of those; benchmark; or a study."""
    runs: int | None = None
    """Runs per setting; by default as many as the paper has."""
    out: Path = Path("results/reproduce")
    """The folder for NAME.csv, NAME.png, NAME.json and the finished runs."""
    seed: int = 0
    """Decides the seed of every run."""
    panel: int | None = None
    """Make only this panel of the figure, counted from 1; or this row of the benchmark."""
    episodes: int | None = None
    """The benchmark's budget for each run, in place of its own."""
    workers: int | None = None
    """How many processes run at once; by default one per core."""
    ray: str | None = None
    """The address of a Ray cluster to run on, in place of this machine's cores."""
    overwrite: bool = False
    """Replace a table and figure that were made with other settings."""


def _chosen_benchmark(args: Args) -> dict[str, Benchmark]:
    benchmark = Benchmark()
    if args.episodes is not None:
        benchmark = replace(benchmark, episodes=whole_number("--episodes", args.episodes, 1))
    if args.panel is None:
        return {"benchmark": benchmark}
    env_id = benchmark.env_ids[whole_number("--panel", args.panel, 1, len(benchmark.env_ids)) - 1]
    return {f"benchmark-{env_id}": replace(benchmark, env_ids=[env_id])}


def chosen(args: Args) -> Mapping[str, Experiment | Benchmark]:
    """The experiments that `args` names, by the names of their files."""
    name = one_of("experiment", args.name, [*EXPERIMENTS, "benchmark", "all"])
    if name == "benchmark":
        return _chosen_benchmark(args)
    if args.episodes is not None:
        raise ValueError("--episodes applies only to the benchmark")
    if args.panel is None:
        return PAPERS if name == "all" else {name: EXPERIMENTS[name]}
    if name == "all":
        raise ValueError("--panel needs a single figure")
    panels = EXPERIMENTS[name].panels
    number = whole_number("--panel", args.panel, 1, len(panels))
    return {f"{name}-panel{number}": replace(EXPERIMENTS[name], panels=[panels[number - 1]])}


def main(args: Args) -> None:
    """Make each experiment that `args` names, once it is clear that none overwrites another."""
    experiments, records, out = chosen(args), {}, args.out.expanduser()
    workers = optional(whole_number)("--workers", args.workers, 1)
    for name, experiment in experiments.items():
        runs = experiment.runs if args.runs is None else args.runs
        runs, seed = whole_number("--runs", runs, 1, MAX_RUNS), whole_number("--seed", args.seed, 0)
        records[name] = record_of(experiment, runs, seed)
        if not args.overwrite:
            refuse_to_overwrite(out, name, records[name])
    for number, (name, experiment) in enumerate(experiments.items(), 1):
        print(f"{name} ({number} of {len(experiments)})", flush=True)
        report = write_report(out, name, experiment, records[name], args.ray, workers)
        if isinstance(report, Table):
            print(report.to_markdown())
        print(f"Wrote {out / name}.csv, .png and .json", flush=True)


if __name__ == "__main__":
    try:
        run_command(main, Args, __doc__, "baselines.reproduce")
    except KeyboardInterrupt:
        raise SystemExit("Stopped. The same command carries on from the finished runs.") from None
