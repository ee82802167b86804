"""The sweep function for the rover tasks."""

from collections.abc import Mapping

import numpy as np

from baselines.experiments.parallel import run_seeds
from baselines.neuroevolution import evaluate, run_random, train
from baselines.planner import planner_scores
from baselines.storage import Json
from rover_envs.toolkit import whole_number


def rover_runs(cell: Mapping[str, Json], seeds: list[int]) -> dict[str, np.ndarray]:
    """Train or play one team per seed.

    Args:
        cell: `env_id` and any other arguments of `train`, env settings included. `learner` may
            also be "random" or "planner". `test_worlds` is a number of new worlds to test on.
        seeds: One per run.

    Returns:
        `shares` and `observed` as (runs, episodes), and with `test_worlds` also `tested`: each
        final team's mean share. The planner gives only `tested`.
    """
    cell = dict(cell)
    n_worlds = whole_number("test_worlds", cell.pop("test_worlds", 0), 0)
    learner = cell.pop("learner", "paper")
    fresh = [run_seeds(seed, n_worlds) for seed in seeds]
    if learner in ("planner", "random"):
        cell.pop("options", None)
    if learner == "planner":
        if not n_worlds:
            raise ValueError('learner="planner" is only tested, so it needs test_worlds')
        cell.pop("episodes", None)
        return {"tested": np.array([planner_scores(seeds=each, **cell).mean() for each in fresh])}
    if learner == "random":
        training = run_random(seeds=seeds, **cell)
        cell["episodes"] = 1
        tested = [run_random(seeds=each, **cell).shares for each in fresh if each]
    else:
        training = train(seeds=seeds, learner=learner, **cell)
        tested = [evaluate(*pair) for pair in zip(training.teams, fresh, strict=True) if n_worlds]
    arrays = {"shares": training.shares, "observed": training.observed}
    return arrays | ({"tested": np.mean(tested, axis=1).ravel()} if n_worlds else {})
