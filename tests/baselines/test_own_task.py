"""Teams, learners and sweeps on a task with variables and features of a user's own."""

import json
import subprocess
import sys

import cloudpickle
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import rover_envs
from baselines import MixedTeam, Team, evaluate, score, train
from baselines.experiments.rover_runs import rover_runs
from baselines.experiments.sweep import sweep
from examples import own_task
from rover_envs import make_batch, register

CLASSIC, PREY = "rover_classic_v0", "predator_prey_v0"


def drain(world):
    world.variables["fuel"] -= world.random.uniform()[:, None]


TASK = {"variables": {"fuel": ("agent", 3)}, "dynamics": drain, "max_cycles": 10}
FEATURES = {
    "fuel": lambda scene: scene.variables["fuel"],
    "empty": lambda scene: scene.variables["fuel"] < 0,
}
SWAPPED = dict(reversed(FEATURES.items()))


@pytest.fixture(params=[CLASSIC, PREY])
def domain(request):
    return request.param


@pytest.fixture
def team(domain):
    return train(domain, [0], 2, features=FEATURES, **TASK).teams[0]


@pytest.fixture
def loaded(team, tmp_path):
    team.save(tmp_path / "team.npz")
    return Team.load(tmp_path / "team.npz")


@pytest.mark.parametrize("learner", ["paper", "ccea", "es", "ppo"])
def test_every_learner_is_given_the_features(domain, learner):
    plain, own = (
        train(domain, [0], 2, learner=learner, features=features, **TASK).teams[0]
        for features in (None, FEATURES)
    )
    assert own.network.n_inputs == plain.network.n_inputs + 2
    assert own.make_env().observation_names[-2:] == ("fuel", "empty")


def test_a_team_brings_its_features_to_any_id(domain, team, own_id):
    register(own_id, domain, **TASK)
    assert team.interface["features"] == FEATURES
    copied = cloudpickle.loads(cloudpickle.dumps(team))
    assert copied.policy_for(make_batch(own_id, **team.interface))
    assert_array_equal(score(own_id, copied).shares[0, :4], evaluate(team, 10**9 + np.arange(4)))
    assert len(train(own_id, [0, 1], 1, start=[team, copied]).teams) == 2
    with pytest.raises(KeyError, match="no variable 'fuel'"):
        score(domain, team)
    with pytest.raises(ValueError, match="variables, dynamics would change the benchmark's task"):
        score(domain, team, variables=TASK["variables"], dynamics=drain)


def test_a_loaded_team_asks_for_its_features_again(domain, team, loaded):
    assert "features" not in json.loads(json.dumps(loaded.interface))
    for use in (
        lambda: loaded.make_env(dynamics=drain),
        lambda: evaluate(loaded, [0], dynamics=drain),
        lambda: evaluate(loaded, [0], dynamics=drain, features=SWAPPED),
        lambda: score(domain, loaded),
        lambda: rover_envs.evaluate(domain, loaded, 2, features=SWAPPED, **TASK),
        lambda: loaded.policy_for(make_batch(domain, **loaded.interface)),
        lambda: train(domain, [0], 1, start=loaded, **TASK),
    ):
        with pytest.raises(ValueError, match="give features="):
            use()
    again = evaluate(loaded, range(8), dynamics=drain, features=FEATURES)
    assert_array_equal(again, evaluate(team, range(8)))
    batch = make_batch(domain, features=FEATURES, **loaded.interface, **TASK)
    observations, _ = batch.reset(seed=0)
    assert_array_equal(loaded.policy_for(batch)(observations), team.policy_for(batch)(observations))


def test_a_loaded_team_takes_the_features_of_an_id(domain, team, loaded, own_id):
    register(own_id, domain, features=FEATURES, **TASK)
    assert_array_equal(score(own_id, loaded).shares, score(own_id, team).shares)
    warm = train(own_id, [0, 1], 1, start=[loaded, team]).teams[0]
    assert warm.interface == team.interface


