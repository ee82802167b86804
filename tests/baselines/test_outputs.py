"""Folders and plots."""

import io
import json
import runpy
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from baselines.experiments.command_line import ResultsFolder
from baselines.experiments.plots import colour_of, new_figure, plot_bands, plot_points
from baselines.experiments.statistics import estimate
from baselines.reproduce import __main__ as reproduce

STORED = Path(__file__).parent / "stored"
REWARDS = ["difference", "local", "system", "dpp", "random"]


@dataclass(frozen=True)
class Args:
    task: str = "encouraged"
    sizes: tuple[int, ...] = (7,)
    out: Path | None = None
    overwrite: bool = False


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(**flags):
    args = Args(**flags)
    files = [f"{size}.txt" for size in args.sizes]
    out = ResultsFolder("demo", args, files).claim()
    for file in files:
        (out / file).write_text(args.task)
    return out


def test_other_flags_get_another_folder_and_the_same_flags_the_same():
    assert run() == run() == Path("results/demo")
    assert run(task="classic", sizes=(7, 8)) == Path("results/demo_task-classic_sizes-7-8")
    awkward = {run(task=task) for task in ("../a", "..?a", "a" * 300)}
    assert [folder.parent for folder in awkward] == [Path("results")] * 3
    assert Path("results/demo/7.txt").read_text() == "encouraged"
    assert json.loads(Path("results/demo/settings.json").read_text())["settings"]["sizes"] == [7]


def test_another_runs_files_are_replaced_only_with_overwrite():
    out = run(out=Path("mine"), sizes=(7, 8))
    (out / "notes.txt").touch()
    with pytest.raises(SystemExit, match="--overwrite"):
        run(out=out, task="classic")
    assert (out / "7.txt").read_text() == "encouraged"
    assert run(out=out, task="classic", overwrite=True) == out
    assert {path.name for path in out.iterdir()} == {"7.txt", "notes.txt", "settings.json"}


def test_files_of_unknown_origin_and_of_a_run_that_finished_sooner_are_kept():
    Path("results/demo").mkdir(parents=True)
    Path("results/demo/7.txt").write_text("old")
    assert run() == run() == Path("results/demo-2")
    assert Path("results/demo/7.txt").read_text() == "old"
    slow = ResultsFolder("demo", Args(task="classic", out=Path("both")), ["7.txt"])
    run(out=Path("both"))
    assert slow.claim() == Path("both-2")


@pytest.mark.parametrize(
    "program",
    ["baselines/reproduce/__main__"]
    + [f"examples/{name}" for name in ("evolve_difference", "openmas_td", "comm_range_sweep")],
)
def test_help_prints_under_cp1252(program, monkeypatch, pytestconfig):
    output = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", output)
    monkeypatch.setattr(sys, "argv", [program, "--help"])
    with pytest.raises(SystemExit) as stopped:
        runpy.run_path(str(pytestconfig.rootpath / f"{program}.py"), run_name="__main__")
    assert not stopped.value.code
    assert b"--overwrite" in output.buffer.getvalue()


def test_every_series_has_its_own_colour():
    assert len({colour_of(name, 0) for name in ["mine", *REWARDS]}) == 6
    names = ["local, fast", *REWARDS, *(f"mine, {n}" for n in range(40))]
    series = dict.fromkeys(names, estimate([[1, 2], [3, 4]]))
    _, (bands, points) = new_figure(2)
    plot_bands(bands, [0, 1], series)
    plot_points(points, [0, 1], series)
    assert len({line.get_color() for line in bands.lines}) == len(names)
    assert len({bars[0].get_color() for bars in points.containers}) == len(names)


def test_the_settings_that_release_0_2_0_stored_are_honoured():
    Path("old").mkdir()
    shutil.copy(STORED / "settings_v1.json", "old/settings.json")
    with pytest.raises(SystemExit, match="other settings"):
        run(out=Path("old"))
    assert run(out=Path("old"), sizes=(7, 8)) == Path("old")


def test_a_report_that_release_0_2_0_stored_is_replaced_only_with_overwrite():
    record = Path(shutil.copy(STORED / "report_v1.json", "pursuit-fig6-panel1.json"))
    table = record.with_suffix(".csv")
    table.write_text("old")
    with pytest.raises(FileExistsError, match="with other versions"):
        reproduce.main(reproduce.Args("pursuit-fig6", runs=1, panel=1, out=Path()))
    record.write_text("[")
    with pytest.raises(FileExistsError, match="missing or damaged"):
        reproduce.main(reproduce.Args("pursuit-fig6", runs=1, panel=1, out=Path()))
    assert table.read_text() == "old"
