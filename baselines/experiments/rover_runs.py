"""The sweep function for training, on any id."""

import json
from collections.abc import Mapping

import numpy as np

from baselines.experiments.parallel import run_seeds
from baselines.planner import planner_scores
from baselines.policies.mixed import Members
from baselines.policies.team import evaluate
from baselines.storage import Json
from baselines.training.random_play import run_random
from baselines.training.train import train
from baselines.training.worlds import count_layouts, settings_of_worlds
from rover_envs import make_config
from rover_envs.toolkit import whole_number

_LEARNERS_OWN = ("learner", "options", "hidden_size", "n_layers", "start", "partners")


def rover_runs(cell: Mapping[str, Json], seeds: list[int]) -> dict[str, np.ndarray]:
    """Train or play one team per seed, in either domain.

    Args:
        cell: `env_id` and any other arguments of `train`, env settings included. `learner` may
            also be "random" or "planner". `test_worlds` is a number of new worlds to test on.
        seeds: One per run.

    Returns:
        `shares` and `observed` as (runs, episodes), and with `test_worlds` also `tested`: each
        final team's mean share. The planner gives only `tested`.
    """
    arguments = dict(cell)
    n_worlds = whole_number("test_worlds", arguments.pop("test_worlds", 0), 0)
    learning = {name: arguments.pop(name) for name in _LEARNERS_OWN if name in arguments}
    playing = {
        name: arguments.pop(name) for name in ("episodes", "curriculum") if name in arguments
    }
    env_id = arguments.pop("env_id")
    learner = learning.get("learner")
    if "partners" in learning and (n_worlds or learner in ("random", "planner")):
        raise ValueError("partners are only for training: test a MixedTeam in your own function")
    if isinstance(partners := learning.get("partners"), Mapping):
        learning["partners"] = {_members(key): pool for key, pool in partners.items()}
    if isinstance(learning.get("start"), list | tuple):
        raise TypeError("a cell's start must be one team, since its runs are made in any order")
    layout = arguments.get("layout", make_config(env_id, {}).layout)
    settings = arguments | ({"layout": layout} if layout else {})
    if "curriculum" in playing:
        playing["curriculum"] = [(n, _for_runs(each, seeds)) for n, each in playing["curriculum"]]
    tests = [(run_seeds(seed, n_worlds), _for_runs(settings, seed)) for seed in seeds if n_worlds]

    if learner == "planner":
        if not n_worlds:
            raise ValueError('learner="planner" is only tested, so it needs test_worlds')
        tested = [planner_scores(env_id, fresh, **own) for fresh, own in tests]
        return {"tested": np.mean(tested, axis=1)}
    if learner == "random":
        training = run_random(env_id, seeds, **playing, **_for_runs(settings, seeds))
        tested = [run_random(env_id, fresh, 1, **own).shares for fresh, own in tests]
    else:
        training = train(env_id, seeds, **playing, **learning, **_for_runs(settings, seeds))
        tested = [
            evaluate(team, fresh) for team, (fresh, _) in zip(training.teams, tests, strict=False)
        ]
    arrays = {"shares": training.shares, "observed": training.observed}
    return arrays | ({"tested": np.mean(tested, axis=1).ravel()} if n_worlds else {})


def _members(key: str) -> Members:
    """A cell is JSON data, in which a key that was a tuple has become the text of a list."""
    return tuple(json.loads(key)) if isinstance(key, str) and key.startswith("[") else key


def _for_runs(settings: Mapping[str, Json], seeds: int | list[int]) -> dict[str, Json]:
    """Where the layout differs by world, a run's seed picks the one that it plays on."""
    return settings_of_worlds(settings, np.remainder(seeds, count_layouts(settings)))
