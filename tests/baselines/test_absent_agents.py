"""Learners obey masks, and learn nothing from agents that are away."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from baselines import PPO, Network, Team, train
from baselines.neuroevolution import LEARNERS
from baselines.policies.controllers import Controllers
from rover_envs import credit, make_batch

CLASSIC = "rover_classic_v0"
HUNT = "predator_prey_v0"
LAST_IS_AWAY = {"leave_steps": [np.inf] * 3 + [0]}


@pytest.mark.parametrize("learner", ["paper", "ccea", "es", "ppo"])
def test_what_an_absent_agent_is_paid_changes_nothing(learner):
    def weights(bonus):
        def reward(scene, objectives):
            return objectives.difference + [0, 0, 0, bonus] * objectives.system[:, None]

        settings = {"n_rovers": 4, "team_size": 1, "max_cycles": 20, "layout": LAST_IS_AWAY}
        options = {"steps_per_update": 400} if learner == "ppo" else {}
        paid = {"reward_mode": credit.Batched(reward), "options": options}
        return train(CLASSIC, [0], 45, learner=learner, **paid, **settings).teams[0].weights

    assert_array_equal(weights(0), weights(-100))


@pytest.mark.parametrize("name", LEARNERS)
def test_a_learner_keeps_its_best_while_the_agent_is_away(name):
    search = LEARNERS[name](Network(3, 2, True), np.arange(2), [np.random.default_rng(0)])
    search.propose()
    search.learn(np.array([[-1.0, -1.0]]))
    before = search.best().copy()
    search.absent = np.array([[False, True]])
    for number in range(45):
        search.propose()
        search.learn(np.full((1, 2), float(number)))
    assert (search.best() == before).all(axis=2).tolist() == [[False, True]]


@pytest.mark.parametrize("sampled", [False, True])
def test_controllers_take_only_allowed_actions(sampled):
    rng = np.random.default_rng(0)
    network = Network(3, 4, True, 8, discrete=True, n_moves=5, sampled=sampled)
    controllers = Controllers(network, 50, 3, 9 * network.random_weights(rng, 3))
    mask = rng.random((50, 3, 8)) < 0.4
    mask[..., [2, 6]] = True
    seen = rng.normal(size=(50, 3, 3))
    actions = controllers.act(seen, mask)
    assert np.take_along_axis(mask, np.add(actions, [0, 5]), axis=2).all()
    assert not np.take_along_axis(mask, np.add(controllers.act(seen), [0, 5]), axis=2).all()


def test_a_team_and_ppo_obey_the_envs_masks():
    settings = {"n_predators": 4, "layout": LAST_IS_AWAY, "extras": ["action_mask"]}
    team = Team.pretrained(HUNT)
    batch = make_batch(HUNT, 2, **team.interface, **settings)
    act, observations = team.policy_for(batch), batch.reset(seed=0)[0]
    actions = np.array([act(observations) for _ in range(30)])
    assert actions[..., 2].any() and not actions[..., 3].any()

    class Watched(PPO):
        def advantages(self, samples):
            drawn.append(samples.draws[0].copy())
            return super().advantages(samples)

    drawn = []
    train(HUNT, [0], 1, learner=Watched, max_cycles=30, **settings)
    assert drawn[0][:, 2].any() and not drawn[0][:, 3].any()
