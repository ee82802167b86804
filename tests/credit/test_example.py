import json
import runpy
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from baselines.experiments.parallel import run_seeds
from baselines.neuroevolution import train
from rover_envs import credit, make_batch
from tests.snippets import DOCS

EXAMPLE = DOCS.parent / "examples" / "own_reward.py"
CLASSIC = "rover_classic_v0"


def own_reward():
    return runpy.run_path(str(EXAMPLE))["REWARDS"]["own"]


def test_the_examples_reward_by_hand():
    # The first and the last are 2 from the POI, so G is 12 / 2. In the middle of the others, the
    # three would be 1, 0 and 3 from it, and the floor is 1.
    layout = {
        "rover_positions": [(12, 10), (14, 10), (8, 10)],
        "poi_positions": [(10, 10)],
        "poi_values": [12],
    }
    settings = {"n_rovers": 3, "n_pois": 1, "team_size": 2, "layout": layout}
    batch = make_batch(CLASSIC, reward_mode=own_reward(), **settings)
    batch.reset(seed=0)
    rewards = batch.step(np.zeros((1, 3, 2))).rewards[0]
    assert rewards == approx([6 - 12 / 1.5, 6 - 12 / 1.5, 6 - 12 / 2.5])


@pytest.mark.thorough
def test_the_example_reports_what_training_and_measuring_give(tmp_path):
    command = [sys.executable, EXAMPLE, "--runs", "2", "--episodes", "20", "--out", "out put"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True, encoding="utf-8")
    out = tmp_path / "out put"
    summary = json.loads((out / "summary.json").read_text())
    assert list(summary) == ["system", "difference", "dpp", "own"]

    shares = train(CLASSIC, run_seeds(0, 2), 20, learner="es", reward_mode=own_reward()).shares
    first, second = shares[:, -2:].mean(axis=1)
    expected = {"mean": (first + second) / 2, "sem": abs(first - second) / 2}
    assert summary["own"]["score"] == approx(expected, abs=1e-6)
    found = credit.measure(CLASSIC, reward_mode="dpp", n_worlds=256, seed=0)
    assert tuple(summary["dpp"]["sensitivity"].values()) == found.sensitivity
    assert f"{found.alignment:.2f}   {found.sensitivity:.2f}" in printed
    assert all(Image.open(out / name).width > 500 for name in ("curves.png", "measures.png"))

    other = subprocess.run([*command, "--seed", "1"], cwd=tmp_path, capture_output=True)
    assert other.returncode and b"--overwrite" in other.stderr
