import csv
import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from pytest import approx

from baselines.experiments.rover_runs import rover_runs
from baselines.experiments.statistics import final_scores
from baselines.experiments.sweep import grid, stored_runs, sweep
from baselines.neuroevolution import train
from baselines.reproduce.__main__ import EXPERIMENTS, Args, main
from baselines.reproduce.rover_paper import ENCOURAGED
from rover_envs import make_env
from tests.sampling import sampled

NAMES = [
    "path",
    "kind",
    "version",
    "settings",
    "file",
    "header",
    "allow_pickle",
    "0",
    "a/b",
    "a",
    "a.npy",
    "renamed",
]


def scaled(cell, seeds):
    return {"value": [cell["scale"] * (seed % 1000) for seed in seeds]}


def one_row_short(cell, seeds):
    return {"value": seeds[1:]}


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    """test_sweep_code.py has the workers."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


def modified(store):
    return {path: path.stat().st_mtime_ns for path in store.rglob("*.npz")}


def test_a_grid_is_every_combination():
    assert grid(a=[1, 2], b=["x", "y"])[1:3] == [{"a": 1, "b": "y"}, {"a": 2, "b": "x"}]
    with pytest.raises(TypeError, match="list of values"):
        grid(a="text")


def test_stored_runs_are_reused_only_for_the_same_cell_and_seed(tmp_path):
    (first,) = sweep(scaled, grid(scale=[2]), runs=3, store=tmp_path)
    before = modified(tmp_path)
    again, other = sweep(scaled, grid(scale=np.array([2, 3])), runs=5, store=tmp_path, batch_size=2)
    assert before.items() <= modified(tmp_path).items()
    assert again.seeds[:3] == first.seeds
    assert_array_equal(again.arrays["value"], 2 * (np.array(again.seeds) % 1000))
    assert_array_equal(other.arrays["value"], 1.5 * again.arrays["value"])
    assert not set(sweep(scaled, [first.cell], runs=3, seed=1, store=tmp_path)[0].seeds) & set(
        first.seeds
    )
    assert len(list(stored_runs(tmp_path))) == 13


def test_a_damaged_or_misplaced_run_is_named_and_left_alone(tmp_path):
    sweep(scaled, grid(scale=[2]), runs=2, store=tmp_path)
    one, other = modified(tmp_path)
    for content, message in ((other.read_bytes(), "another run"), (b"PK", "damaged")):
        one.write_bytes(content)
        with pytest.raises(ValueError, match=f"{one.name}.*{message}"):
            sweep(scaled, grid(scale=[2]), runs=2, store=tmp_path)
        assert one.read_bytes() == content


@pytest.mark.parametrize(
    ("function", "cell", "message"),
    [
        ("scaled", {}, "needs a function"),
        (lambda cell, seeds: seeds, {}, "a dict of arrays"),
        (scaled, {"a": {"b": {1}}}, r"cell\['a'\]\['b'\] may hold only"),
        (one_row_short, {}, "a row per seed"),
    ],
)
def test_a_bad_sweep_is_named(tmp_path, function, cell, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sweep(function, [cell], runs=2, store=tmp_path)
    assert not modified(tmp_path)


def process_ids(cell, seeds):
    return {"id": [os.getpid()] * len(seeds)}


def test_the_number_of_workers_is_the_users_whatever_the_cores(tmp_path, monkeypatch):
    def ids(store, **workers):
        (result,) = sweep(process_ids, [{}], runs=4, batch_size=1, store=store, **workers)
        return set(result.arrays["id"])

    two = ids(tmp_path / "two", n_workers=np.int64(2))
    assert os.getpid() not in two and len(two) <= 2
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")
    assert ids(tmp_path / "one", n_workers=0) == {os.getpid()}
    assert os.getpid() not in ids(tmp_path / "one", n_workers=1)
    assert ids(tmp_path / "two", n_workers=1) == two
    with pytest.raises(ValueError, match="n_workers must be at least 0"):
        ids(tmp_path, n_workers=-1)
    with pytest.raises(ValueError, match="leave it out on a Ray cluster"):
        ids(tmp_path, n_workers=2, ray_address="local")
    with pytest.raises(ValueError, match="--workers must be at least 1"):
        main(Args("rover-fig5", workers=0, out=tmp_path))


def test_runs_stored_in_format_1_open():
    ((header, arrays),) = stored_runs(Path(__file__).parent / "stored" / "sweep_v1")
    assert arrays["value"] == header["cell"]["scale"] * (header["seed"] % 1000)


def awkwardly_named(cell, seeds):
    return {name: [place] * len(seeds) for place, name in enumerate(NAMES)}


def test_a_result_may_have_any_name(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (result,) = sweep(awkwardly_named, [{}], runs=1, store="~/runs")
    expected = [(name, place) for place, name in enumerate(NAMES)]
    assert [(name, *rows) for name, rows in result.arrays.items()] == expected
    samples = [Path(__file__).parent / "stored" / f"sweep_v{n}" for n in (2, 3)]
    for store in (tmp_path / "runs", *samples):
        ((_, arrays),) = stored_runs(store)
        assert list(arrays.items()) == expected


def test_only_the_order_of_a_cells_own_keys_is_ignored(tmp_path):
    def first(cell, seeds):
        return {"first": [next(iter(cell["types"].values()))]}

    one, other = {"x": 1, "y": 2}, {"y": 2, "x": 1}
    cells = [{"types": one, "n": 0}, {"types": other, "n": 0}, {"n": 0, "types": one}]
    results = sweep(first, cells, runs=1, store=tmp_path)
    assert [result.arrays["first"][0] for result in results] == [1, 2, 1]
    assert len(modified(tmp_path)) == 2


def test_rover_runs_leaves_its_cell_alone_and_gives_no_nan():
    cell = {"env_id": "rover_classic_v0", "learner": "random", "episodes": 2, "test_worlds": 1}
    before = dict(cell)
    assert rover_runs(cell, [0])["tested"].shape == (1,)
    assert cell == before
    with pytest.raises(ValueError, match="needs test_worlds"):
        rover_runs({"env_id": "rover_classic_v0", "learner": "planner"}, [0])


@pytest.mark.parametrize("name", sampled(EXPERIMENTS, "rover-fig9", "pursuit-fig6"))
def test_every_declared_cell_is_a_valid_env(name):
    for cell in EXPERIMENTS[name].cells():
        ours = {"episodes", "learner", "options", "hidden_size", "test_worlds", "policy"}
        env = make_env(**{key: value for key, value in cell.items() if key not in ours})
        assert env.metadata["name"] == cell["env_id"]


EPISODES = 400  # a run then takes long enough to be interrupted
SHORTENED = f"""
import runpy
from baselines.reproduce.rover_paper import ENCOURAGED
ENCOURAGED["episodes"] = {EPISODES}
runpy.run_module("baselines.reproduce", run_name="__main__")
"""


def reproduce(out):
    """With one worker, so that work is left when the first run has been stored."""
    flags = ["rover-fig5", "--panel", "1", "--runs", "1", "--workers", "1", "--out", str(out)]
    return [sys.executable, "-c", SHORTENED, *flags]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(ENCOURAGED, "episodes", EPISODES)
        main(Args("rover-fig5", runs=1, panel=1, workers=1, out=out))
        yield out / "rover-fig5-panel1.csv"


def test_the_table_holds_what_training_gives_for_the_recorded_seeds(finished):
    record = json.loads(finished.with_suffix(".json").read_text())
    shares = train("rover_encouraged_v0", record["run_seeds"], EPISODES, reward_mode="local").shares
    rows = [row for row in csv.DictReader(finished.open()) if row["series"] == "local"]
    expected = [*shares[0], *final_scores(shares)]
    assert [float(row["mean"]) for row in rows] == approx(expected, abs=1e-6)
    assert Image.open(finished.with_suffix(".png")).width > 500


def test_other_settings_overwrite_nothing(finished):
    before = finished.read_bytes()
    with pytest.raises(FileExistsError, match="other seed"):
        main(Args("rover-fig5", runs=1, panel=1, seed=1, out=finished.parent))
    assert finished.read_bytes() == before


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.thorough
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_an_interrupted_run_resumes_to_the_same_table(finished, tmp_path, stop):
    # A test run that was started in the background ignores Ctrl-C, and so would its child.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = subprocess.Popen(reproduce(tmp_path), preexec_fn=heed_ctrl_c)
    while not modified(tmp_path) and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(getattr(signal, stop))
    assert process.wait() != 0
    kept = modified(tmp_path)
    assert 0 < len(kept) < 4
    subprocess.run(reproduce(tmp_path), check=True)
    assert kept.items() <= modified(tmp_path).items()
    assert (tmp_path / finished.name).read_bytes() == finished.read_bytes()
