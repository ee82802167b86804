"""A sweep's results are those of the code that is loaded, and of the inputs as they are now."""

import importlib
import multiprocessing
import os
import pickle
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from baselines.experiments import provenance
from baselines.experiments.shipping import Shipment
from baselines.experiments.sweep import stored_frame, sweep
from baselines.neuroevolution import PRESETS
from tests.core.test_fingerprint import PROGRAMS, defined
from tests.processes import printed, start
from tests.sampling import sampled

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
thorough = pytest.mark.thorough


@pytest.fixture
def write_helpers(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield (tmp_path / "helpers.py").write_text
    sys.modules.pop("helpers", None)


def values(function, store, cell=(), runs=1, **options):
    (result,) = sweep(function, [dict(cell)], runs=runs, store=store, batch_size=1, **options)
    return result.arrays["value"].tolist()


def made(store):
    return {path: path.stat().st_mtime_ns for path in store.rglob("*.npz")}


def resumed(function, store, cell=(), **options):
    before = made(store)
    found = values(function, store, cell, **options)
    assert made(store) == before
    return found


def giving(expression, prelude=""):
    return defined(f"{prelude}\ndef f(cell, seeds): return {{'value': [int({expression})]}}")


READERS = {
    "variable": ("os.environ[NAME]", "import os\nNAME = 'SC' + 'ALE'.upper()"),
    "variable by a helper": ("g(cell['name'])", "from os import environ\ng = environ.get"),
    "variable after an import": ("g()", "def g():\n import os\n return os.getenv('SCALE')"),
    "variable as bytes": ("os.environb[b'SCALE']", "import os"),
    "variable by a library": ("os.path.expandvars('$SCALE')", "import os"),
    "all variables": ("dict(os.environ)['SCALE']", "import os"),
    "argument": ("sys.argv[1]", "import sys"),
    "argparse": ("argparse.ArgumentParser().parse_known_args()[1][0]", "import argparse"),
    "file": ("np.loadtxt(cell['name'].lower() + '.txt')", ""),
    "cached file": ("g()", "g = functools.cache(lambda: np.loadtxt('scale.txt'))"),
    "database": (
        "connect(f'{cell[K]}.db').execute('pragma user_version').fetchone()[0]",
        "from sqlite3 import connect\nK = 'name'",
    ),
    "file by compiled code": (
        "g(b'sca' + b'le.txt') if 'scale.txt' in NAMES else 0",
        "import ctypes\nNAMES = ['scale.txt']\ndef g(path):\n c = ctypes.CDLL(None)\n"
        " text = ctypes.create_string_buffer(2)\n c.read(c.open(path, 0), text, 1)\n"
        " return text.value",
    ),
    "folder": ("len(glob.glob('data/*'))", "import glob"),
    "missing file": ("1 + pathlib.Path('data', '2').exists()", "import pathlib"),
    "preset": ("n.PRESETS['mine']['n']", "import baselines.neuroevolution as n"),
    "preset after an import": (
        "g()",
        "def g():\n from baselines.neuroevolution import PRESETS\n return PRESETS['mine']['n']",
    ),
    "module": ("g()", "def g():\n from helpers import N\n return N"),
    "module by a built name": ("__import__('HELPERS'.lower()).N", ""),
    "module by a string": ("pkgutil.resolve_name('helpers:N')", "import pkgutil"),
    "missing module": (
        "g()",
        "def g():\n try: import extra2\n except ImportError: return 1\n return 2",
    ),
}


@pytest.mark.parametrize("reader", sampled(READERS, "variable", "argument", "file", "module"))
def test_a_run_is_reused_only_while_what_it_read_is_unchanged(
    reader, tmp_path, monkeypatch, write_helpers
):
    if os.name != "posix" and reader in ("variable as bytes", "file by compiled code"):
        pytest.skip("needs POSIX")
    monkeypatch.chdir(tmp_path)
    store, cell = tmp_path / "store", {"name": "SCALE"}
    Path("data").mkdir()
    for n in (1, 2):
        monkeypatch.setenv("SCALE", str(n))
        monkeypatch.setattr(sys, "argv", ["script.py", str(n)])
        if "preset" in reader:
            monkeypatch.setitem(PRESETS, "mine", {"n": n})
        Path("scale.txt").write_text(str(n))
        Path("data", str(n)).touch()
        Path(f"extra{n}.py").touch()
        write_helpers(f"N = {n}")
        importlib.invalidate_caches()
        with closing(sqlite3.connect("SCALE.db")) as database:
            database.execute(f"pragma user_version = {n}")
        assert values(giving(*READERS[reader]), store, cell) == [n]
        assert resumed(giving(*READERS[reader]), store, cell) == [n]
    assert sorted(stored_frame(store).groupby("cell").value.mean()) == [1, 2]


def test_what_a_run_did_not_read_may_change_and_an_old_input_finds_its_runs(tmp_path, monkeypatch):
    log = tmp_path / "calls.txt"
    log.touch()
    prelude = f"import os\ndef g():\n with open({str(log)!r}, 'a') as file: file.write('.')"
    function = giving("g() or os.getenv('SCALE', 7)", prelude)
    assert values(function, tmp_path) == [7]
    monkeypatch.setenv("SCALE", "12345678")
    assert values(function, tmp_path) == [12345678]
    monkeypatch.delenv("SCALE")
    monkeypatch.setenv("JOB_ID", "5")
    monkeypatch.setattr(sys, "argv", ["another"])
    assert resumed(function, tmp_path) == [7]
    assert log.read_text() == ".."


@thorough
def test_a_run_that_writes_files_of_its_own_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prelude = """import os
def g():
    if not os.path.isdir("out"): os.mkdir("out")
    if not os.path.exists("out/a.txt"): np.savetxt("out/a.txt", [4])
    return np.loadtxt("out/a.txt")
"""
    assert values(giving("g()", prelude), tmp_path) == [4]
    assert resumed(giving("g()", prelude), tmp_path) == [4]


@thorough
def test_runs_made_after_an_edit_in_mid_sweep_are_not_filed_under_the_old_text(tmp_path):
    data = tmp_path / "scale.txt"
    data.write_text("1")

    def edit_after_the_first_run(cell, seeds):
        scale = int(data.read_text())
        data.write_text("22")
        return {"value": [scale]}

    with pytest.warns(UserWarning, match="not be resumed.*scale.txt"):
        assert values(edit_after_the_first_run, tmp_path, runs=2, n_workers=1) == [1, 22]
    data.write_text("1")
    with pytest.warns(UserWarning, match="not be resumed.*scale.txt"):
        assert values(edit_after_the_first_run, tmp_path, runs=1) == [1]
    assert len(made(tmp_path)) == 3


@thorough
def test_a_cached_read_counts_for_later_calls_too(tmp_path, monkeypatch):
    function = giving("g()", "import os\ng = functools.cache(lambda: os.environ['SCALE'])")
    for n in (1, 2):
        monkeypatch.setenv("SCALE", str(n))
        assert values(function, tmp_path, runs=3, n_workers=1) == [n] * 3


@thorough
def test_a_copy_of_the_project_has_its_own_modules(tmp_path, monkeypatch):
    for n in (1, 2):
        (tmp_path / f"{n}").mkdir()
        (tmp_path / f"{n}" / "helpers.py").write_text(f"N = {n}")
        monkeypatch.syspath_prepend(tmp_path / f"{n}")
        assert values(giving("__import__('helpers').N"), tmp_path / "store") == [n]


@pytest.mark.parametrize("place", sampled(["script", "module"], "script"))
def test_a_global_that_a_helper_has_frozen_counts_as_it_is_now(place, tmp_path, write_helpers):
    source = (
        "import functools, numba\nN = 1\n@numba.njit\ndef g(): return N\n"
        "@functools.cache\ndef h(): return N\n"
        "def f(cell, seeds): return {'value': [[g(), h()]]}"
    )
    write_helpers(source)
    function = defined(source) if place == "script" else importlib.import_module("helpers").f
    function({}, [0])
    function.__globals__["N"] = 2
    assert values(function, tmp_path, n_workers=1) == [[2, 2]]
    assert resumed(function, tmp_path) == [[2, 2]]


@thorough
def test_a_global_that_numba_has_frozen_on_disk_counts_too(tmp_path, write_helpers, monkeypatch):
    write_helpers(
        "import numba, os\nN = int(os.environ['SCALE'])\n@numba.njit(cache=True)\ndef g(): return N"
    )
    for n in (1, 2):
        monkeypatch.setenv("SCALE", str(n))
        assert values(giving("__import__('helpers').g()"), tmp_path / "store") == [n]


def test_an_object_with_state_starts_each_call_afresh_and_resumes(tmp_path):
    battery = defined(
        "class A:\n n = 0\n def __call__(self):\n  self.n += 1\n  return self.n\nf = A()"
    )
    function, cell = giving("cell['dynamics']()"), {"dynamics": battery}
    assert values(function, tmp_path, cell, runs=3, n_workers=1) == [1] * 3
    assert resumed(function, tmp_path, cell, runs=3) == [1] * 3


@thorough
def test_what_another_process_gives_is_never_reused(tmp_path):
    command = [sys.executable, "-c", f"print(open({str(tmp_path / 'n')!r}).read())"]
    function = giving(f"subprocess.check_output({command})", "import subprocess")
    for n in (1, 2):
        (tmp_path / "n").write_text(str(n))
        with pytest.warns(UserWarning, match="not be resumed.*subprocess.Popen"):
            assert values(function, tmp_path) == [n]


SCRIPT = """
import sys
from pathlib import Path
from baselines.experiments.rover_runs import rover_runs
from baselines.experiments.sweep import sweep
from rover_envs import credit
HERE = Path(__file__).resolve().parent
own = credit.Batched(lambda scene, objectives: objectives.local)
def f(cell, seeds):
    'DOC'
    return rover_runs(cell | {"episodes": int((HERE / "episodes.txt").read_text())}, seeds)
cell = {"env_id": "rover_classic_v0", "reward_mode": "__main__:own"}
results = sweep(f, [cell], runs=2, store=HERE / "store")
def plot(): print("DOC", results[0].arrays["shares"].shape)
plot()
"""


def test_an_edit_to_a_scripts_plotting_resumes(tmp_path, pytestconfig):
    def run(text, **variables):
        (tmp_path / "script.py").write_text(text)
        command = [sys.executable, "-W", "error::UserWarning", tmp_path / "script.py"]
        environment = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)} | variables
        return subprocess.check_output(command, env=environment, text=True).strip()

    (tmp_path / "episodes.txt").write_text("3")
    assert run(SCRIPT) == "DOC (2, 3)"
    before = made(tmp_path)
    assert run("\n\n" + SCRIPT.replace("DOC", "new"), JOB_ID="2") == "new (2, 3)"
    assert made(tmp_path) == before


