"""Gradients are checked against finite differences of plain numpy and scipy."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gymnasium import spaces
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.optimize import approx_fprime
from scipy.special import log_softmax

from baselines.gradient import PPO
from baselines.gradient.exploration import Categorical, Gaussian
from baselines.gradient.model import Model
from baselines.gradient.ppo import discounted
from baselines.neuroevolution import Network, evaluate, run_random, train

CLASSIC = "rover_classic_v0"


def ppo(seeds=(0,), episodes=10, env_id=CLASSIC, **arguments):
    return train(env_id, seeds, episodes, learner="ppo", **arguments)


@pytest.mark.parametrize(("n_hidden", "n_layers", "n_samples"), [(5, 2, 7), (17, 1, 130)])
def test_the_model_and_its_gradient_match_plain_products(n_hidden, n_layers, n_samples):
    rng = np.random.default_rng(0)
    network = Network(3, n_hidden, True, 2, n_layers=n_layers, rectified=True)
    weights = rng.normal(size=network.n_weights).astype(np.float32).astype(float)
    inputs, slopes = rng.normal(size=(n_samples, 3)), rng.normal(size=(2, n_samples))

    def plain(weights):
        units = inputs
        for depth, layer in enumerate(network.layers_of(weights)):
            units = (np.maximum(units, 0) if depth else units) @ layer[:-1] + layer[-1]
        return units.T

    model = Model(network, 2, 200, rng)
    model.set_actor(network.layers_of(weights))
    model.forward(rng.normal(size=(200, 3)))
    model.backward(rng.normal(size=(2, 200)))  # nothing of a longer call may be left
    assert_allclose(model.forward(inputs), plain(weights), atol=1e-4)
    model.backward(slopes)
    model.layers = model.gradient
    expected = approx_fprime(weights, lambda each: (plain(each) * slopes).sum())
    assert_allclose(network.weights_of(model.actor()), expected, atol=1e-3)


def test_the_gaussians_slopes_are_those_of_its_density_and_of_its_actions_entropy():
    outputs, rng = np.array([0.8, -0.3, -0.5, 0.2]), np.random.default_rng(0)
    policy, many = Gaussian(spaces.Box(-1, 1, (2,))), outputs[:, None].repeat(200_000, 1)
    draws = policy.draw(many, rng)
    assert_allclose([draws.mean(1), draws.std(1)], [outputs[:2], np.exp(outputs[2:])], atol=0.01)
    found = policy.assess(many, draws)

    def density(at):
        return stats.norm(at[:2], np.exp(at[2:])).logpdf(draws[:, 0]).sum()

    def entropy(at):
        nodes, weights = np.polynomial.hermite_e.hermegauss(40)
        squeeze = np.log(np.cosh(at[:2, None] + np.exp(at[2:, None]) * nodes) ** -2)
        return at[2:].sum() + np.average(squeeze.sum(0), weights=weights)

    assert found.log_chances[0] - np.log(2 * np.pi) == pytest.approx(density(outputs))
    assert_allclose(found.slopes[:, 0], approx_fprime(outputs, density), atol=1e-5)
    assert_allclose(found.entropy_slopes.mean(1), approx_fprime(outputs, entropy), atol=0.02)


def test_the_categoricals_draws_and_slopes_follow_a_softmax_for_each_part():
    rng, policy = np.random.default_rng(0), Categorical(spaces.MultiDiscrete([3, 2]))
    outputs = np.array([0.5, -1, 0, 2, 1])
    draws = policy.draw(outputs[:, None].repeat(50_000, 1), rng)

    def logs(at):
        return np.concatenate([log_softmax(at[:3]), log_softmax(at[3:])])

    shares = np.concatenate([np.bincount(part) for part in policy.actions(draws).T]) / 50_000
    assert_allclose(shares, np.exp(logs(outputs)), atol=0.01)
    found = policy.assess(outputs[:, None], np.array([[1], [0]]))
    assert found.log_chances[0] == pytest.approx(logs(outputs)[[1, 3]].sum())
    slopes = approx_fprime(outputs, lambda at: logs(at)[[1, 3]].sum())
    assert_allclose(found.slopes[:, 0], slopes, atol=1e-5)
    slopes = approx_fprime(outputs, lambda at: -(np.exp(logs(at)) * logs(at)).sum())
    assert_allclose(found.entropy_slopes[:, 0], slopes, atol=1e-5)


def test_a_sample_stops_pushing_once_its_chance_has_moved_far_enough():
    learner = PPO(None, [0], [None], entropy_bonus=0)
    learner._exploration = Gaussian(spaces.Box(-1, 1, (1,)))
    ratios, advantages = np.array([1.1, 1.3, 0.7, 1.3, 0.7]), np.array([2, 2, 2, -2, -2])
    columns = np.array([advantages, [3] * 5, -0.5 - np.log(ratios), [1] * 5])  # a draw of 1
    means, _, critic = 5 * learner._slopes(np.zeros((3, 5)), columns)
    assert_allclose([means, critic], [[2.2, 0, 1.4, -2.6, 0], [3] * 5])
    assert discounted(np.array([1.0, 2, 4]), 0.5).tolist() == [3, 4, 4]


@pytest.mark.parametrize(
    ("env_id", "settings"),
    [(CLASSIC, {}), ("rover_depleting_v0", {"actions": "discrete", "signal_size": 2})],
)
def test_it_learns(env_id, settings):
    result = ppo([0], 1000, env_id, options={"steps_per_update": 8000}, **settings)
    random = run_random(env_id, [0], 100, poi_change_fraction=1, **settings).shares.mean()
    assert result.shares[0, -100:].mean() > 2 * random
    assert evaluate(result.teams[0], range(100)).mean() > 2 * random


def test_a_reward_at_the_end_is_not_discounted_away():
    late = {"episodes": 150, "reward_timing": "episode"}
    undiscounted = ppo(**late, options={"discount": 1, "gae_lambda": 1})
    assert_array_equal(ppo(**late).shares, undiscounted.shares)
    assert not np.array_equal(ppo(**late, options={"discount": 0.8}).shares, undiscounted.shares)


def test_a_run_depends_on_its_seed_alone_and_plays_its_own_layout():
    maps, counts = np.random.default_rng(0).uniform(0, 30, (2, 10, 2)), []
    small = {"options": {"steps_per_update": 1500}, "hidden_size": 6}  # 3 episodes an update
    both = ppo([4, 5], layout={"poi_positions": maps}, progress=counts.append, **small)
    assert counts == [3, 3, 3, 1] * 2 and both.shares.shape == (2, 10)

    def alone(run):
        return ppo([4 + run], layout={"poi_positions": maps[run]}, **small)

    with ThreadPoolExecutor(2) as pool:
        for run, result in enumerate(pool.map(alone, range(2))):
            assert_array_equal(result.shares[0], both.shares[run])
            assert_array_equal(result.teams[0].weights, both.teams[run].weights)


def test_teams_pass_between_learners_and_sizes():
    stages = [(4, {"n_rovers": 6, "max_cycles": 9})]
    first = ppo(env_id="rover_hidden_v0", curriculum=stages, hidden_size=7, n_layers=3).teams[0]
    assert first.network == Network(28, 7, True, 2, n_layers=3, rectified=True)
    assert first.settings["observe_type"]
    for learner in ("ppo", "es"):
        still = {"learner": learner, "start": first, "options": {"learning_rate": 0}}
        again = train("rover_hidden_v0", [1], 3, n_rovers=20, **still).teams[0]
        assert_allclose(again.weights[19], first.weights[0], atol=1e-4)


def test_rewards_of_any_form_train_alike_and_none_at_all_do_no_harm():
    vectors = ppo(episodes=150, vector_rewards=True)
    assert_array_equal(vectors.shares, ppo(episodes=150).shares)
    nothing = ppo(episodes=150, observation_radius=1e-3, team_size=12)
    assert not nothing.shares.any() and np.isfinite(nothing.teams[0].weights).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"options": {"discont": 0.5}}, "discount"),
        ({"options": {"discount": 2}}, "discount"),
        ({"n_layers": 0}, "n_layers"),
        ({"hidden_size": 100_000}, "GiB"),
        ({"max_cycles": 10**7}, "GiB"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        ppo(**arguments)


def test_a_team_of_sigmoids_is_no_start():
    with pytest.raises(ValueError, match="rectified"):
        ppo(start=train(CLASSIC, [0], 1, learner="es").teams[0])
