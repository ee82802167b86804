"""What the benchmark trains, and for how long."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from baselines.benchmark.scoring import TEST_SEEDS, shares_of
from baselines.benchmark.table import Method, Table
from baselines.experiments.sweep import Cell, sweep
from baselines.neuroevolution import run_random, train
from baselines.planner import planner_scores
from baselines.storage import PathLike
from rover_envs import RoverId

_LEARNERS, _REWARDS = ("ccea", "es", "ppo"), ("system", "difference")
METHODS = (
    Method("random"),
    *(Method(learner, reward) for learner in _LEARNERS for reward in _REWARDS),
    Method("planner"),
)


def benchmark_runs(cell: Cell, seeds: list[int]) -> dict[str, np.ndarray]:
    """Train a team per seed. `tested` is what each earns in each test world."""
    env_id = cell["env_id"]
    if cell["learner"] == "planner":
        tested = [planner_scores(env_id, TEST_SEEDS)] * len(seeds)
    elif cell["learner"] == "random":
        tested = [run_random(env_id, TEST_SEEDS, 1).shares[:, 0]] * len(seeds)
    else:
        tested = [shares_of(env_id, team, {}) for team in train(seeds=seeds, **cell).teams]
    return {"tested": np.array(tested)}


@dataclass(frozen=True)
class Benchmark:
    """Every method on each of `env_ids`: a learner for `runs` runs of `episodes` episodes."""

    env_ids: Sequence[str] = get_args(RoverId)
    episodes: int = 10_000
    runs: int = 5

    def cells(self) -> list[Cell]:
        """The settings of everything to run."""
        return [self._cell(env_id, method) for env_id in self.env_ids for method in METHODS]

    def run(
        self,
        store: PathLike,
        *,
        runs: int,
        seed: int,
        n_workers: int | None = None,
        ray_address: str | None = None,
    ) -> Table:
        """Make the runs that are not yet in `store`. The arguments are those of `sweep`."""
        results = sweep(
            benchmark_runs,
            self.cells(),
            runs=runs,
            store=store,
            seed=seed,
            n_workers=n_workers,
            ray_address=ray_address,
        )
        shares: dict[str, dict[Method, np.ndarray]] = {env_id: {} for env_id in self.env_ids}
        for cell, _, arrays in results:
            method = Method(cell["learner"], cell.get("reward_mode", ""))
            shares[cell["env_id"]][method] = arrays["tested"][: runs if method.reward_mode else 1]
        return Table(shares, self.episodes)

    def _cell(self, env_id: str, method: Method) -> Cell:
        cell: Cell = {"env_id": env_id, "learner": method.learner}
        training = {"reward_mode": method.reward_mode, "episodes": self.episodes}
        return cell | training if method.reward_mode else cell
