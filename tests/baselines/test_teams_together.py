"""Teams that meet in one env: as partners, in a mixed team, and in the measures of credit."""

import pickle

import cloudpickle
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rover_envs
from baselines import MixedTeam, evaluate, train
from baselines.experiments.rover_runs import rover_runs
from baselines.experiments.sweep import sweep
from baselines.neuroevolution import LEARNERS
from rover_envs import RandomPlay, credit
from tests.baselines.test_checkpoints import assert_same

CLASSIC = "rover_classic_v0"
TYPED = "rover_heterogeneous_v0"
SMALL = {"n_rovers": 4, "n_pois": 3, "max_cycles": 20, "team_size": 1}


def team_of(env_id, **settings):
    return train(env_id, [0], 2, learner="es", **settings).teams[0]


def test_a_copy_of_a_team_with_features_can_be_the_change():
    team = team_of(CLASSIC, features={"x": lambda scene: scene.rover_positions[..., 0]}, **SMALL)
    copy = pickle.loads(cloudpickle.dumps(team))
    assert credit.measure(team, change=copy, n_worlds=2).responsiveness.value == 0


def test_sensors_by_type_are_not_forced_on_a_team_without_them():
    plain = team_of(TYPED, n_rovers=4)
    dim = team_of(TYPED, n_rovers=4, rovers={"blue": {"sensor_range": 3}})
    for one, other in (plain, dim), (dim, plain):
        with pytest.raises(ValueError, match="needs rovers="):
            MixedTeam({"blue": one}, others=other)
        with pytest.raises(ValueError, match="needs rovers="):
            train(TYPED, [0], 1, start=one, partners={"blue": other}, n_rovers=4)
        with pytest.raises(ValueError, match="needs rovers="):
            credit.measure(one, change=other, n_worlds=2)
    assert MixedTeam({"blue": dim}, others=RandomPlay()).interface == dim.interface


def test_the_caller_prevails_over_sensors_by_type_in_any_env():
    dim = team_of(TYPED, rovers={"blue": {"sensor_range": 3}})
    own = evaluate(dim, range(8), sensor_range=50)
    plain = rover_envs.evaluate(TYPED, dim, seed=range(8), sensor_range=50)
    assert_array_equal(own, plain["team_score_share"])
    assert dim.make_env().config.rovers["blue"]["sensor_range"] == 3


def test_the_caller_settles_a_setting_in_which_partners_differ():
    pool = [team_of(CLASSIC, sensor_range=each, **SMALL) for each in (3, 4)]
    team = team_of(CLASSIC, partners={"rover_0": pool}, sensor_range=5, **SMALL)
    assert team.interface["sensor_range"] == 5


def test_a_team_brings_its_sensors_to_an_ablation_in_the_env_of_another():
    dim = team_of(CLASSIC, sensor_range=3, **SMALL)
    groups = np.array(["rover_0", "rover_2"])
    found = credit.ablation(team_of(CLASSIC, **SMALL), dim, groups, n_worlds=8)
    assert found.values.any()
    assert_array_equal(found.values, credit.ablation(dim, None, groups, n_worlds=8).values)


def test_a_checkpoint_takes_names_beside_tuples_and_knows_their_order(tmp_path):
    partners = {"rover_0": RandomPlay(), ("rover_1", "rover_2"): RandomPlay(1)}
    kept = train(CLASSIC, [0], 3, partners=partners, checkpoint=tmp_path, **SMALL)
    assert_same(kept, train(CLASSIC, [0], 3, partners=partners, **SMALL))
    reordered = dict(reversed(partners.items()))
    with pytest.raises(ValueError, match="other partners"):
        train(CLASSIC, [0], 3, partners=reordered, checkpoint=tmp_path, **SMALL)


@pytest.mark.parametrize(
    ("env_id", "partner"), [(CLASSIC, "rover_0"), ("predator_prey_v0", "predator_0")]
)
def test_a_learner_beside_partners_studies_the_objectives_of_its_own_agents(env_id, partner):
    studied = []

    class Studious(LEARNERS["es"]):
        def study(self, experience):
            studied.append(experience)

    settings = SMALL | {"world_size": 8} if env_id == CLASSIC else {"max_cycles": 20}
    train(env_id, [0], 1, learner=Studious, partners={partner: RandomPlay()}, **settings)
    ((_, _, rewards, _, objectives),) = studied
    assert objectives.difference.shape == rewards[:, 0].shape
    if env_id == CLASSIC:
        assert rewards.any()
        assert np.allclose(rewards.sum(axis=1), objectives.difference_by_type.sum(axis=2))


def test_a_random_partner_acts_anew_in_each_episode():
    moves = []

    def note(world):
        moves.append(world.rover_positions[0, 0].tobytes())

    layout = {"rover_positions": [(15, 15)] * 4, "rover_headings": [0] * 4}
    settings = SMALL | {"max_cycles": 1, "layout": layout, "dynamics": note}
    train(CLASSIC, [0], 5, partners={"rover_0": RandomPlay()}, **settings)
    assert len(set(moves)) == 5


def test_a_cell_takes_any_policy_as_the_partner_of_a_tuple(tmp_path):
    partners = {("rover_0", "rover_1"): MixedTeam({"rover": RandomPlay()})}
    cell = {"env_id": CLASSIC, "episodes": 3, "partners": partners, **SMALL}
    ((_, seeds, arrays),) = sweep(rover_runs, [cell], runs=2, store=tmp_path, n_workers=1)
    alone = train(CLASSIC, seeds, 3, partners=partners, **SMALL)
    assert_array_equal(arrays["shares"], alone.shares)
