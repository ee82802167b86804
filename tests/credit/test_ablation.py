import numpy as np
import pytest
from pytest import approx

from baselines import Team
from predator_prey_env import EAST, STAY
from rover_envs import credit, evaluate

CLASSIC = "rover_classic_v0"


def stay(observations):
    return np.zeros((*observations.shape[:2], 2))


def test_rovers_that_stay_by_hand():
    """Rovers 0 and 1 are each enough for the POI of 1. Only rover 2 is at the POI of 3."""
    layout = {
        "rover_positions": [(5, 5), (5, 6), (25, 25)],
        "poi_positions": [(5, 5), (25, 25)],
        "poi_values": [1, 3],
    }
    settings = {"n_rovers": 3, "n_pois": 2, "team_size": 1, "layout": layout, "n_worlds": 2}
    found = credit.ablation(CLASSIC, stay, **settings)
    assert found.values == approx([0, 0, 0.75]) and not found.errors.any()
    found = credit.ablation(CLASSIC, stay, [("rover_0", "rover_1"), "rover"], **settings)
    assert found.values == approx([0.25, 1])
    assert found.groups[0] == ("rover_0", "rover_1")


def test_a_speaker_is_worth_the_capture_that_it_calls_in():
    """The fifth predator takes no side of the prey, but the fourth moves only if it hears one."""
    layout = {
        "prey_positions": [(5, 5)],
        "predator_positions": [(6, 5), (5, 4), (5, 6), (3, 5), (2, 5), (15, 15)],
    }

    class Listening:
        def policy_for(self, batch):
            def act(observations):
                actions = np.full(observations.shape[:2], STAY)
                actions[:, 3] = np.where(batch.heard()[:, 3, 4], EAST, STAY)
                return actions

            return act

    settings = {"n_predators": 6, "n_prey": 1, "prey_move_probability": 0, "max_cycles": 3}
    found = credit.ablation(
        "predator_prey_v0", Listening(), n_worlds=2, layout=layout, lossless=True, **settings
    )
    assert found.values.tolist() == [1, 1, 1, 1, 1, 0]


def test_it_is_the_paired_difference_of_two_evaluations():
    team = Team.pretrained("rover_hidden_v0")
    found = credit.ablation(team, groups=["uav"], n_worlds=40, seed=7)
    leave_steps = [0 if agent.startswith("uav") else np.inf for agent in team.agents]
    whole, without = (
        evaluate(team.env_id, team, seed=range(7, 47), **settings)["team_score_share"]
        for settings in ({}, {"layout": {"leave_steps": leave_steps}})
    )
    assert found.values == approx([(whole - without).mean()])
    assert found.errors == approx([(whole - without).std(ddof=1) / np.sqrt(40)])
    assert found.errors > 0


def test_a_policy_starts_each_play_with_the_same_memory():
    steps = []

    def drifting(observations):
        steps.append(None)
        return np.add(stay(observations), [1, np.sin(len(steps) / 7)])

    never_there = {"leave_steps": [0] + [np.inf] * 11}
    found = credit.ablation(
        CLASSIC, drifting, ["rover_0", "rover"], n_worlds=30, layout=never_there
    )
    assert found.values[0] == 0 < found.values[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"groups": "rover"}, "list"), ({"groups": ["uav"]}, "uav"), ({"n_worlds": 1}, "n_worlds")],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        credit.ablation(CLASSIC, **arguments)
