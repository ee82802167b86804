"""The scripted policies and the evaluator, where agents are away."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from baselines import openmas
from baselines.neuroevolution import Evaluator
from baselines.planner import Planner, planner_scores
from rover_envs import make_batch, play_out, rollout

CLASSIC = "rover_classic_v0"
TURNOVER = {"team_range": (5, 8), "join_probability": 0.1, "leave_probability": 0.01}


@pytest.mark.parametrize("env_id", [CLASSIC, "rover_timed_v0"])
def test_the_planner_plays_as_if_absent_rovers_did_not_exist(env_id):
    starts = np.random.default_rng(0).uniform(10, 20, (12, 2))
    scores = []
    for n, leave in (12, [np.inf] * 6 + [0] * 6), (6, [np.inf] * 6):
        layout = {"rover_positions": starts[:n], "rover_headings": [0] * n, "leave_steps": leave}
        scores.append(planner_scores(env_id, range(3), n_rovers=n, layout=layout))
    assert scores[0].min() > 0
    assert_array_equal(*scores)


def test_the_planner_uses_rovers_that_join():
    batch = make_batch(CLASSIC, 2, layout={"join_steps": np.full(12, 5)})
    _, info = play_out(batch, Planner().policy_for(batch), batch.reset(seed=0)[0])
    assert info["team_score_share"].min() > 0.5


@pytest.mark.parametrize("walk", ["random", "memory"])
def test_openmas_predators_stay_while_they_are_away(walk):
    batch = make_batch("predator_prey_v0", 20, max_cycles=300, **TURNOVER)
    act = openmas.Predators(walk).policy_for(batch)

    def checked(observations):
        moves = act(observations)
        assert not moves[~batch.scene().predator_active].any()
        return moves

    *_, (_, last) = rollout(batch, checked, batch.reset(seed=0)[0])
    assert last.info["team_score_share"].mean() > 0.2


def test_openmas_counts_only_the_steps_of_those_who_are_there():
    settings = {"layout": {"leave_steps": [np.inf] + [0] * 7}, "max_cycles": 500}
    idle = openmas.evaluate("random", settings, range(20))["idle_share"]
    assert idle.mean() == pytest.approx(1 / 5, abs=0.02)


def test_openmas_learns_nothing_from_a_predator_that_is_away():
    settings = {"layout": {"leave_steps": [0] * 8}, "max_cycles": 20}
    short, long = (openmas.train(settings, n_episodes=n) for n in (1, 5))
    assert_array_equal(short.output, long.output)


def test_an_evaluator_gives_each_world_its_own_schedule():
    leave = np.repeat([[0], [np.inf]], 12, axis=1)
    crowded = {"world_size": 6, "max_cycles": 5}
    own = Evaluator(CLASSIC, layout={"leave_steps": leave}, **crowded)
    plain = Evaluator(CLASSIC, **crowded)
    weights = np.zeros((1, own.n_weights), np.float32)
    scores, expected = (each(weights, [0, 1])[0] for each in (own, plain))
    assert expected.min() > 0
    assert_array_equal(scores, expected * [0, 1])
