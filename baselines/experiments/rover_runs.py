"""The sweep function for the rover tasks."""

from typing import Any

import numpy as np

from baselines.experiments.parallel import run_seeds
from baselines.neuroevolution import evaluate, run_random, train
from baselines.planner import planner_scores


def rover_runs(cell: dict[str, Any], seeds: list[int]) -> dict[str, np.ndarray]:
    """A cell holds `env_id` and any other arguments of `train`, env settings included.

    Gives `shares` and `observed` per episode. `learner="random"` acts at random. With
    `test_worlds=n` it also gives `tested`: the final team's mean share on n worlds that it has not
    seen. `learner="planner"` gives only that.
    """
    n_worlds, learner = cell.pop("test_worlds", 0), cell.pop("learner", "paper")
    fresh = [run_seeds(seed, n_worlds) for seed in seeds]
    if learner in ("planner", "random"):
        cell.pop("options", None)
    if learner == "planner":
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
