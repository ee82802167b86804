"""Reproduce a figure. After an interruption, the same command carries on where it stopped."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import tyro

from baselines.benchmark.protocol import EPISODES, benchmark
from baselines.experiments.command_line import run_command
from baselines.experiments.figures import Experiment
from baselines.experiments.parallel import run_seeds
from baselines.experiments.provenance import Record, versions
from baselines.experiments.shipping import Loaded
from baselines.experiments.sweep import MAX_RUNS
from baselines.reproduce import communication, pursuit_paper, rover_paper
from baselines.reproduce.studies import STUDIES
from baselines.storage import plain_data, replacing
from rover_envs import make_config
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


def chosen(args: Args) -> Mapping[str, Experiment]:
    """The experiments that `args` names, by the names of their files."""
    name = one_of("experiment", args.name, [*EXPERIMENTS, "benchmark", "all"])
    episodes = optional(whole_number)("--episodes", args.episodes, 1)
    if episodes and name != "benchmark":
        raise ValueError("--episodes applies only to the benchmark")
    if name == "all":
        if args.panel is not None:
            raise ValueError("--panel needs a single figure")
        return PAPERS
    experiment = EXPERIMENTS.get(name) or benchmark(episodes or EPISODES)
    if args.panel is None:
        return {name: experiment}
    panel = experiment.panels[whole_number("--panel", args.panel, 1, len(experiment.panels)) - 1]
    part = panel.title if name == "benchmark" else f"panel{args.panel}"
    return {f"{name}-{part}": replace(experiment, panels=[panel])}


def _record(path: Path, experiment: Experiment, runs: int, seed: int) -> Record:
    cells = experiment.cells()
    env_ids = dict.fromkeys(cell["env_id"] for cell in cells if "env_id" in cell)
    made_from = {
        "runs": runs,
        "seed": seed,
        "run_seeds": run_seeds(seed, runs),
        "versions": versions(),
        "cells": cells,
        "defaults": {env_id: vars(make_config(env_id, {})) for env_id in env_ids},
    }
    plain = plain_data("record", made_from, lambda _, code: Loaded(code).digest)
    return Record(path, [f"{path.stem}.csv", f"{path.stem}.png"], plain)


def main(args: Args) -> None:
    """Make each experiment that `args` names, once it is clear that none overwrites another."""
    out = args.out.expanduser()
    runs = optional(whole_number)("--runs", args.runs, 1, MAX_RUNS)
    seed = whole_number("--seed", args.seed, 0)
    workers = optional(whole_number)("--workers", args.workers, 1)
    experiments = chosen(args)
    records = {
        name: _record(out / f"{name}.json", experiment, runs or experiment.runs, seed)
        for name, experiment in experiments.items()
    }
    if not args.overwrite:
        for record in records.values():
            record.refuse_to_overwrite()
    for number, (name, experiment) in enumerate(experiments.items(), 1):
        print(f"{name} ({number} of {len(experiments)})", flush=True)
        report = experiment.run(
            out / "runs", runs=runs, seed=seed, n_workers=workers, ray_address=args.ray
        )
        records[name].write()
        with replacing(out / f"{name}.csv") as file:
            file.write(report.to_csv().encode())
        with replacing(out / f"{name}.png") as file:
            report.figure.savefig(file, format="png")
        if report.summary:
            print(report.summary)
        print(f"Wrote {out / name}.csv, .png and .json", flush=True)


if __name__ == "__main__":
    try:
        run_command(main, Args, __doc__, "baselines.reproduce")
    except KeyboardInterrupt:
        raise SystemExit("Stopped. The same command carries on from the finished runs.") from None
