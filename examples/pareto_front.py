"""Trade one type of POI off against another, with pymoo's NSGA-II."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.optimize import minimize

from baselines.experiments.command_line import ResultsFolder, parse_flags
from baselines.experiments.parallel import run_seeds
from baselines.experiments.plots import colours_for, new_figure
from baselines.experiments.tables import csv_text
from baselines.neuroevolution import Evaluator

POIS = {"ice": {"count": 6}, "ore": {"count": 6}}
LARGEST_WEIGHT = 8


@dataclass(frozen=True)
class Args:
    generations: int = 100
    """Rounds of 80 candidates."""
    worlds: int = 48
    """The worlds that score each candidate."""
    seed: int = 0
    """Decides the worlds and the search."""
    out: Path | None = None
    """The folder to write to. By default results/pareto_front, followed by the other flags."""
    overwrite: bool = False
    """Replace files that were made with other flags."""


class RoverProblem(Problem):
    """An objective per POI type: its part of G, negated because pymoo minimises."""

    def __init__(self, evaluator: Evaluator, seeds: list[int]) -> None:
        super().__init__(evaluator.n_weights, len(POIS), xl=-LARGEST_WEIGHT, xu=LARGEST_WEIGHT)
        self.evaluator, self.seeds = evaluator, seeds

    def _evaluate(self, candidates: np.ndarray, out: dict[str, np.ndarray], **_: object) -> None:
        out["F"] = -self.evaluator(candidates, self.seeds).system_by_type.mean(axis=1)


def write_plot(out: Path, fronts: dict[str, np.ndarray]) -> None:
    figure, (panel,) = new_figure()
    for name, colour in colours_for(fronts).items():
        panel.scatter(fronts[name][:, 0], fronts[name][:, 1], s=14, color=colour, label=name)
    x_label, y_label = (f"G from {name}" for name in POIS)
    panel.set(title="The Pareto front", xlabel=x_label, ylabel=y_label)
    panel.set(xlim=(0, None), ylim=(0, None))
    panel.legend(loc="lower left")
    figure.savefig(out / "front.png")


def main(args: Args) -> None:
    if args.generations < 1 or args.worlds < 1 or args.seed < 0:
        raise SystemExit("--generations and --worlds must be at least 1, and --seed at least 0")
    folder = ResultsFolder("pareto_front", args, ["front.csv", "front.png"])
    # Too few rovers and too little time to have both.
    evaluator = Evaluator(
        "rover_classic_v0",
        hidden_size=4,
        pois=POIS,
        n_rovers=6,
        team_size=2,
        max_cycles=25,
        log_readings=True,
    )
    seeds = run_seeds(args.seed, args.worlds + 200)
    algorithm = NSGA2(pop_size=80, sampling=evaluator.random_candidates(80, args.seed) * 4.0)
    problem = RoverProblem(evaluator, seeds[: args.worlds])
    result = minimize(problem, algorithm, ("n_gen", args.generations), seed=args.seed)
    order = np.argsort(-result.F[:, 0])
    found = -result.F[order]
    tested = evaluator(result.X[order], seeds[args.worlds :]).system_by_type.mean(axis=1)

    out = folder.claim()
    columns = [*POIS, *(f"{name} in new worlds" for name in POIS)]
    (out / "front.csv").write_text(csv_text(columns, np.hstack([found, tested]).round(4)))
    write_plot(out, {"in the search's worlds": found, "in 200 new worlds": tested})
    print(f"{len(found)} teams are on the front. In new worlds, its ends earn:")
    for end in tested[[0, -1]]:
        print(*(f"{value:6.1f} from {name}" for name, value in zip(POIS, end, strict=True)))
    print(f"Wrote front.csv and front.png to {out}")


if __name__ == "__main__":
    main(parse_flags(Args, __doc__))
