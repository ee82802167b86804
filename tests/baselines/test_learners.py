import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pytest import approx
from scipy import stats

from baselines.neuroevolution import LEARNERS, Learner, evaluate, run_random, train
from baselines.planner import planner_scores
from baselines.policies.network import Network
from tests.baselines.copies import through_shared_memory

ID = "rover_encouraged_v0"
SMALL = {"n_rovers": 6, "n_pois": 5, "max_cycles": 10}


def learner(name, types=(0,) * 300, **options):
    generators = [np.random.default_rng(0)]
    return LEARNERS[name](Network(8, 20), np.array(types), generators, **options)


def came_from(children, parents):
    """Cauchy(0, 0.5) has a median size of 0.5; two such steps have 1."""
    return np.median(abs(children - parents), axis=-1) < 0.7


def test_the_papers_learner_mutates_its_best_nine_times_in_ten():
    search = learner("paper")
    best = search.propose().copy()
    search.learn(np.full((1, 300), -5.0))  # even this ranks above networks not yet run
    assert_array_equal(search.best(), best)
    from_best = []
    for _ in range(30):
        from_best.append(came_from(search.propose(), best).mean())
        search.learn(np.full((1, 300), -9.0))
    assert np.mean(from_best) == approx(0.9 + 0.1 / 10, abs=0.015)
    assert_array_equal(search.best(), best)


def test_every_weight_gets_its_own_cauchy_noise():
    search = learner("paper", epsilon=0)
    parents = search.best()
    noise = (search.propose() - parents).ravel()
    assert stats.kstest(noise, stats.cauchy(scale=0.5).cdf).statistic < 0.02  # the clipped tail
    assert abs(stats.spearmanr(noise[:-1], noise[1:]).statistic) < 0.02


@pytest.mark.parametrize(("decay", "winner"), [(0, 0), (0.5, 1)])
def test_an_old_score_lasts_unless_scores_decay(decay, winner):
    search, tried = learner("paper", score_decay=decay), []
    for score in (10.0, 6.0):
        tried.append(search.propose().copy())
        search.learn(np.full((1, 300), score))
    assert_array_equal(search.best(), tried[winner])


def test_coevolution_scores_survivors_again_in_new_teams():
    search, generations = learner("ccea", population=4), []
    for episode in range(8):
        generations.append(search.propose()[0].copy())
        search.learn(np.full((1, 300), float(episode % 4)))
    same = (np.array(generations[:4])[:, None] == generations[4:]).all(axis=-1)
    assert same.sum(axis=1).mean(axis=1).tolist() == [0, 0, 1, 1]
    assert same[3].mean(axis=1) == approx([0.25] * 4, abs=0.1)


def test_the_strategy_moves_each_types_policy_by_its_own_scores():
    search = learner("es", types=[0] * 20 + [1] * 20)
    goals = np.repeat([1, -1], 20)
    for _ in range(400):
        search.learn(-((search.propose()[..., 0] - goals) ** 2))
    assert search.best()[0, :, 0] == approx(goals, abs=0.15)
    assert len(np.unique(search.best()[0], axis=0)) == 2


@pytest.mark.parametrize("name", LEARNERS)
def test_a_run_depends_on_its_own_seed_alone(name):
    together = train("rover_heterogeneous_v0", [3, 4, 5], 45, learner=name, **SMALL)
    alone = train("rover_heterogeneous_v0", np.array([4]), 45, learner=name, **SMALL)
    assert_array_equal(together.shares[1], alone.shares[0])
    assert_array_equal(together.teams[1].weights, alone.teams[0].weights)
    assert not np.array_equal(together.teams[0].weights, alone.teams[0].weights)
    assert_array_equal(run_random(ID, [3, 4], 5).shares[1], run_random(ID, [4], 5).shares[0])


@pytest.mark.parametrize("name", LEARNERS)
def test_training_beats_chance_and_the_untrained_team_on_new_worlds(name):
    fresh = range(100, 140)
    trained, untrained = (train(ID, [0], n, learner=name).teams[0] for n in (600, 1))
    bar = max(run_random(ID, fresh, 1).shares.mean(), evaluate(untrained, fresh).mean())
    assert evaluate(trained, fresh).mean() > bar + 0.03


@pytest.mark.parametrize("name", LEARNERS)
def test_a_copy_of_a_learner_carries_on_alone(name):
    def carry_on(search):
        for episode in range(25):
            search.learn(search.propose()[..., episode].astype(float))
        return search.best().copy()

    search = learner(name, types=[0] * 5)
    before = carry_on(search)
    copy = through_shared_memory(search)
    after = carry_on(copy)
    assert_array_equal(search.best(), before)
    assert_array_equal(carry_on(search), after)
    assert len(pickle.dumps(search)) < 3e6


