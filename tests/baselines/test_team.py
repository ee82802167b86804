import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pytest import approx

from baselines import storage
from baselines.neuroevolution import Team, evaluate, train
from tests.baselines.copies import through_shared_memory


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


def test_a_team_stored_in_format_2_opens():
    # All weights are 0 but the bias of output 3 of 9.
    team = Team.load(Path(__file__).parent / "stored" / "team_v2.npz")
    assert team({"rover_0": [1] * 8}) == {"rover_0": 3}


def test_a_team_stored_in_format_3_opens():
    # One unit in each of two layers: max(3 × max(first reading − 1, 0), 0) drives "left".
    team = Team.load(Path(__file__).parent / "stored" / "team_v3.npz")
    actions = team({"rover_0": [1.5] * 8, "rover_1": [0.5] * 8})
    assert actions["rover_0"] == approx([0, np.tanh(0.75)], abs=1e-4)
    assert actions["rover_1"] == approx([0, 0], abs=1e-4)


def test_a_reward_of_ones_own_is_asked_for_again(tmp_path):
    def reward(episode):
        return episode.objectives.local

    train("rover_classic_v0", [0], 1, reward_mode=reward).teams[0].save(tmp_path / "team.npz")
    team = Team.load(tmp_path / "team.npz")
    with pytest.raises(ValueError, match="must be passed again"):
        team.make_env()
    assert team.make_env(reward_mode=reward).config.reward_mode is reward
    assert evaluate(team, [1]) == evaluate(team, [1], reward_mode="local")


def test_a_name_in_a_file_is_never_imported(team, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "named.py").write_text("def f(episode): return episode.objectives.local")
    path = tmp_path / "team.npz"
    team.save(path)
    header, arrays = storage.load(path, "rover team", 4)
    header["settings"]["reward_mode"] = "named:f"
    storage.save(path, "rover team", 4, header, **arrays)
    loaded = Team.load(path)
    assert evaluate(loaded, [5]) == evaluate(team, [5])
    with pytest.raises(ValueError, match="reward_mode, which must be passed again"):
        loaded.make_env()
    assert "named" not in sys.modules


def test_numpy_settings_stay_numbers_and_a_tilde_is_home(team, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    settings = {
        "max_cycles": np.int64(7),
        "poi_value_range": np.float32([1, 2]),
        "log_readings": np.True_,
    }
    Team(team.env_id, settings, team.agents, team.network, team.weights).save("~/t.npz")
    assert (tmp_path / "t.npz").exists()
    assert Team.load("~/t.npz").settings == {
        "max_cycles": 7,
        "poi_value_range": [1, 2],
        "log_readings": True,
    }


def test_threads_and_copies_of_one_team_do_not_disturb_each_other(team):
    env = team.make_env()
    seen = [env.reset(seed=seed)[0] for seed in range(4)]
    expected = [np.array(list(team(each).values())) for each in seen]

    def agrees(policy, world):
        actions = (list(policy(seen[world]).values()) for _ in range(1000))
        return all(np.array_equal(each, expected[world]) for each in actions)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(agrees, [team, team, team, through_shared_memory(team)], range(4)))


def test_only_a_shared_policy_drives_more_rovers(team):
    env = team.make_env(n_rovers=30)
    observations, _ = env.reset(seed=2)
    for kind in ("blue", "green"):
        seen = observations[f"{kind}_14"]
        assert_array_equal(team(observations)[f"{kind}_14"], team({f"{kind}_0": seen})[f"{kind}_0"])
    while env.agents:
        observations, *_ = env.step(team(observations))
    assert env.metrics()["team_score_share"] == evaluate(team, [2], n_rovers=30)[0] > 0
    own = train("rover_heterogeneous_v0", [0], 1, n_rovers=4).teams[0]
    with pytest.raises(ValueError, match="no network for blue_2"):
        evaluate(own, [0], n_rovers=6)
    with pytest.raises(ValueError, match="these settings need"):
        evaluate(team, [0], observe_time=False)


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


def test_a_team_stored_in_format_4_opens():
    # Predators that sample. All weights are 0 but the biases of east, log 4, and of symbol 1, 50.
    team = Team.load(Path(__file__).parent / "stored" / "team_v4.npz")
    observations, _ = team.make_env().reset(seed=0)
    actions = np.array([list(team(observations).values()) for _ in range(500)])
    shares = np.bincount(actions[..., 0].ravel()) / 4000
    assert shares == approx([1 / 8, 1 / 8, 1 / 8, 1 / 2, 1 / 8], abs=0.025)
    assert (actions[..., 1] == 1).all()
