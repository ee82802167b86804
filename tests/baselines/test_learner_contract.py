"""Every learner, built in or not, goes through one contract on both domains."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rover_envs
from baselines import PPO, Learner, Team, evaluate, run_random, score, train
from baselines.experiments.rover_runs import rover_runs
from baselines.neuroevolution import Evaluator
from rover_envs import make_batch

HUNT = "predator_prey_v0"
SHORT = {"max_cycles": 12, "grid_size": 5, "n_prey": 1}


class Watcher(Learner):
    def __init__(self, network, types, generators, *, log):
        super().__init__(network, types, generators)
        self.weights = 4 * self.random_weights(len(types))
        self.log = log

    def propose(self):
        return self.weights

    best = propose

    def study(self, experience):
        self.experience = experience

    def learn(self, scores):
        self.log.append((self.experience, scores))


@pytest.mark.parametrize(
    ("env_id", "settings"),
    [
        ("rover_typed_v0", {"vector_rewards": True, "observation_radius": 20}),
        ("rover_classic_v0", {"end_when_done": True, "observation_radius": 15, "n_pois": 2}),
        (HUNT, SHORT | {"max_cycles": 300, "n_predators": 12}),
    ],
)
def test_a_learner_can_study_the_episode_that_it_is_scored_on(env_id, settings):
    log, seeds = [], [3, 4, 5]
    team = train(env_id, seeds, 2, learner=Watcher, options={"log": log}, **settings).teams[0]
    experience, scores = log[0]  # which the second episode must not have overwritten
    batch = make_batch(env_id, 3, **team.settings)
    observations, _ = batch.reset(seed=seeds)
    running, total = np.ones(3, bool), 0
    for number in range(experience.actions.shape[1]):
        assert_array_equal(experience.observations[:, number], observations)
        assert_array_equal(experience.running[:, number], running)
        observations, rewards, terminated, truncated, _ = batch.step(experience.actions[:, number])
        assert_array_equal(experience.rewards[:, number], rewards)
        running = ~(terminated | truncated)[:, 0]
        total += np.atleast_3d(rewards).sum(axis=2)
    assert not batch.n_running and scores.any()
    assert_allclose(scores, total, atol=1e-12)
    assert_array_equal(experience.objectives.system, batch.objectives().system)


def test_ppo_can_be_passed_and_subclassed():
    class Idle(PPO):
        def advantages(self, samples):
            return np.zeros_like(samples.rewards)

    def weights(learner, episodes=3, **options):
        result = train(HUNT, [0], episodes, learner=learner, options=options, **SHORT)
        return result.teams[0].weights

    assert_array_equal(weights(PPO), weights("ppo"))
    assert_array_equal(weights(Idle, entropy_bonus=0), weights(PPO, learning_rate=0))
    assert not np.array_equal(weights(PPO), weights(PPO, learning_rate=0))


@pytest.mark.parametrize(("env_id", "goes_on"), [(HUNT, True), ("rover_classic_v0", False)])
def test_ppo_values_what_a_time_limit_cuts_off(env_id, goes_on):
    """With no rewards and a critic that always says 1, an advantage is 0.5 × what follows, − 1."""
    found = []

    class Constant(PPO):
        def prepare(self, stages):
            super().prepare(stages)
            last = self._model.layers[-1]
            last[...] = 0
            last[self.network.n_hidden, self._exploration.n_outputs] = 1

        def advantages(self, samples):
            samples.rewards[...] = 0
            found.append(super().advantages(samples))
            return found[-1]

    options = {"discount": 0.5, "gae_lambda": 0}
    train(env_id, [0], 2, learner=Constant, options=options, max_cycles=3)
    assert found[0][:, 0].tolist() == [-0.5, -0.5, -0.5 if goes_on else -1]


@pytest.mark.parametrize("learner", ["paper", "ccea", "es", "ppo"])
def test_a_hunting_run_depends_on_its_own_seed_alone(learner):
    crowded = SHORT | {"n_predators": 14, "max_cycles": 60, "message_size": 2}
    together = train(HUNT, [3, 4], 25, learner=learner, **crowded)
    alone = train(HUNT, [4], 25, learner=learner, **crowded)
    assert_array_equal(together.teams[1].weights, alone.teams[0].weights)
    assert_array_equal(together.observed[1], alone.shares[0])
    assert evaluate(alone.teams[0], range(30))[7] == evaluate(alone.teams[0], [7])


@pytest.mark.parametrize(
    ("learner", "episodes", "seeds"),
    [("ppo", 1500, [0]), pytest.param("es", 20_000, [0, 1, 2], marks=pytest.mark.thorough)],
)
def test_trained_predators_capture_far_more_than_random_ones(learner, episodes, seeds):
    teams = train(HUNT, seeds, episodes, learner=learner, reward_mode="local", max_cycles=50).teams
    assert score(HUNT, teams).iqm > 0.3
    assert score(HUNT, rover_envs.RandomPlay()).iqm < 0.01


def test_saved_predators_play_again(tmp_path):
    team = Team.pretrained(HUNT)
    Team("unknown_v0", team.settings, team.agents, team.network, team.weights).save(tmp_path / "t")
    loaded = Team.load(tmp_path / "t")
    env = loaded.make_env()
    observations, _ = env.reset(seed=5)
    while env.agents:
        observations, *_ = env.step(loaded(observations))
    assert env.metrics()["steps"] < 100
    played = rover_envs.evaluate(HUNT, team, seed=[5])
    assert env.metrics() == {name: played[name][0] for name in env.metrics()}
    assert evaluate(loaded, range(100), n_predators=12).mean() > 0.8


def test_sweeps_and_optimisers_take_predators():
    crowded = SHORT | {"n_predators": 14, "max_cycles": 60}
    cell = {"env_id": HUNT, "learner": "random", "episodes": 4, "test_worlds": 8} | crowded
    arrays = rover_runs(cell, [0, 1])
    assert_array_equal(arrays["shares"][1], run_random(HUNT, [1], 4, **crowded).shares[0])
    assert rover_runs(cell | {"learner": "es"}, [0])["tested"].shape == (1,)
    evaluator = Evaluator(HUNT, **crowded)
    candidates = evaluator.random_candidates(3, seed=0)
    scores = evaluator(candidates, range(10))
    assert_array_equal(scores.share[2], evaluate(evaluator.team(candidates[2]), range(10)))
    assert scores.share.any() and scores.positions.shape == (3, 10, 14, 2)