def test_teams_with_the_same_features_play_together(domain, team, loaded):
    copied = cloudpickle.loads(cloudpickle.dumps(team))
    mixed = MixedTeam({team.agents[0]: loaded, team.agents[1]: copied}, others=team)
    together, alone = (rover_envs.evaluate(domain, each, 4, **TASK) for each in (mixed, team))
    assert_array_equal(together["team_score"], alone["team_score"])
    with pytest.raises(ValueError, match="needs features="):
        MixedTeam({team.agents[0]: team}, others=train(domain, [0], 1).teams[0])


def test_a_team_without_features_plays_an_id_without_its_features(domain, own_id):
    register(own_id, domain, features=FEATURES, **TASK)
    plain = Team.pretrained(domain)
    assert plain.differences(rover_envs.make_config(own_id, plain.interface).interface) == []
    assert "features" in plain.differences(rover_envs.make_config(own_id, {}).interface)
    assert_array_equal(
        score(own_id, plain).shares[0, :4], evaluate(plain, 10**9 + np.arange(4), **TASK)
    )


def test_a_sweep_takes_them_to_its_workers_and_tells_their_order(tmp_path):
    base = {"env_id": CLASSIC, "episodes": 3, "team_size": 1, **TASK}
    cells = [base | {"features": features} for features in (FEATURES, SWAPPED)]
    results = list(sweep(rover_runs, cells, runs=1, store=tmp_path, n_workers=1))
    for cell, (_, seeds, arrays) in zip(cells, results, strict=True):
        assert_array_equal(arrays["shares"], train(seeds=seeds, **cell).shares)
    assert not np.array_equal(results[0][2]["shares"], results[1][2]["shares"])


def test_a_checkpoint_knows_its_features_and_their_order(tmp_path):
    def trained(features):
        return train(CLASSIC, [0], 3, checkpoint=tmp_path, features=features, **TASK).teams[0]

    first = trained(FEATURES)
    again = trained(FEATURES)
    assert_array_equal(again.weights, first.weights)
    assert again.interface == first.interface
    for other in (SWAPPED, FEATURES | {"empty": FEATURES["fuel"]}):
        with pytest.raises(ValueError, match=r"other .*settings"):
            trained(other)


def test_the_examples_task_by_hand(own_id):
    own_task.register_task()
    # The first drives east at the boulder at (9, 9), and the second north along the wall.
    layout = {"rover_positions": [(4.5, 9), (0, 0)], "rover_headings": [0, np.pi / 2]}
    variables = {"battery": ("agent", 3.5)}
    batch = make_batch(own_task.ENV_ID, n_rovers=2, team_size=1, layout=layout, variables=variables)
    observations, _ = batch.reset(seed=0)
    assert batch.observation_names[-3:] == ("boulder_0", "boulder_1", "battery")
    expected = np.array([(3 / 4.5, 0, 3.5 / 40), (3 / 18, -3 / 18, 3.5 / 40)])
    assert observations[0, :, -3:] == pytest.approx(expected, abs=1e-6)
    for _ in range(6):
        observations = batch.step([[(1, 0), (1, 0)]]).observations
    assert batch.scene().rover_positions[0] == pytest.approx(np.array([(5.5, 9), (0, 4)]), abs=1e-5)
    assert batch.scene().variables["battery"][0] == pytest.approx([-0.5, -0.5])
    assert not observations.any()


@pytest.mark.thorough
def test_the_example_learns_and_draws(tmp_path):
    subprocess.run([sys.executable, own_task.__file__, "--out", tmp_path], check=True)
    shares = json.loads((tmp_path / "summary.json").read_text())
    assert shares["trained"] > 2 * shares["random"]
    assert Image.open(tmp_path / "episode.png").width > 500
    assert Team.load(tmp_path / "team.npz").settings["variables"] == {"battery": ["agent", 40]}
