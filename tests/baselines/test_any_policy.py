"""Each kind of policy goes wherever a policy goes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from baselines import Team, openmas, score
from baselines.benchmark import TEST_SEEDS
from baselines.planner import Planner
from baselines.play import play
from rover_envs import RandomPlay, credit, evaluate

CLASSIC = "rover_classic_v0"
HUNT = "predator_prey_v0"


class Circling:
    """Its memory is the number of steps that it has taken."""

    def __init__(self):
        self.steps = 0

    def __call__(self, observations):
        self.steps += 1
        return np.broadcast_to([1, np.sin(self.steps / 7)], (*observations.shape[:2], 2))


class Recurrent:
    def policy_for(self, batch):
        return Circling()


def circling():
    inner = Circling()
    return lambda observations: inner(observations)


POLICIES = {
    "rover team": (CLASSIC, lambda: Team.pretrained(CLASSIC)),
    "planner": (CLASSIC, Planner),
    "random rovers": (CLASSIC, RandomPlay),
    "object with memory": (CLASSIC, Circling),
    "closure with memory": (CLASSIC, circling),
    "policy_for": (CLASSIC, Recurrent),
    "predator team": (HUNT, lambda: Team.pretrained(HUNT)),
    "OpenMAS": (HUNT, lambda: openmas.Predators("memory")),
    "random predators": (HUNT, RandomPlay),
}


@pytest.mark.parametrize(("env_id", "new"), POLICIES.values(), ids=POLICIES)
def test_a_second_play_starts_as_the_first_did(env_id, new):
    found = credit.measure(env_id, new(), change=0, n_worlds=4, max_cycles=30, reward_mode="local")
    assert not found.own.any() and not found.others.any()
    moved = credit.measure(env_id, new(), change=0.5, n_worlds=8, max_cycles=30)
    assert moved.own.any()


@pytest.mark.parametrize(("env_id", "new"), POLICIES.values(), ids=POLICIES)
def test_a_video_shows_the_episode_that_evaluate_scores(env_id, new, tmp_path):
    share = play(env_id, new(), tmp_path / "play.gif", seed=3, max_cycles=15)
    assert share == evaluate(env_id, new(), 1, seed=3, max_cycles=15)["team_score_share"]
    with Image.open(tmp_path / "play.gif") as video:
        assert video.n_frames == 16


@pytest.mark.parametrize("name", [name for name in POLICIES if name != "planner"])
def test_evaluate_and_score_play_the_same_worlds(name):
    env_id, new = POLICIES[name]
    shares = score(env_id, [new()] * 2).shares
    assert_array_equal(shares[0], shares[1])
    assert_array_equal(shares[0], evaluate(env_id, new(), len(TEST_SEEDS))["team_score_share"])
