"""Rewards of a user's own, coalitions and Shapley values, against brute-force replay."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rover_envs import credit, make_batch
from tests.reference import rovers_credit as reference
from tests.reference import rovers_scoring as scoring
from tests.rovers.auditing import audit, facts_of, played
from tests.rovers.driving import close, placed_batch, stay
from tests.rovers.random_scenarios import COUNTERFACTUAL_MODES, SEEDS, random_scoring


def batch_of(seed, n_worlds=2, **settings):
    return make_batch("rover_classic_v0", n_worlds, **random_scoring(seed) | settings)


def arbitrary_changes(keys, world, step, n_rovers, n_pois):
    generator = np.random.default_rng([world, step])
    changes = {
        "positions": generator.uniform(0, 10, (n_rovers, 2)).astype(np.float32).astype(float),
        "absent": generator.random((n_rovers, n_rovers)) < 0.3,
        "pois": generator.random((n_rovers, n_pois)) < 0.7,
    }
    return {key: changes[key] for key in keys}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("keys", ["positions", "absent", "absent pois", "positions absent pois"])
def test_any_counterfactual_that_a_function_describes(keys, seed):
    audit_described(random_scoring(seed), keys.split(), seed)


def audit_described(settings, keys, seed):
    def changes(world, step):
        return arbitrary_changes(keys, world, step, len(batch.agents), batch.config.n_pois)

    def describe(scene):
        worlds = [changes(world, step) for world, step in enumerate(scene.step)]
        return {key: np.array([each[key] for each in worlds]) for key in keys}

    def expected(scenario, history, world):
        steps = {step: changes(world, step) for step in range(len(history.paths[0]))}
        by_type = reference.described(scenario, history, steps)
        return by_type if scenario.vector_rewards else by_type.sum(axis=1)

    batch = make_batch(
        "rover_classic_v0", 2, **settings | {"reward_mode": credit.Difference(describe)}
    )
    audit(batch, seed, expected, sensors=False)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mode", COUNTERFACTUAL_MODES)
def test_the_named_counterfactuals(mode, seed):
    audit(batch_of(seed, reward_mode=mode), seed, sensors=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_removing_each_rover_from_its_own_counterfactual_is_d(seed):
    itself = credit.Difference(lambda scene: {"absent": np.eye(len(ours.agents), dtype=bool)})
    ours = batch_of(seed, reward_mode=itself)
    _, built_in = played(batch_of(seed, reward_mode="difference"), seed)
    assert_allclose(played(ours, seed)[1], built_in, atol=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_batched_reward_pays_the_change_in_its_objective(seed):
    def shaped(scene, objectives):
        return objectives.difference + objectives.local / 2 + scene.step[:, None] + 1

    def expected(scenario, history, world):
        by_type = scoring.difference(scenario, history) + scoring.local(scenario, history) / 2
        return by_type.sum(axis=1) + len(history.paths[0])

    batch = batch_of(seed, reward_mode=credit.Batched(shaped), vector_rewards=False)
    audit(batch, seed, expected, sensors=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_coalitions_and_shapley_values(seed):
    episode = played(batch_of(seed, 1, record_trajectories=True), seed)[0].episode()
    facts = facts_of(episode)
    members = np.array(list(product([False, True], repeat=len(episode.rover_types))))
    worths = [reference.coalition(*facts, np.flatnonzero(team)) for team in members]
    close(credit.coalitions(episode, members), worths)

    values, errors = credit.shapley(episode)
    close(values, reference.shapley(*facts))
    close(values.sum(), episode.objectives.system)
    assert not errors.any()


def test_sampled_shapley_values_are_within_their_errors():
    starts = np.c_[np.linspace(10, 13.9, 14), np.full(14, 10)]
    starts[-1] = 29, 29
    settings = {"max_cycles": 1, "team_size": 3, "record_trajectories": True}
    batch, _ = placed_batch(starts, [(10, 10)], **settings)
    stay(batch)
    values, errors = credit.shapley(batch.episode(), n_orders=400)
    assert values[-1] == errors[-1] == 0  # it affects nothing
    assert errors[:-1].all()
    close(values.sum(), batch.objectives().system[0])

    batch, _ = placed_batch(starts[:-1], [(10, 10)], **settings)
    stay(batch)
    exact = reference.shapley(*facts_of(batch.episode()))
    assert 0.3 < np.sqrt(np.mean(((values[:-1] - exact) / errors[:-1]) ** 2)) < 2
