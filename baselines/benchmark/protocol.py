"""What the benchmark trains, and for how long."""

from typing import get_args

import numpy as np

from baselines import run_random, train
from baselines.benchmark.scoring import TEST_SEEDS, shares_of
from baselines.benchmark.table import Benchmark
from baselines.experiments.figures import Points
from baselines.experiments.sweep import Cell
from baselines.planner import planner_scores
from rover_envs import RoverId

EPISODES = 10_000
RUNS = 5
_LEARNERS = {"coevolution": "ccea", "ES": "es", "PPO": "ppo"}
_REWARDS = {"G": "system", "D": "difference"}


def benchmark_runs(cell: Cell, seeds: list[int]) -> dict[str, np.ndarray]:
    """Train a team per seed. `tested` is what each earns in each test world."""
    env_id = cell["env_id"]
    if cell["learner"] == "planner":
        tested = [planner_scores(env_id, TEST_SEEDS)] * len(seeds)
    elif cell["learner"] == "random":
        tested = [run_random(env_id, TEST_SEEDS, 1).shares[:, 0]] * len(seeds)
    else:
        tested = [shares_of(env_id, team) for team in train(seeds=seeds, **cell).teams]
    return {"tested": np.array(tested)}


def benchmark(episodes: int = EPISODES) -> Benchmark:
    """Every method on every rover id, with `episodes` for each run of a learner."""
    learners: dict[str, Cell] = {
        f"{name}, {letter}": {"learner": learner, "reward_mode": reward, "episodes": episodes}
        for name, learner in _LEARNERS.items()
        for letter, reward in _REWARDS.items()
    }
    methods = {"random": {"learner": "random"}, **learners, "planner": {"learner": "planner"}}
    share = {"share": lambda arrays: arrays["tested"].mean(axis=1)}
    panels = [
        Points(env_id, {}, methods, "id", {env_id: {"env_id": env_id}}, "share", share)
        for env_id in get_args(RoverId)
    ]
    return Benchmark(benchmark_runs, panels, RUNS)
