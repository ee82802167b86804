"""What was learned survives a warm start and an interruption."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from baselines import Team, evaluate, train
from tests.sampling import sampled

CLASSIC = "rover_classic_v0"


@pytest.mark.parametrize("learner", ["paper", "ccea", "es", "ppo"])
@pytest.mark.parametrize("episodes", sampled([1, 3000], 1))
def test_a_warm_start_keeps_a_good_team_good(learner, episodes):
    team, worlds = Team.pretrained(CLASSIC), range(300)
    warm = train(CLASSIC, [0], episodes, learner=learner, start=team).teams[0]
    assert evaluate(warm, worlds).mean() > evaluate(team, worlds).mean() - 0.05


def test_a_warm_start_still_improves_a_weak_team():
    weak = train(CLASSIC, [0], 1, learner="es").teams[0]
    warm = train(CLASSIC, [1], 2000, learner="es", start=weak).teams[0]
    assert evaluate(warm, range(200)).mean() > evaluate(weak, range(200)).mean() + 0.1


@pytest.mark.parametrize("learner", ["paper", "ccea", "es"])
def test_each_run_takes_steps_that_suit_its_own_start(learner):
    small = train(CLASSIC, [0], 1, learner="es").teams[0]
    large = Team(CLASSIC, small.settings, small.agents, small.network, 50 * small.weights)
    together = train(CLASSIC, [1, 2], 45, learner=learner, start=[large, small]).teams[1]
    alone = train(CLASSIC, [2], 45, learner=learner, start=small).teams[0]
    assert_array_equal(together.weights, alone.weights)


def stop_after(n_episodes):
    played = []

    def progress(count):
        played.append(count)
        if sum(played) >= n_episodes:
            raise KeyboardInterrupt

    return progress


def test_ctrl_c_carries_the_curves_and_teams_so_far():
    with pytest.raises(KeyboardInterrupt) as stopped:
        train(CLASSIC, [0, 1], 50, learner="es", progress=stop_after(2 * 20))
    so_far, expected = stopped.value.training, train(CLASSIC, [0, 1], 20, learner="es")
    assert_array_equal(so_far.shares[:, :20], expected.shares)
    assert np.isnan(so_far.shares[:, 20:]).all() and np.isnan(so_far.observed[:, 20:]).all()
    assert_array_equal(so_far.teams[1].weights, expected.teams[1].weights)
    assert "`training`" in stopped.value.__notes__[0]


def test_runs_that_had_finished_are_whole():
    arguments = {"learner": "ppo", "options": {"steps_per_update": 1000}}  # 2 episodes a round
    with pytest.raises(KeyboardInterrupt) as stopped:
        train(CLASSIC, [0, 1, 2], 6, progress=stop_after(8), **arguments)
    so_far = stopped.value.training
    assert np.isfinite(so_far.shares).sum(axis=1).tolist() == [6, 2, 0]
    assert len(so_far.teams) == 2
    assert_array_equal(
        so_far.teams[0].weights, train(CLASSIC, [0], 6, **arguments).teams[0].weights
    )


def test_an_error_in_the_middle_of_an_episode_carries_them_too():
    steps = []

    def failing(world):
        steps.append(None)
        if len(steps) > 100:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError) as stopped:
        train(CLASSIC, [0], 9, learner="es", dynamics=failing, curriculum=[(5, {"n_rovers": 3})])
    so_far = stopped.value.training
    assert np.isfinite(so_far.shares).sum() == 2
    assert len(so_far.teams[0].agents) == 12
