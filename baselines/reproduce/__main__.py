"""Reproduce a figure. After an interruption, the same command carries on where it stopped."""

from dataclasses import dataclass, replace
from pathlib import Path

import tyro

from baselines.experiments.command_line import parse_flags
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
    """rover-fig3, 5, 6, 7, 9, 10 or 11, pursuit-fig6, or all of those; or a study from the docs."""
    runs: int | None = None
    """Runs per setting; by default as many as the paper has."""
    out: Path = Path("results/reproduce")
    """The folder for NAME.csv, NAME.png, NAME.json and the finished runs."""
    seed: int = 0
    """Decides the seed of every run."""
    panel: int | None = None
    """Make only this panel of the figure, counted from 1."""
    workers: int | None = None
    """How many processes run at once; by default one per core."""
    ray: str | None = None
    """The address of a Ray cluster to run on, in place of this machine's cores."""
    overwrite: bool = False
    """Replace a table and figure that were made with other settings."""


def chosen(args: Args) -> dict[str, Experiment]:
    """The experiments that `args` names, by the names of their files."""
    name = one_of("experiment", args.name, [*EXPERIMENTS, "all"])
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
        write_report(out, name, experiment, records[name], args.ray, workers)
        print(f"Wrote {out / name}.csv, .png and .json", flush=True)


if __name__ == "__main__":
    try:
        main(parse_flags(Args, __doc__, "python -m baselines.reproduce"))
    except (ValueError, OSError, ModuleNotFoundError) as error:
        raise SystemExit(f"error: {error}") from error
    except KeyboardInterrupt:
        raise SystemExit("Stopped. The same command carries on from the finished runs.") from None
