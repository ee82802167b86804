"""Find a good team for each way of spreading out, with pyribs' CMA-ME."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from ribs.archives import GridArchive
from ribs.emitters import EvolutionStrategyEmitter
from ribs.schedulers import Scheduler
from tqdm import trange

from baselines.experiments.command_line import ResultsFolder, parse_flags
from baselines.experiments.parallel import run_seeds
from baselines.experiments.plots import new_figure
from baselines.neuroevolution import Evaluator

CENTRE = 15.0  # of the classic task's world
CELLS, RANGES = (20, 20), ((0.0, 21.0), (0.0, 5.0))
MEASURES = "final distance from the centre", "final distance to the nearest rover"


@dataclass(frozen=True)
class Args:
    generations: int = 60
    """Rounds of 96 candidates."""
    worlds: int = 16
    """The worlds that score each candidate."""
    seed: int = 0
    """Decides the worlds and the search."""
    out: Path | None = None
    """The folder to write to. By default results/quality_diversity, followed by the other flags."""
    overwrite: bool = False
    """Replace files that were made with other flags."""


def measures(positions: np.ndarray) -> np.ndarray:
    """From (candidates, worlds, rovers, 2), each candidate's two means."""
    points = (positions - CENTRE) @ np.array([1, 1j])
    gaps = abs(points[..., None] - points[..., None, :])
    nearest = np.partition(gaps, 1, axis=-1)[..., 1]  # the smallest gap is to itself
    return np.stack([abs(points), nearest], axis=-1).mean(axis=(1, 2))


def search(args: Args, evaluator: Evaluator, seeds: list[int]) -> GridArchive:
    archive = GridArchive(
        solution_dim=evaluator.n_weights, dims=CELLS, ranges=RANGES, seed=args.seed
    )
    starts = evaluator.random_candidates(4, args.seed)
    emitters = [
        EvolutionStrategyEmitter(
            archive, x0=start, sigma0=0.5, es="sep_cma_es", batch_size=24, seed=seed
        )
        for start, seed in zip(starts, run_seeds(args.seed, len(starts)), strict=True)
    ]
    scheduler = Scheduler(archive, emitters)
    for _ in trange(args.generations, unit="generation"):
        scores = evaluator(scheduler.ask(), seeds)
        scheduler.tell(scores.share.mean(axis=1), measures(scores.positions))
    return archive


def write_plot(out: Path, cells: np.ndarray, shares: np.ndarray) -> None:
    grid = np.full(CELLS, np.nan)
    grid.flat[cells] = 100 * shares
    figure, (panel,) = new_figure()
    image = panel.imshow(grid.T, origin="lower", extent=(*RANGES[0], *RANGES[1]), aspect="auto")
    figure.colorbar(image, label="% of the available value, in new worlds")
    panel.set(title="The best team of each kind", xlabel=MEASURES[0], ylabel=MEASURES[1])
    panel.grid(False)
    figure.savefig(out / "archive.png")


def main(args: Args) -> None:
    if args.generations < 1 or args.worlds < 1 or args.seed < 0:
        raise SystemExit("--generations and --worlds must be at least 1, and --seed at least 0")
    folder = ResultsFolder("quality_diversity", args, ["archive.png", "best.npz"])
    evaluator = Evaluator("rover_classic_v0", hidden_size=6, log_readings=True)
    seeds = run_seeds(args.seed, args.worlds + 100)
    elites = search(args, evaluator, seeds[: args.worlds]).data()
    tested = evaluator(elites["solution"], seeds[args.worlds :]).share.mean(axis=1)
    best = elites["objective"].argmax()

    out = folder.claim()
    write_plot(out, elites["index"], tested)
    evaluator.team(elites["solution"][best]).save(out / "best.npz")
    print(f"\nFilled {len(tested)} of {np.prod(CELLS)} cells.")
    print(f"The best team earns {elites['objective'][best]:.1%} in its own worlds", end=", ")
    print(f"and {tested[best]:.1%} in 100 new ones.\nWrote archive.png and best.npz to {out}")


if __name__ == "__main__":
    main(parse_flags(Args, __doc__))
