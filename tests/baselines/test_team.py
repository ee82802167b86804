from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pytest import approx

from baselines import storage
from baselines.neuroevolution import Team, evaluate, train


@pytest.fixture(scope="module")
def team():
    return train("rover_heterogeneous_v0", [0], 20, learner="es", n_rovers=9).teams[0]


def test_a_loaded_team_plays_a_parallel_env_as_it_plays_a_batch(team, tmp_path):
    team.save(tmp_path / "new folder" / "team")
    loaded = Team.load(tmp_path / "new folder" / "team")
    env = loaded.make_env()
    assert env.config == team.make_env().config
    observations, _ = env.reset(seed=5)
    while env.agents:
        observations, *_ = env.step(loaded(observations))
    assert env.metrics()["team_score_share"] == evaluate(team, [5])[0] > 0


def test_observations_may_be_lists_and_of_some_agents(team):
    observations, _ = team.make_env().reset(seed=0)
    actions = team({"green_1": observations["green_1"].tolist()})
    assert list(actions) == ["green_1"]
    assert_array_equal(actions["green_1"], team(observations)["green_1"])
    with pytest.raises(ValueError, match="unknown agent 'rover_0'"):
        team({"rover_0": observations["green_1"]})
    with pytest.raises(ValueError, match="green_1 must have shape"):
        team({"green_1": [0] * 8})


def test_a_team_stored_in_format_1_opens():
    # All weights are 0 but the four from the hidden units to "forward", which are 1.
    team = Team.load(Path(__file__).parent / "stored" / "team_v1.npz")
    actions = team(team.make_env().reset(seed=0)[0])
    assert actions["rover_0"] == approx([np.tanh(1), 0], abs=1e-4)


def test_a_reward_of_ones_own_is_asked_for_again(tmp_path):
    def reward(episode):
        return episode.objectives.local

    train("rover_classic_v0", [0], 1, reward_mode=reward).teams[0].save(tmp_path / "team.npz")
    team = Team.load(tmp_path / "team.npz")
    with pytest.raises(ValueError, match="must be passed again"):
        team.make_env()
    assert team.make_env(reward_mode=reward).config.reward_mode is reward


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: np.savez(path, weights=[1]), "not a saved rover team"),
        (lambda path: np.savez(path, header=np.array([{}], object)), "pickle"),
        (lambda path: storage.save(path, "sweep run", 1, {}), "holds a sweep run"),
        (lambda path: storage.save(path, "rover team", 99, {}), "format version 99"),
        (lambda path: storage.save(path, "rover team", 1, {}), "not a whole rover team"),
    ],
)
def test_a_foreign_file_is_refused_and_left_alone(team, tmp_path, spoil, message):
    path = tmp_path / "team.npz"
    team.save(path)
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        Team.load(path)
    assert path.read_bytes() == before


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), storage.replacing(tmp_path / "file") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