def test_an_edit_starts_afresh_unless_the_function_does_not_reach_it(tmp_path):
    script = (
        "EPISODES = 1\ndef f(cell, seeds): return {'value': [np.min([EPISODES, 5]) for _ in seeds]}"
    )
    assert values(defined(script), tmp_path) == [1]
    assert resumed(defined(f"# A comment.\n{script}\ndef plot(): pass"), tmp_path) == [1]
    assert values(defined(script.replace("= 1", "= 2")), tmp_path) == [2]
    assert values(defined(script.replace("min", "max")), tmp_path) == [5]


@thorough
def test_closures_partials_and_functions_in_cells(tmp_path):
    for n in (1, 2):
        assert values(lambda cell, seeds: {"value": [n]}, tmp_path) == [n]  # noqa: B023
        assert values(partial(lambda n, cell, seeds: {"value": [n]}, n), tmp_path) == [n]
        cell = {"own": {"f": partial(int, n)}}
        assert values(lambda cell, seeds: {"value": [cell["own"]["f"]()]}, tmp_path, cell) == [n]


NAMING = [
    ("pkgutil.resolve_name(cell['reward'])", {"reward": "helpers:N"}),
    ("pkgutil.resolve_name('helpers:' + cell['name'])", {"name": "N"}),
    ("g()", {}),
]


