"""The package as users install it, and its kernels compiled from cold in awkward places."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from PIL import Image

from rover_envs import RoverId
from tests.processes import printed, start
from tests.test_evolve_example import run_example

ROOT = Path(__file__).parents[1]
PACKAGES = ("rover_envs", "predator_prey_env", "baselines")
PLAY = """
import sys
from rover_envs import make_batch
from rover_envs.api.learning import uniform_actions
batch = make_batch(sys.argv[1], 3)
batch.reset(seed=0)
print(batch.step(next(uniform_actions(batch, 0))).observations.tolist())
"""


@pytest.fixture
def install(tmp_path):
    for package in PACKAGES:
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pyc*"))
    return tmp_path


@pytest.mark.slow
def test_both_domains_run_where_nothing_can_be_written(install):
    # A file in place of each folder stops even root from writing there.
    for module in list(install.rglob("__init__.py")):
        (blocked := module.with_name("__pycache__")).touch()
    files = set(install.rglob("*"))
    env_ids, nowhere = ("rover_classic_v0", "predator_prey_v0"), str(blocked)
    processes = [start(install, PLAY, id, HOME=nowhere, XDG_CACHE_HOME=nowhere) for id in env_ids]
    for env_id, process in zip(env_ids, processes, strict=True):
        assert printed(process) == printed(start(ROOT, PLAY, env_id))
    assert set(install.rglob("*")) == files


@pytest.mark.slow
def test_eight_processes_compiling_at_once_leave_a_sound_cache(install):
    expected = printed(start(ROOT, PLAY, "rover_encouraged_v0"))
    processes = [start(install, PLAY, "rover_encouraged_v0") for _ in range(8)]
    assert [printed(process) for process in processes] == [expected] * 8
    cache = {path: path.parent.stat().st_mtime_ns for path in install.rglob("*.kernel")}
    assert printed(start(install, PLAY, "rover_encouraged_v0")) == expected
    assert cache
    assert {path: path.parent.stat().st_mtime_ns for path in install.rglob("*.kernel")} == cache


WALK = """
import numpy as np
from baselines.openmas.percepts import Moves, Percepts
from baselines.openmas.walks import _WALK_AFRESH
one = np.zeros((1, 1))
cells, streams = np.full((1, 1, 1, 2), 5), np.ones((1, 4), np.uint64)
percepts = Percepts(one, one, cells, np.ones((1, 1, 1)), np.ones(1), streams, 9)
trails = np.full((1, 1, 7, 2), -1)
_WALK_AFRESH.run(percepts, Moves(np.full((1, 1), -1), one[0], one[0], one[0]), trails)
print(trails[0, 0, 0].tolist())
"""


@pytest.mark.slow
def test_a_baseline_is_compiled_again_when_a_domains_table_changes(install):
    assert printed(start(install, WALK)).strip() == b"[5, 5]"
    grid = install / "predator_prey_env" / "grid.py"
    grid.write_bytes(grid.read_bytes().replace(b"STEP_X = np.array([0,", b"STEP_X = np.array([2,"))
    assert printed(start(install, WALK)).strip() == b"[7, 5]"


@pytest.mark.slow
def test_an_editors_dangling_link_breaks_nothing(install):
    for package in PACKAGES:
        (install / package / ".#motion.py").symlink_to("someone@somewhere.123")
    code = "import baselines.experiments.sweep, baselines.neuroevolution; print('imported')"
    assert printed(start(install, code)).strip() == b"imported"


@pytest.mark.packaging
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_example_and_a_pretrained_team_run_when_installed_elsewhere(
    tmp_path, monkeypatch, source
):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "-o", tmp_path, ROOT], check=True)
        (requirement,) = tmp_path.glob("*.whl")
    python = tmp_path / "venv" / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "--no-compile", requirement], check=True)
    _, summary = run_example(python, tmp_path)
    assert summary["difference"]["mean"] > summary["random"]["mean"]
    installed = {path.parent.name for path in (tmp_path / "venv").rglob("py.typed")}
    assert {"rover_envs", "predator_prey_env", "baselines"} <= installed

    play = [python, "-m", "baselines.play", "rover_classic_v0", "--out", "x.gif"]
    subprocess.run(play, cwd=tmp_path, check=True)
    with Image.open(tmp_path / "x.gif") as film:
        assert film.n_frames > 1
    # Every team is in the package, and not just that one.
    ids = get_args(RoverId)
    load = f"from baselines.neuroevolution import Team; [*map(Team.pretrained, {ids})]"
    subprocess.run([python, "-c", load], cwd=tmp_path, check=True)
