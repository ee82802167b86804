"""The communication studies: their runs, and their tests of whether a channel is used."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from baselines.experiments.parallel import run_seeds
from baselines.neuroevolution import evaluate, train
from baselines.reproduce import communication
from baselines.reproduce.scrambling import channel_scores, from_other_worlds
from rover_envs import make_batch

HUNT = {"share_sightings": False, "message_size": 4, "lossless": True, "ttl": 1}
SMALL = HUNT | {"grid_size": 7, "max_cycles": 20}
PAY = {"reward_mode": "local", "shaping_reward": 0.02, "collision_penalty": 0}


def test_predators_learn_and_a_run_depends_on_its_own_seed_alone():
    def runs(episodes, seeds):
        cell = {"env_id": "predator_prey_v0", "episodes": episodes, "test_worlds": 64}
        learner = {"learner": "ppo", "options": {"steps_per_update": 4096}}
        return communication.channel_runs(cell | learner | SMALL | PAY, seeds)

    together, alone = runs(1500, [0, 1]), runs(1500, [1])
    assert together["intact"].min() > runs(1, [0])["intact"][0] + 0.15
    assert {name: each[1] for name, each in together.items()} == alone


def test_only_the_chosen_entries_of_running_worlds_are_traded():
    array = np.arange(8).reshape(4, 1, 2)
    traded = from_other_worlds(array, [1], np.array([0, 1, 3]))
    assert traded[:, 0].tolist() == [[0, 7], [2, 1], [4, 5], [6, 3]]
    assert_array_equal(array.ravel(), range(8))


@pytest.mark.parametrize(("listens", "falsified"), [(True, 0), (False, 1)])
def test_a_false_channel_stops_only_a_team_that_needs_it(listens, falsified):
    """The last predator must step east in one world and west in the other. The first can tell."""
    layout = {
        "prey_positions": [(10, 10)],
        "predator_positions": [
            [(10 + d, 10), (10, 9), (10, 11), (10 - 2 * d, 10)] for d in (1, -1)
        ],
    }
    settings = {"n_predators": 4, "n_prey": 1, "prey_move_probability": 0, "max_cycles": 2}
    batch = make_batch("predator_prey_v0", 2, layout=layout, **HUNT, **settings)
    names = batch.observation_names

    def policy(observations):
        actions, prey_dx = np.zeros((2, 4, 2), int), observations[..., names.index("prey_0_dx")]
        actions[:, 0, 1] = np.where(prey_dx[:, 0] < 0, 1, 2)
        east, west = (observations[:, 3, names.index(f"heard_symbol_{n}")] > 0 for n in (1, 2))
        if not listens:
            east, west = prey_dx[:, 3] > 0, prey_dx[:, 3] < 0
        actions[:, 3, 0] = 3 * east + 4 * west
        return actions

    channel = [place for place, name in enumerate(names) if "symbol" in name]
    scores = channel_scores(batch, [0, 1], SimpleNamespace(policy_for=lambda _: policy), channel)
    assert scores == {"intact": 1, "scrambled": falsified, "garbled": falsified}


@pytest.mark.parametrize(
    ("level", "changed"),
    [
        ({}, []),
        ({"when_observed": "flag"}, ["scrambled"]),
        ({"announce_headings": True}, ["scrambled"]),
        ({"signal_size": 2}, ["scrambled", "garbled"]),
    ],
)
def test_each_rover_channel_is_found_and_intact_is_the_plain_score(level, changed):
    arguments = {"env_id": "rover_classic_v0", "episodes": 30, "learner": "es", "team_size": 1}
    arrays = communication.channel_runs(arguments | level | {"test_worlds": 16}, [3])
    (team,) = train(seeds=[3], **arguments, **level).teams
    assert arrays["intact"] == evaluate(team, run_seeds(3, 16)).mean()
    assert [name for name in arrays if arrays[name] != arrays["intact"]] == changed
