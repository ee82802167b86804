import subprocess
import sys
from collections import deque
from pathlib import Path
from shutil import copytree

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from baselines import Learner, Team, storage, train

CLASSIC = "rover_classic_v0"
SMALL = {"n_rovers": 4, "max_cycles": 8, "team_size": 1, "sensor_noise": 0.1}


@pytest.fixture
def every_round(monkeypatch):
    monkeypatch.setattr("baselines.training.checkpoints._WORK_PER_SAVE", 0)


class Climber(Learner):
    """It makes, replaces and shares its arrays as it goes."""

    def __init__(self, network, types, generators):
        super().__init__(network, types, generators)
        self.trial = self.kept = self.random_weights(len(types))
        self.recent = deque(maxlen=3)

    def propose(self):
        self.noise = {run: rng.spawn(1)[0].normal() for run, rng in enumerate(self.generators)}
        self.trial = self.kept + np.array([*self.noise.values()])[:, None, None]
        return self.trial

    def study(self, experience):
        self.system = experience.objectives.system.mean()

    def learn(self, scores):
        self.recent.append(scores)
        better = scores >= np.mean(self.recent, axis=0)
        self.kept[better] = self.trial[better]

    def best(self):
        return self.kept


def assert_same(found, expected):
    assert_array_equal(found.shares, expected.shares)
    assert_array_equal(found.observed, expected.observed)
    for one, other in zip(found.teams, expected.teams, strict=True):
        assert_array_equal(one.weights, other.weights)
        assert one.settings == other.settings


def stop_at_round(last):
    counts = []

    def progress(count):
        counts.append(count)
        if len(counts) == last:
            raise KeyboardInterrupt

    return progress


RESIZED = [(4, {"n_rovers": 2}), (3, {"n_rovers": 2, "max_cycles": 5})]
HUNT = {"env_id": "predator_prey_v0", "max_cycles": 9, "grid_size": 5, "n_prey": 1}
CALLS = {
    "paper": SMALL | {"learner": "paper"},
    "ccea": SMALL | {"learner": "ccea", "options": {"population": 4}},
    "es": SMALL | {"learner": "es", "curriculum": RESIZED},
    "ppo": SMALL | {"learner": "ppo", "curriculum": RESIZED, "options": {"steps_per_update": 64}},
    "own": SMALL | {"learner": Climber},
    "warm": SMALL | {"learner": "es", "curriculum": RESIZED, "start": Team.pretrained(CLASSIC)},
    "hunting es": HUNT | {"learner": "es"},
    "hunting ppo": HUNT | {"learner": "ppo", "options": {"steps_per_update": 150}},
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_run_stopped_after_each_round_has_the_same_bits(call, tmp_path, every_round):
    call = {"env_id": CLASSIC, "seeds": [3, 4], "episodes": 11} | call
    rounds = []
    expected = train(**call, progress=rounds.append)
    for number in range(len(rounds)):
        with pytest.raises(KeyboardInterrupt) as stopped:  # first it is told of the earlier rounds
            train(**call, checkpoint=tmp_path, progress=stop_at_round(2 if number else 1))
        so_far = stopped.value.training
        assert np.isfinite(so_far.shares).sum() == sum(rounds[: number + 1])
        latest = Team.load(tmp_path / f"team_{len(so_far.teams) - 1}.npz")
        assert_array_equal(latest.weights, so_far.teams[-1].weights)
    for _ in range(2):
        counts = []
        assert_same(train(**call, checkpoint=tmp_path, progress=counts.append), expected)
        assert counts == [22]


def test_a_process_that_is_killed_carries_on(tmp_path):
    script = f"""
import os, sys
from baselines import train
from baselines.training import checkpoints
checkpoints._WORK_PER_SAVE, rounds = 0, []
def progress(count):
    rounds.append(count)
    if len(rounds) == 9:
        os.kill(os.getpid(), 9)
train("{CLASSIC}", [0], 30, learner="es", checkpoint=sys.argv[1], progress=progress, **{SMALL})
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode
    counts = []
    found = train(
        CLASSIC, [0], 30, learner="es", checkpoint=tmp_path, progress=counts.append, **SMALL
    )
    assert counts[0] == 9
    assert_same(found, train(CLASSIC, [0], 30, learner="es", **SMALL))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seeds": [1]}, "seeds"),
        ({"episodes": 4}, "episodes"),
        ({"sensor_noise": 0.2}, "settings"),
        ({"dynamics": lambda world: None}, "settings"),
        ({"options": {"epsilon": 0.5}}, "options"),
        ({"hidden_size": 3}, "network"),
        ({"learner": Climber}, "learner"),
    ],
)
def test_a_checkpoint_of_another_call_is_refused_and_left_alone(change, named, tmp_path):
    call = {"env_id": CLASSIC, "seeds": [0], "episodes": 3, "checkpoint": tmp_path} | SMALL
    train(**call)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ValueError, match=f"other .*{named}"):
        train(**call | change)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_files_that_no_checkpoint_wrote_are_left_alone(tmp_path):
    Team.pretrained(CLASSIC).save(tmp_path / "team_0.npz")
    with pytest.raises(ValueError, match="teams but no checkpoint"):
        train(CLASSIC, [0], 1, checkpoint=tmp_path)
    (tmp_path / "checkpoint.npz").write_text("notes")
    with pytest.raises(ValueError, match="damaged"):
        train(CLASSIC, [0], 1, checkpoint=tmp_path)
    assert (tmp_path / "checkpoint.npz").read_text() == "notes"


def test_a_learner_that_cannot_be_stored_is_refused_at_once(tmp_path):
    class Forgetful(Climber):
        def learn(self, scores):
            self.seen = {len(scores)}

    counts = []
    with pytest.raises(TypeError, match="cannot hold a new set"):
        train(CLASSIC, [0], 99, learner=Forgetful, checkpoint=tmp_path, progress=counts.append)
    assert not counts


def test_a_checkpoint_stored_in_format_1_opens(tmp_path):
    folder = copytree(Path(__file__).parent / "stored" / "checkpoint_v1", tmp_path / "copy")
    _, stored = storage.load(folder / "checkpoint.npz", "training checkpoint", 1)
    assert stored["shares"].shape == stored["observed"].shape == (1, 2)
    assert_array_equal(Team.load(folder / "team_0.npz").weights, stored["weights"][0])
