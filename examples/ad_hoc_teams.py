"""Pair rovers with partners that they have never met, and see what varied partners teach them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from baselines import MixedTeam, Team, train
from baselines.experiments.command_line import ResultsFolder, parse_flags
from baselines.experiments.parallel import run_seeds
from baselines.experiments.plots import new_figure
from baselines.experiments.statistics import estimate
from baselines.experiments.tables import csv_text
from rover_envs import evaluate, learning_settings

ENV_ID = "rover_classic_v0"
# A POI needs three of the four rovers, so neither pair can earn anything alone.
SETTINGS: dict[str, Any] = learning_settings(ENV_ID) | {"n_rovers": 4, "memory_steps": 1}
PPO: dict[str, Any] = {"learner": "ppo", "options": {"steps_per_update": 8192}}
PARTNERS = ("rover_2", "rover_3")
# Each partner evolves where a POI needs so many rovers: 1 makes loners, and 3 makes a flock.
KNOWN = {"A": 3, "B": 3, "C": 2, "D": 2, "E": 1, "F": 1}
STRANGERS = {"X": 3, "Y": 2, "Z": 1}
FILES = ("cross_play.csv", "cross_play.png")


@dataclass(frozen=True)
class Args:
    runs: int = 3
    """Independent runs for each way of training."""
    episodes: int = 30_000
    """Episodes per run beside partners."""
    seed: int = 0
    """Decides every world and every team."""
    out: Path | None = None
    """The folder to write to. By default results/ad_hoc_teams, followed by the other flags."""
    overwrite: bool = False
    """Replace files that were made with other flags."""


def trained_pairs(
    partners: dict[str, Team], seeds: list[int], episodes: int
) -> dict[str, list[Team]]:
    """PPO with copies of itself, with one partner, and with one of several for each episode."""
    pools: dict[str, Any] = {
        "self-play": None,
        "with A": {PARTNERS: [partners["A"]]},
        "with A to F": {PARTNERS: [partners[name] for name in KNOWN]},
    }
    pairs = {}
    for name, pool in pools.items():
        budget = episodes if pool else episodes // 2 + 1  # in self-play, twice as many rovers learn
        pairs[name] = train(ENV_ID, seeds, budget, partners=pool, **PPO, **SETTINGS).teams
    return pairs


def percent_together(pair: Team, partner: Team) -> float:
    episodes = evaluate(ENV_ID, MixedTeam({PARTNERS: partner}, others=pair), **SETTINGS)
    return 100 * float(episodes["team_score_share"].mean())


def draw(path: Path, table: dict[str, np.ndarray], partners: list[str]) -> None:
    figure, (panel,) = new_figure()
    figure.set_size_inches(6.5, 6)
    means = np.array([runs.mean(axis=0) for runs in table.values()])
    panel.imshow(means, cmap="Blues", vmin=0, vmax=1.5 * means.max() or 1, aspect="auto")
    for (row, column), mean in np.ndenumerate(means):
        panel.text(column, row, f"{mean:.0f}", ha="center", va="center")
    panel.set_xticks(range(len(partners)), partners)
    panel.set_yticks(range(len(table)), list(table))
    panel.set(title="% of the available value", xlabel="partners", ylabel="first pair")
    panel.grid(False)
    figure.savefig(path)


def main(args: Args) -> None:
    if args.runs < 1 or args.episodes < 1 or args.seed < 0:
        raise SystemExit("--runs and --episodes must be at least 1, and --seed at least 0")
    folder = ResultsFolder("ad_hoc_teams", args, FILES)
    habits = KNOWN | STRANGERS
    names = list(habits)
    seeds = run_seeds(args.seed, len(names) + args.runs)
    evolved = [
        train(
            ENV_ID, [seed], args.episodes // 3 + 1, learner="es", team_size=size, **SETTINGS
        ).teams[0]
        for seed, size in zip(seeds, habits.values(), strict=False)
    ]
    partners = dict(zip(names, evolved, strict=True))
    pairs = {name: [team] for name, team in partners.items()}
    pairs |= trained_pairs(partners, seeds[len(names) :], args.episodes)
    table = {
        name: np.array([[percent_together(team, partner) for partner in evolved] for team in teams])
        for name, teams in pairs.items()
    }

    print("% of the available value, for the row's pair of rovers beside the column's\n")
    print(f"{'':<12}{''.join(f'{name:>5}' for name in names)}   with X to Z")
    for name, runs in table.items():
        unseen = estimate(runs[:, len(KNOWN) :].mean(axis=1))
        error = f" ± {unseen.sem:.1f}" if len(runs) > 1 else ""
        means = "".join(f"{mean:5.0f}" for mean in runs.mean(axis=0))
        print(f"{name:<12}{means}   {unseen.mean:.1f}{error}")
    out = folder.claim()
    rows = ([name, run, *row] for name in table for run, row in enumerate(table[name].round(4)))
    (out / FILES[0]).write_text(csv_text(["pair", "run", *names], rows))
    draw(out / FILES[1], table, names)
    print(f"\nWrote {', '.join(FILES)} to {out}")


if __name__ == "__main__":
    main(parse_flags(Args, __doc__))
