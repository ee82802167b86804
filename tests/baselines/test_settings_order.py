"""The caller, then the starting team, then the id, then the learner's preference."""

import pytest
from numpy.testing import assert_array_equal

import rover_envs
from baselines import Team, evaluate, score, train
from baselines.benchmark import TEST_SEEDS
from baselines.experiments.rover_runs import rover_runs
from rover_envs import learning_settings, make_batch, register

CLASSIC = "rover_classic_v0"
INTERFACE = {
    "sensor_range": 3.0,
    "senses": ["poi"],
    "sensor_noise": 0.1,
    "action_noise": 0.2,
    "announce_headings": True,
    "comm_range": 4.0,
    "loss_probability": 0.5,
}


@pytest.fixture
def own_id(monkeypatch):
    monkeypatch.setattr("rover_envs.api.registry._REGISTRY", {**rover_envs.api.registry._REGISTRY})
    monkeypatch.setattr("rover_envs.api.registry._LISTENERS", [])
    register("own_v0", CLASSIC, memory_steps=4, log_readings=False)
    return "own_v0"


def test_an_id_prevails_over_a_learner_and_the_caller_over_both(own_id):
    def trained(**settings):
        own = train(own_id, [0], 1, learner="ppo", **settings).teams[0].settings
        return own["memory_steps"], own["log_readings"], own["observe_time"], own["scale_rewards"]

    assert trained() == (4, False, True, True)
    assert trained(memory_steps=2, observe_time=False, scale_rewards=False) == (2, *[False] * 3)
    assert learning_settings(own_id)["log_readings"] is False
    warm = train(own_id, [0], 1, learner="ppo", start=Team.pretrained(CLASSIC)).teams[0]
    assert (warm.settings["memory_steps"], warm.settings["log_readings"]) == (1, True)


def test_a_warm_start_keeps_the_whole_interface():
    team = train(CLASSIC, [0], 1, **INTERFACE).teams[0]
    warm = train(CLASSIC, [1], 1, start=team, sensor_noise=0.3).teams[0]
    assert {name: warm.interface[name] for name in INTERFACE} == INTERFACE | {"sensor_noise": 0.3}
    with pytest.raises(ValueError, match="differ in sensor_noise"):
        train(CLASSIC, [0, 1], 1, start=[team, warm])


def test_a_warm_start_keeps_what_one_type_senses():
    rovers = {"near": {"count": 3, "sensor_range": 2.0}, "far": {"count": 2}}
    team = train(CLASSIC, [0], 1, learner="es", rovers=rovers).teams[0]
    more = {"near": {"count": 4}, "far": {"count": 4}}
    warm = train(CLASSIC, [0], 1, learner="es", start=team, rovers=more).teams[0]
    assert warm.make_env().config.tables().rovers[0].sensor_range == 2


def test_a_team_is_scored_with_its_own_range_unless_the_caller_says():
    full = Team.pretrained(CLASSIC)
    short = Team(
        CLASSIC, full.settings | {"sensor_range": 3}, full.agents, full.network, full.weights
    )
    expected = evaluate(short, TEST_SEEDS)
    assert_array_equal(score(CLASSIC, short).shares[0], expected)
    assert_array_equal(rover_envs.evaluate(CLASSIC, short, 200)["team_score_share"], expected)
    assert score(CLASSIC, short, sensor_range=None) == score(CLASSIC, full)
    assert expected.mean() < score(CLASSIC, full).iqm / 2


@pytest.mark.parametrize("change", [{"log_readings": False}, {"frame": "world"}])
def test_a_batch_of_another_interface_is_refused(change):
    team = Team.pretrained(CLASSIC)
    batch = make_batch(CLASSIC, 2, **team.interface | change)
    with pytest.raises(ValueError, match=f"trained with {next(iter(change))}="):
        team.policy_for(batch)
    assert team.policy_for(batch, strict=False)(batch.reset(seed=0)[0]).shape == (2, 12, 2)


@pytest.mark.parametrize("learner", ["paper", "ppo"])
def test_a_curriculum_that_fills_the_run_is_tested_on_the_plain_task(learner):
    easy = {"team_size": 1, "observation_radius": 1000}
    cell = {"env_id": CLASSIC, "learner": learner, "episodes": 5, "curriculum": [(5, easy)]}
    arrays = rover_runs(cell | {"test_worlds": 20}, [0])
    assert arrays["observed"].min() == 1
    assert arrays["tested"] < 0.5
    team = train(seeds=[0], **cell).teams[0]
    assert team.settings["team_size"] == 3
