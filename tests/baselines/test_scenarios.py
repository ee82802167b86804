"""Learners, teams and sweeps on scenarios, and with a user's own code."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pytest import approx

from baselines.experiments.rover_runs import rover_runs
from baselines.experiments.sweep import sweep
from baselines.neuroevolution import Evaluator, Team, evaluate, run_random, train
from rover_envs import TeamRule, credit, register
from rover_envs.api import registry

ID = "rover_classic_v0"
# The rovers start in a corner, from where they finish the one POI at different steps.
ENDING = {
    "n_pois": 1,
    "team_size": 1,
    "world_size": 10,
    "observation_radius": 2,
    "rover_region": (0, 0, 1, 1),
    "end_when_done": True,
    "max_cycles": 150,
}
SCENARIOS = {
    "types and vectors": ("rover_typed_v0", {"vector_rewards": True, "observe_type": True}),
    "discrete": (ID, {"actions": "discrete", "score_start": True}),
    "symbols": (ID, {"actions": "discrete", "signal_size": 3}),
    "ending": (ID, ENDING),
}
MAPS = {"poi_positions": [[[15, 15]], [[0, 0]], [[15, 16]]], "poi_values": [5]}
ON_MAPS = {"n_pois": 1, "max_cycles": 3, "layout": MAPS}  # the second is out of reach


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_REGISTRY", dict(registry._REGISTRY))
    monkeypatch.setattr(registry, "_LISTENERS", [])


def played(team, seed, **changes):
    env = team.make_env(**changes)
    observations, _ = env.reset(seed=seed)
    while env.agents:
        observations, *_ = env.step(team(observations))
    return env


def reloaded(team, folder):
    team.save(folder / "team.npz")
    return Team.load(folder / "team.npz")


@pytest.mark.parametrize(("env_id", "settings"), SCENARIOS.values(), ids=SCENARIOS)
def test_a_run_depends_on_its_seed_alone_and_its_team_plays_on(env_id, settings, tmp_path):
    together = train(env_id, [3, 4, 5], 20, learner="es", **settings)
    alone = train(env_id, [4], 20, learner="es", **settings)
    assert_array_equal(together.shares[1], alone.shares[0])
    assert_array_equal(together.teams[1].weights, alone.teams[0].weights)
    by_chance = [run_random(env_id, seeds, 20, **settings).shares for seeds in (range(5), [4])]
    assert_array_equal(by_chance[0][4], by_chance[1][0])
    team = reloaded(alone.teams[0], tmp_path)
    assert team.make_env().config == alone.teams[0].make_env().config
    shares = [played(team, seed).metrics()["team_score_share"] for seed in range(6)]
    assert evaluate(team, range(6)).tolist() == shares
    assert any(shares)


@pytest.mark.parametrize(("env_id", "settings"), SCENARIOS.values(), ids=SCENARIOS)
def test_objectives_are_those_at_each_worlds_own_end(env_id, settings):
    evaluator = Evaluator(env_id, shared=False, reward_mode="local", **settings)
    (candidate,) = 5 * evaluator.random_candidates(1, seed=0)
    scores = evaluator([candidate], range(8))
    envs = [played(evaluator.team(candidate), seed) for seed in range(8)]
    assert scores.objectives[0] == approx(np.array([env.objectives().local for env in envs]))
    assert_array_equal(scores.system_by_type[0], [env.objectives().system_by_type for env in envs])
    assert scores.objectives.any()
    assert settings is not ENDING or len({int(env.scene().step) for env in envs}) > 2


def test_a_shared_policy_takes_any_number_of_each_type():
    team = train("rover_typed_v0", [0], 2, learner="es").teams[0]
    assert len(played(team, 0, n_rovers=30).possible_agents) == 30
    rovers = {"scout": {"count": 1}, "digger": {"count": 9}, "hauler": {"count": 2}}
    assert evaluate(team, [0], rovers=rovers).shape == (1,)
    fewer = [(2, {"n_rovers": 6})]
    grown = train("rover_typed_v0", [0], 3, learner="es", rovers=rovers, curriculum=fewer)
    assert "digger_8" in grown.teams[0].agents


def test_each_run_has_its_own_map(tmp_path):
    result = train(ID, [0, 1, 2], 5, **ON_MAPS)
    assert result.shares.all(axis=1).tolist() == [True, False, True]
    scene = played(reloaded(result.teams[2], tmp_path), 0).scene()
    assert scene.poi_positions.tolist() == [[15, 16]]
    evaluator = Evaluator(ID, n_threads=4, **ON_MAPS)
    scores = evaluator(evaluator.random_candidates(5, seed=0), [7, 8, 9])
    assert (scores.system > 0).tolist() == [[True, False, True]] * 5
    for learner in ("paper", "random", "planner"):
        cell = {"env_id": ID, "episodes": 2, "learner": learner, "test_worlds": 2} | ON_MAPS
        assert (rover_runs(cell, [4, 3, 7, 8])["tested"] > 0).tolist() == [False, True, False, True]


def wind(world):
    world.rover_positions[..., 0] += 0.25


def flat(attendance, value, terms):
    return 1.0, value, True


@pytest.mark.thorough
def test_dynamics_and_rules_inside_types_are_asked_for_again(tmp_path):
    pois = {"own": {"count": 3, "team_rule": TeamRule(flat)}, "plain": {"count": 3}}
    team = train(ID, [0], 2, pois=pois, dynamics=wind).teams[0]
    loaded = reloaded(team, tmp_path)
    with pytest.raises(ValueError, match=r"pois\['own'\]\['team_rule'\], which must be passed"):
        evaluate(loaded, [0], dynamics=wind)
    with pytest.raises(ValueError, match="give dynamics="):
        loaded.make_env(pois=pois)
    assert_array_equal(
        evaluate(loaded, range(4), pois=pois, dynamics=wind), evaluate(team, range(4))
    )


def local_of_episode(episode):
    return episode.objectives.local


LOCAL = credit.Batched(lambda scene, objectives: objectives.local)
REWARDS = {
    "function": ({"reward_mode": local_of_episode}, "local"),
    "batched": ({"reward_mode": LOCAL}, "local"),
    "named": ({"reward_mode": f"{__name__}:LOCAL"}, "local"),
    "vector": (
        {"reward_mode": credit.Batched(lambda _, o: o.local_by_type), "vector_rewards": True},
        "local",
    ),
    "difference": (
        {"reward_mode": credit.Difference(lambda scene: {"absent": np.eye(12, dtype=bool)})},
        "difference",
    ),
}


@pytest.mark.parametrize(("settings", "built_in"), REWARDS.values(), ids=REWARDS)
def test_a_reward_of_ones_own_teaches_what_its_built_in_twin_does(settings, built_in, tmp_path):
    cells = [
        {"env_id": ID, "episodes": 15} | each for each in (settings, {"reward_mode": built_in})
    ]
    own, twin = (sweep(rover_runs, [cell], runs=2, store=tmp_path)[0] for cell in cells)
    assert_array_equal(own.arrays["shares"], twin.arrays["shares"])
    team = train(ID, [0], 2, **settings).teams[0]
    assert_array_equal(evaluate(reloaded(team, tmp_path), [1, 2]), evaluate(team, [1, 2]))


def test_a_team_outlives_its_registered_id(tmp_path):
    register("mine_v0", ID, n_rovers=5, pois={"a": {"count": 2}, "b": {"count": 3}})
    team = train("mine_v0", [0], 2).teams[0]
    expected = evaluate(team, range(5))
    del registry._REGISTRY["mine_v0"]
    assert_array_equal(evaluate(reloaded(team, tmp_path), range(5)), expected)


@pytest.mark.thorough
def test_a_registered_id_counts_in_a_sweep_and_reaches_its_workers(tmp_path):
    def by_name(cell, seeds):
        return rover_runs({"env_id": f"{cell['task']}_v0", "episodes": 1}, seeds)

    def observed(function, cell, runs):
        (result,) = sweep(function, [cell], runs=runs, store=tmp_path, batch_size=1)
        return result.arrays["observed"].ravel().tolist()

    cell = {"env_id": "mine_v0", "episodes": 1}
    for radius, share in ((100, 1), (1e-3, 0)):
        register(
            "mine_v0",
            ID,
            observation_radius=radius,
            reward_mode=credit.Batched(lambda _, o: o.local),
        )
        assert observed(rover_runs, cell, runs=2) == [share] * 2
        assert observed(by_name, {"task": "mine"}, runs=1) == [share]
    register("other_v0", ID)
    observed(rover_runs, cell, runs=2)
    assert len(list(tmp_path.rglob("*.npz"))) == 6