@pytest.mark.parametrize("name", LEARNERS)
def test_a_warm_start_keeps_the_teams_network_and_senses(name):
    team = train(ID, [0], 5, learner="es", hidden_size=3, n_sectors=6, **SMALL).teams[0]
    assert team.network == Network(13, 3, True)
    still = {"paper": {}, "ccea": {"sigma": 0}, "es": {"learning_rate": 0}}[name]
    more = SMALL | {"n_rovers": 9}
    for warm in train(ID, [1, 2], 1, learner=name, options=still, start=team, **more).teams:
        assert (warm.network, warm.settings["log_readings"]) == (team.network, True)
        change = abs(warm.weights - team.weights[0])
        assert came_from(change, 0).mean() > 0.5 if name == "paper" else not change.any()
    with pytest.raises(ValueError, match="but start has 3"):
        train(ID, [0], 1, start=team, hidden_size=4)


def test_the_papers_learner_starts_every_member_from_the_team():
    search, weights = learner("paper", epsilon=1), np.full((1, 300, 200), 50, np.float32)
    search.start_from(weights)
    assert came_from(search.propose(), weights).all()


class Fixed(Learner):
    """Never learns, and notes the scores that it is told."""

    def __init__(self, network, types, generators, *, scores):
        super().__init__(network, types, generators)
        self.weights, self.scores = 4 * self.random_weights(len(types)), scores

    def propose(self):
        return self.weights

    best = propose

    def learn(self, scores):
        self.scores.append(scores)


def test_a_learner_of_ones_own_is_told_each_rovers_objective():
    scores = []
    result = train(ID, [3], 1, learner=Fixed, options={"scores": scores}, n_rovers=9)
    (team,) = result.teams
    env = team.make_env()
    observations, _ = env.reset(seed=3)
    while env.agents:
        observations, *_ = env.step(team(observations))
    assert scores[0][0] == approx(env.objectives().difference)
    assert scores[0].any()
    with pytest.raises(NotImplementedError, match="Fixed needs a start_from"):
        train(ID, [3], 1, learner=Fixed, options={"scores": []}, n_rovers=9, start=team)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_curriculum_changes_the_settings_and_keeps_what_was_learned(name):
    near, far = {"observation_radius": 1000}, {"observation_radius": 1e-3}
    curriculum = [(25, near), (3, far)]
    result = train(ID, [0, 1], 30, learner=name, curriculum=curriculum, **SMALL)
    first = train(ID, [0, 1], 25, learner=name, **SMALL | near)
    assert_array_equal(result.shares[:, :25], first.shares)
    assert result.observed[:, :25].all() and not result.shares[:, 25:28].any()
    assert result.teams[0].settings["observation_radius"] == 15
    assert not run_random(ID, [0], 30, curriculum=curriculum, **SMALL).shares[:, 25:28].any()


def test_a_shared_policy_goes_on_with_more_rovers():
    few = train(ID, [0], 20, learner="es", **SMALL | {"n_rovers": 2}).teams[0]
    grown = train(ID, [0], 21, learner="es", curriculum=[(20, {"n_rovers": 2})], **SMALL).teams[0]
    assert len(grown.agents) == 6
    assert abs(grown.weights - few.weights[0]).max() <= 0.0401  # one step of Adam


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"learner": "cea"}, "did you mean 'ccea'"),
        ({"options": {"epsilom": 0}}, "did you mean 'epsilon'"),
        ({"hidden_size": 0}, "hidden_size must be from 1"),
        ({"curriculum": [(2, {})]}, "the curriculum takes 2 episodes"),
        ({"episodes": 10**7, "curriculum": [(1, {"n_sectors": 8})]}, "must keep"),
        ({"episodes": 10**7, "curriculum": [(1, {"n_rovers": 8})]}, "number of rovers"),
        ({"seeds": 3}, "one seed per run"),
        ({"episodes": 0}, "episodes must be from 1"),
        ({"episodes": 10**8, "seeds": range(100)}, "would need 74.5 GiB"),
        ({"options": {"population": 1000}, "n_rovers": 10_000, "seeds": [0, 1]}, "would need"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        train(**{"env_id": ID, "seeds": [0], "episodes": 1} | arguments)


@pytest.mark.parametrize("task", ["required", "encouraged", "heterogeneous", "classic"])
def test_the_planner_earns_all_of_a_world_with_room_and_time(task):
    roomy = {"n_rovers": 6, "n_pois": 4, "poi_layout": "corners", "max_cycles": 80}
    assert planner_scores(f"rover_{task}_v0", [0, 1], **roomy) == approx([1, 1])