@thorough
@pytest.mark.parametrize(("expression", "cell"), NAMING)
def test_a_module_that_is_only_named_counts_as_loaded(expression, cell, tmp_path, write_helpers):
    write_helpers("N = 1")
    inner = "def g():\n import helpers\n return helpers.N"
    function = giving(expression, f"import pkgutil\n{inner}")
    for n in (1, 2):
        importlib.import_module("helpers").N = n
        assert values(function, tmp_path, cell) == [n]


@thorough
def test_a_label_with_a_colon_imports_nothing(tmp_path, write_helpers):
    write_helpers("raise SystemExit")
    assert values(lambda cell, seeds: {"value": [1]}, tmp_path, {"label": "helpers:final"}) == [1]


def test_what_cannot_be_read_is_run_again(tmp_path):
    numbers = (n for n in range(9))
    for n in (0, 1):
        with pytest.warns(UserWarning, match="not be resumed|running on one core"):
            assert values(lambda cell, seeds: {"value": [next(numbers)]}, tmp_path) == [n]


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


@pytest.mark.thorough
def test_two_threads_sweep_at_once(tmp_path):
    def one_sweep(n):
        return values(lambda cell, seeds: {"value": [n]}, tmp_path, runs=12)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(one_sweep, [1, 2])) == [[1] * 12, [2] * 12]


@thorough
def test_a_changed_value_inside_a_package_is_used(tmp_path, monkeypatch):
    function = giving("parallel.RUNS_PER_BATCH", "from baselines.experiments import parallel")
    monkeypatch.setattr("baselines.experiments.parallel.RUNS_PER_BATCH", 3)
    with pytest.warns(UserWarning, match="running on one core"):
        assert values(function, tmp_path) == [3]


def test_a_process_that_may_start_no_workers_does_the_runs_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    with pytest.warns(UserWarning, match="multiprocessing.Pool"):
        assert values(giving("os.getpid()", "import os"), tmp_path) == [os.getpid()]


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


def test_no_runs_are_made_after_an_edit_to_this_package(tmp_path, monkeypatch):
    monkeypatch.setitem(provenance._AS_IMPORTED, "baselines source", "before the edit")
    with pytest.raises(RuntimeError, match="restart Python"):
        values(giving("1"), tmp_path)
    assert not made(tmp_path)


def test_an_editors_link_is_no_source(tmp_path, monkeypatch):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "__init__.py").write_text("N = 1")
    monkeypatch.syspath_prepend(tmp_path)
    before = provenance._source_digest("own")
    (tmp_path / "own" / ".#motion.py").symlink_to("nowhere")
    assert provenance._source_digest("own") == before


SLEEPER = """
import os, sys, time
from baselines.experiments.sweep import sweep
def f(cell, seeds):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)
sweep(f, [{}], runs=2, store=sys.argv[1], batch_size=1, n_workers=2)
"""


def is_running(process):
    try:
        with open(f"/proc/{process}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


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
