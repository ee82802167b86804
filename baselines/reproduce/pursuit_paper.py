"""Fig. 1.6 of Abramson and Mittu, with captures beside coordination quality."""

from functools import cache
from operator import itemgetter

import numpy as np

from baselines import openmas
from baselines.experiments.figures import Experiment, Points
from baselines.experiments.sweep import Cell

RUNS = 1000
# Training is a lottery under the paper's rule, so each run draws one of several networks.
N_NETWORKS = 10


@cache
def _network(rule: str, n_predators: int, seed: int) -> openmas.Network:
    return openmas.train({"n_predators": n_predators}, seed, rule)


def pursuit_runs(cell: Cell, seeds: list[int]) -> dict[str, np.ndarray]:
    """One episode per seed. `policy` names a walk or a TD rule."""
    policy, n_predators = cell["policy"], cell["n_predators"]
    settings = {"n_predators": n_predators}
    if policy in openmas.WALKS:
        return openmas.evaluate(policy, settings, seeds)
    arrays: dict[str, np.ndarray] = {}
    drawn = np.remainder(seeds, N_NETWORKS)
    for number in np.unique(drawn).tolist():
        network, own = _network(policy, n_predators, number), drawn == number
        for name, values in openmas.evaluate(network, settings, np.compress(own, seeds)).items():
            arrays.setdefault(name, np.zeros(len(seeds)))[own] = values
    return arrays


def _panel(title: str, metric: str) -> Points:
    return Points(
        title,
        base={"env_id": "predator_prey_v0"},
        series={name: {"policy": name} for name in ("td", "paper", "drift", "memory", "random")},
        x_label="predators",
        xs={n: {"n_predators": n} for n in (7, 8, 9)},
        y_label=metric.replace("_", " "),
        measures={metric: itemgetter(metric)},
    )


_PANELS = [_panel("Coordination quality", "coordination"), _panel("Captures", "captured_share")]
FIGURES = {"pursuit-fig6": Experiment(pursuit_runs, _PANELS, RUNS, batch_size=RUNS)}
