"""Teams and the OpenMAS agents, with a radio range for each predator."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from baselines import Team, openmas
from baselines.policies.network import Network
from baselines.policies.team import evaluate
from rover_envs import evaluate as evaluate_policy
from rover_envs import make_batch

HUNT = "predator_prey_v0"
SETTINGS = {"n_predators": 4, "comm_range": np.array([0, 2.5, 7, 12]), "max_cycles": 10}


@pytest.fixture
def team(tmp_path):
    batch = make_batch(HUNT, **SETTINGS)
    network = Network(n_inputs=1, n_hidden=4).fitted_to(batch)
    weights = np.tile(np.random.default_rng(0).normal(size=network.n_weights), (4, 1))
    Team(HUNT, vars(batch.config), batch.agents, network, weights).save(tmp_path / "team.npz")
    return Team.load(tmp_path / "team.npz")


def test_a_saved_team_carries_its_ranges(team):
    assert team.interface["comm_range"] == team.make_env().config.comm_range == (0, 2.5, 7, 12)
    brought = evaluate_policy(HUNT, team, 4, n_predators=4, max_cycles=10)
    assert_equal(brought, evaluate_policy(HUNT, team, 4, **SETTINGS))
    assert team.policy_for(make_batch(HUNT, **SETTINGS))
    with pytest.raises(ValueError, match=r"trained with comm_range=\(0.0, 2.5, 7.0, 12.0\)"):
        team.policy_for(make_batch(HUNT, n_predators=4))


def test_another_number_of_predators_needs_other_ranges(team):
    for play in (
        lambda **changes: team.make_env(**changes),
        lambda **changes: evaluate(team, [0], **changes),
        lambda **changes: evaluate_policy(HUNT, team, 1, max_cycles=10, **changes),
    ):
        with pytest.raises(ValueError, match=r"each of the 6 predators\. A trained team brings"):
            play(n_predators=6)
        play(n_predators=6, comm_range=7)
        play(n_predators=6, comm_range=range(6))


def test_the_openmas_agents_hear_by_each_senders_range():
    def played(ranges):
        return openmas.evaluate("random", {"comm_range": ranges, "max_cycles": 50}, range(4))

    assert_equal(played([7] * 8), played(7))
    one_speaker = played([20] + [0] * 7)
    in_range = one_speaker["messages_received"] + one_speaker["messages_lost"]
    assert_array_equal(in_range, 7 * one_speaker["steps"])
    assert_array_equal(one_speaker["fragments"], 1)
