"""A sweep's results are those of the code that is loaded, here and in its workers."""

import importlib
import os
import pickle
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import pytest

from baselines.experiments import provenance
from baselines.experiments.shipping import Shipment
from baselines.experiments.sweep import sweep
from tests.core.test_fingerprint import PROGRAMS, defined
from tests.processes import printed, start

needs_workers = pytest.mark.skipif(joblib.cpu_count() < 2, reason="one core starts no workers")


@pytest.fixture
def write_helpers(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    yield (tmp_path / "helpers.py").write_text
    sys.modules.pop("helpers", None)


def values(function, store, cell=(), runs=1):
    (result,) = sweep(function, [dict(cell)], runs=runs, store=store, batch_size=1)
    return result.arrays["value"].tolist()


def test_an_edit_starts_afresh_unless_the_function_does_not_reach_it(tmp_path):
    script = (
        "EPISODES = 1\ndef f(cell, seeds): return {'value': [np.min([EPISODES, 5]) for _ in seeds]}"
    )
    assert values(defined(script), tmp_path) == [1]
    assert values(defined(f"# A comment.\n{script}\ndef plot(): pass"), tmp_path) == [1]
    assert len(list(tmp_path.iterdir())) == 1
    assert values(defined(script.replace("= 1", "= 2")), tmp_path) == [2]
    assert values(defined(script.replace("min", "max")), tmp_path) == [5]


def test_closures_partials_and_functions_in_cells(tmp_path):
    for n in (1, 2):
        assert values(lambda cell, seeds: {"value": [n]}, tmp_path) == [n]  # noqa: B023
        assert values(partial(lambda n, cell, seeds: {"value": [n]}, n), tmp_path) == [n]
        cell = {"own": {"f": partial(int, n)}}
        assert values(lambda cell, seeds: {"value": [cell["own"]["f"]()]}, tmp_path, cell) == [n]


@pytest.mark.parametrize("name", ["cell['reward']", "'helpers:g'", "f'helpers:{cell[KEY]}'"])
def test_code_that_a_string_names_counts(name, tmp_path, write_helpers):
    function = defined(
        "import pkgutil\nKEY = 'reward_mode'\n"
        f"def f(cell, seeds): return {{'value': [pkgutil.resolve_name({name})()]}}"
    )
    cell = {"reward": "helpers:g"} if "'reward'" in name else {"reward_mode": "g"}
    for n in (1, 2):
        write_helpers(f"def g(): return {n}")
        sys.modules.pop("helpers", None)
        assert values(function, tmp_path, cell) == [n]


def test_a_label_with_a_colon_imports_nothing(tmp_path, write_helpers):
    write_helpers("raise SystemExit")
    assert values(lambda cell, seeds: {"value": [1]}, tmp_path, {"label": "helpers:final"}) == [1]


def test_what_cannot_be_read_is_run_again(tmp_path):
    numbers = (n for n in range(9))
    for n in (0, 1):
        with pytest.warns(UserWarning, match="will not be resumed"):
            assert values(lambda cell, seeds: {"value": [next(numbers)]}, tmp_path) == [n]


@needs_workers
@pytest.mark.filterwarnings("error")
def test_workers_run_the_loaded_code(tmp_path, write_helpers):
    source = "import os\nN = {}\ndef f(cell, seeds): return {{'value': [[N, os.getpid()]]}}"

    def in_workers():
        rows = values(helpers.f, tmp_path, runs=2)
        assert os.getpid() not in [process for _, process in rows]
        return [n for n, _ in rows]

    write_helpers(source.format(1))
    helpers = importlib.import_module("helpers")
    write_helpers(source.format(2))
    assert in_workers() == [1, 1]
    importlib.reload(helpers)
    assert in_workers() == [2, 2]


@needs_workers
@pytest.mark.thorough
def test_two_threads_sweep_at_once(tmp_path):
    def one_sweep(n):
        return values(lambda cell, seeds: {"value": [n]}, tmp_path, runs=12)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(one_sweep, [1, 2])) == [[1] * 12, [2] * 12]


@needs_workers
def test_code_that_cannot_reach_workers_runs_here(tmp_path, write_helpers):
    write_helpers("N = 1")
    importlib.import_module("helpers").N = 2
    function = defined("def f(cell, seeds):\n from helpers import N\n return {'value': [N]}")
    with pytest.warns(UserWarning, match="running on one core"):
        assert values(function, tmp_path, runs=2) == [2, 2]


ARRIVALS = """
import pickle, sys
for program, shipment in pickle.load(open(sys.argv[1], "rb")).items():
    try:
        shipment.open()
    except Exception as error:
        print(program, error)
"""


def test_what_a_script_defines_arrives_whole(tmp_path, pytestconfig):
    programs = [each for each in PROGRAMS if "Lock" not in each and "globals" not in each]
    shipments = {each: Shipment(defined(each.replace("X", "1"))) for each in programs}
    (tmp_path / "sent").write_bytes(pickle.dumps(shipments))
    assert printed(start(pytestconfig.rootpath, ARRIVALS, tmp_path / "sent")).decode() == ""


def test_sources_count_as_imported_and_an_editors_link_does_not(tmp_path, monkeypatch):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "__init__.py").write_text("N = 1")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(provenance, "OWN_PACKAGES", ["own"])
    monkeypatch.setattr(provenance, "_AS_IMPORTED", provenance._source_digests())
    (tmp_path / "own" / ".#motion.py").symlink_to("nowhere")
    function = defined("def f(cell, seeds): return {'value': [1]}")
    assert values(function, tmp_path) == [1]
    (tmp_path / "own" / "__init__.py").write_text("N = 2")
    assert values(function, tmp_path) == [1]
    with pytest.raises(RuntimeError, match="edited after their import"):
        values(function, tmp_path, runs=2)


SLEEPER = """
import os, sys, time
from baselines.experiments.sweep import sweep
def f(cell, seeds):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)
sweep(f, [{}], runs=2, store=sys.argv[1], batch_size=1)
"""


def is_running(process):
    try:
        with open(f"/proc/{process}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@needs_workers
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_workers_end_with_a_killed_sweep(tmp_path, pytestconfig):
    with start(pytestconfig.rootpath, SLEEPER, tmp_path) as process:
        try:
            workers = [int(process.stdout.readline()) for _ in range(2)]
        finally:
            process.kill()
    for _ in range(600):
        if not any(map(is_running, workers)):
            return
        time.sleep(0.1)
    for worker in filter(is_running, workers):
        os.kill(worker, signal.SIGKILL)
    pytest.fail("a worker outlived its sweep")
