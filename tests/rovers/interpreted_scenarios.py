"""Seeded random scenarios against the plain reference."""

import numpy as np
import pytest

from rover_envs import counterfactual, make_batch, make_env
from tests.reference import rovers_credit as credit
from tests.reference import rovers_scoring as scoring
from tests.rovers.auditing import audit, facts_of, played
from tests.rovers.driving import close, step
from tests.rovers.random_scenarios import (
    ESCORT,
    ESCORT_WITH_LOCAL,
    SEEDS,
    lattice,
    random_scoring,
    random_sensing,
    with_an_open_team,
    with_closest_passes,
    with_few_features,
    with_large_teams,
)


def classic(settings, n_worlds=2, **more):
    return make_batch("rover_classic_v0", n_worlds, **settings | more)


@pytest.mark.parametrize("seed", SEEDS)
def test_everything_together(seed):
    audit(classic(random_scoring(seed) | random_sensing(seed)), seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_few_features_at_a_time(seed):
    audit(classic(with_few_features(random_scoring(seed), seed)), seed, sensors=False)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("closest", [False, True])
def test_open_teams(closest, seed):
    settings = with_an_open_team(random_scoring(seed) | random_sensing(seed), seed + 1, 2)
    if closest:
        settings = with_closest_passes(settings) | {"reward_mode": "dpp"}
    audit(classic(settings), seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_rules_of_your_own(seed):
    audit(classic(random_scoring(seed, ("flat", ESCORT, ESCORT_WITH_LOCAL))), seed, sensors=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_ties(seed):
    settings = random_scoring(seed) | random_sensing(seed) | {"observation_radius": 4}
    audit(classic(settings, dynamics=lattice, frame="world", sectors="edged"), seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_dpp_with_large_teams(seed):
    settings = random_scoring(seed, ("required", "flat", "product", "encouraged", ESCORT))
    audit(classic(with_large_teams(settings, seed), 1), seed, sensors=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_closest_passes(seed):
    audit(classic(with_closest_passes(random_scoring(seed))), seed, sensors=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_pettingzoo_env(seed):
    settings = random_scoring(seed) | {"record_trajectories": True, "scale_rewards": False}
    env, generator, paid = make_env("rover_classic_v0", **settings), np.random.default_rng(seed), 0
    env.reset(seed=seed)
    while env.agents:
        rewards = step(env, generator.uniform(-1, 1, (len(env.agents), 2)))[1]
        paid = paid + np.array([rewards[agent] for agent in env.possible_agents])
    facts = facts_of(env.episode())
    assert scoring.is_over(*facts)
    close(paid, credit.objective(*facts, settings["reward_mode"]))


@pytest.mark.parametrize("seed", SEEDS)
def test_counterfactuals(seed):
    episode = played(classic(random_scoring(seed), record_trajectories=True), seed)[0].episode(1)
    scenario, history = facts_of(episode)
    assert counterfactual(episode) == episode.objectives.system

    cast, name = scoring.real_cast(scenario, history), scenario.rover_types[-1]
    close(
        counterfactual(episode, remove=[0]), scoring.system_with(scenario, history, cast[1:]).sum()
    )
    first, last = history.poi_paths[0], history.poi_paths[-1]
    changed = counterfactual(episode, replace={0: first}, add=[last] * 2, add_types=[name] * 2)
    cast = [(cast[0][0], first), *cast[1:], (name, last), (name, last)]
    close(changed, scoring.system_with(scenario, history, cast).sum())


@pytest.mark.parametrize("name", ["depleting", "hidden", "ordered", "timed", "moving", "typed"])
def test_the_scenario_ids(name):
    crowded = {"world_size": 8, "start_fraction": 1, "max_cycles": 23, "n_rovers": 6, "n_pois": 3}
    [episode] = audit(make_batch(f"rover_{name}_v0", 1, observation_radius=4, **crowded), 0)
    assert episode.batch.metrics()["team_score"] > 0
