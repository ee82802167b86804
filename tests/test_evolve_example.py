import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from pytest import approx

from baselines.experiments.parallel import run_seeds
from baselines.neuroevolution import PRESETS, Team, train

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "evolve_difference.py"


def run_example(python, folder, *flags):
    command = [python, EXAMPLE, "--runs", "2", "--episodes", "30", "--out", "out put", *flags]
    printed = subprocess.check_output(command, cwd=folder, text=True, encoding="utf-8")
    return printed, json.loads((folder / "out put" / "summary.json").read_text())


def test_the_example_reports_what_training_gives(tmp_path):
    printed, summary = run_example(sys.executable, tmp_path, "--task", "required", "--seed", "4")
    assert list(summary) == ["system", "local", "difference", "random"]
    shares = train("rover_required_v0", run_seeds(4, 2), 30, reward_mode="local").shares
    first, second = shares[:, -3:].mean(axis=1)
    expected = {"mean": (first + second) / 2, "sem": abs(first - second) / 2}
    assert summary["local"] == approx(expected, abs=1e-6)
    assert f"{100 * expected['mean']:.1f}" in printed

    out = tmp_path / "out put"
    rows = [row for row in csv.DictReader((out / "curves.csv").open()) if row["reward"] == "local"]
    assert [float(row["mean"]) for row in rows] == approx(shares.mean(axis=0), abs=1e-6)
    assert Image.open(out / "team.gif").n_frames == 61
    assert Image.open(out / "curves.png").width > 500
    assert Team.load(out / "team.npz").settings["reward_mode"] == "difference"


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        (["--learner", "es"], {"learner": "es"}),
        (["--preset", "paper-ordering"], PRESETS["paper-ordering"]),
    ],
)
@pytest.mark.thorough
def test_flags_reach_the_learner(tmp_path, flags, arguments):
    _, summary = run_example(sys.executable, tmp_path, "--task", "classic", "--dpp", *flags)
    shares = train("rover_classic_v0", run_seeds(0, 2), 30, reward_mode="dpp", **arguments).shares
    assert summary["dpp"]["mean"] == approx(shares[:, -3:].mean(), abs=1e-6)
