"""What scores a rover episode again says why it cannot do so for a hunt."""

from functools import partial

import pytest

from rover_envs import counterfactual, credit, make_env

FUNCTIONS = {
    "counterfactual": partial(counterfactual, remove=[0]),
    "shapley": credit.shapley,
    "coalitions": partial(credit.coalitions, members=[[True] * 8]),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_hunt_is_refused_with_the_reason(name):
    env = make_env("predator_prey_v0", record_trajectories=True)
    env.reset(seed=0)
    with pytest.raises(TypeError, match=rf"{name}\(\) has no meaning on predator/prey.*block"):
        FUNCTIONS[name](env.episode())
    with pytest.raises(TypeError, match=rf"{name}\(\) takes a rover env's episode\(\), not Batch"):
        FUNCTIONS[name](env)
