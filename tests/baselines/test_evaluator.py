from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pytest import approx

from baselines.neuroevolution import Evaluator
from baselines.neuroevolution import evaluator as evaluation
from tests.baselines.copies import through_shared_memory

ID, SEEDS = "rover_heterogeneous_v0", [7, 3, 5]
SMALL = {"n_rovers": 5, "max_cycles": 15, "hidden_size": 3}


def assert_same(scores, others):
    for mine, theirs in zip(scores, others, strict=True):
        assert_array_equal(mine, theirs)


@pytest.mark.parametrize(("shared", "n_networks"), [(True, 2), (False, 5)])
def test_each_score_is_that_of_the_candidates_team_in_a_parallel_env(shared, n_networks):
    evaluator = Evaluator(ID, shared=shared, **SMALL)
    assert evaluator.n_weights == n_networks * (13 * 3 + 4 * 2)
    candidates = 5 * evaluator.random_candidates(3, seed=0)
    scores = evaluator(candidates, SEEDS)
    assert scores.objectives.any()
    for index in np.ndindex(3, 3):
        team = evaluator.team(candidates[index[0]])
        assert_array_equal(team.weights[-1], candidates[index[0], -47:])
        env = team.make_env()
        observations, _ = env.reset(seed=SEEDS[index[1]])
        while env.agents:
            observations, *_ = env.step(team(observations))
        assert scores.system[index] == env.objectives().system
        assert scores.system_by_type[index] == approx([scores.system[index]])
        assert scores.share[index] == env.metrics()["team_score_share"]
        assert scores.objectives[index] == approx(env.objectives().difference)
        assert_array_equal(scores.positions[index], env.scene().rover_positions)


def test_scores_do_not_depend_on_threads_batches_or_earlier_calls(monkeypatch):
    alone = Evaluator(ID, n_threads=1, **SMALL)
    candidates = 5 * alone.random_candidates(7, seed=0)
    expected = alone(candidates, SEEDS)
    monkeypatch.setattr(evaluation, "_WEIGHTS_PER_BATCH", 1000)
    threaded = Evaluator(ID, n_threads=3, **SMALL)
    with ThreadPoolExecutor(2) as pool:
        for scores in pool.map(threaded, [candidates, candidates.tolist()] * 2, [SEEDS] * 4):
            assert_same(scores, expected)
    one = through_shared_memory(threaded)(candidates[4:5], SEEDS[1:2])
    assert_same(one, [field[4:5, 1:2] for field in expected])


def test_bad_candidates_are_named():
    evaluator = Evaluator(ID, **SMALL)
    with pytest.raises(ValueError, match=r"candidates must have shape \(2, 94\)"):
        evaluator(np.zeros((2, 93)), SEEDS)
    with pytest.raises(ValueError, match=r"candidates\[0, 0\]"):
        evaluator(np.full((2, 94), np.nan), SEEDS)
