"""Declared figures, and sweeps as frames."""

import csv
import io
from dataclasses import replace
from itertools import combinations
from operator import itemgetter
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from baselines.experiments.figures import Curves, Experiment, Points
from baselines.experiments.parallel import run_seeds
from baselines.experiments.sweep import stored_frame, sweep
from rover_envs import TeamRule, credit
from tests.core.test_fingerprint import defined

VALUE = {"value": itemgetter("value")}
SEEDS = run_seeds(0, 2)


def made_up(cell, seeds):
    """The two runs lie 1 below and above the cell's level, so the standard error is 1."""
    value = cell.get("level", -2) + np.where(np.equal(seeds, SEEDS[0]), -1, 1)
    return {"value": value, "shares": value[:, None] + np.arange(cell.get("episodes", 2))}


@pytest.fixture
def run(tmp_path):
    return lambda *panels: Experiment(made_up, panels, runs=2).run(tmp_path, n_workers=0)


@pytest.fixture
def swept(tmp_path):
    return lambda *cells, f=made_up: sweep(f, cells, runs=2, store=tmp_path, n_workers=0)


def labels(legend):
    return {text.get_text().strip() for text in legend.get_texts()}


def test_one_call_gives_the_figure_and_its_numbers(run):
    series = {"short": {"level": 1}, "long": {"level": 5, "episodes": 3}}
    xs = {10: {"level": 7}, 1: {"level": 3}, 5: {"level": np.array(4)}}
    report = run(Curves("a", {}, series), Points("b", {}, {"long": {}}, "x", xs, "y", VALUE))
    curves, points = report.figure.axes
    drawn = [line.get_xydata().tolist() for line in (*curves.lines, points.containers[0][0])]
    assert drawn == [[[1, 1], [2, 2]], [[1, 5], [2, 6], [3, 7]], [[1, 3], [5, 4], [10, 7]]]
    frame = report.to_frame()
    assert frame.iloc[-1].tolist() == ["b", "long", "x", 5, "value", 4, 1, 2]
    assert frame[frame.measure == "final value"]["mean"].tolist() == [2, 7]
    assert labels(*report.figure.legends) == {"short", "long"}
    assert len(report.results) == 5 and curves.get_ylim()[0] == 0


def test_a_curves_axis_names_its_array():
    assert Curves("", {}, {"a": {}}).y_label == "share of the available value"
    assert Curves("", {}, {"a": {}}, array="observed").y_label == "observed"


def test_panels_agree_on_colours_and_their_titles_stay_text(run):
    def panel(title, *names):
        return Points(title, {}, {name: {} for name in names}, "@x", {-1: {}}, "y", VALUE)

    report = run(panel("=1+1", "a", "+b"), panel("a\n=2", "+b", "c"))
    left, right = ([bars[0].get_color() for bars in p.containers] for p in report.figure.axes)
    assert left[1] == right[0] and len({*left, *right}) == 3
    rows = list(csv.reader(io.StringIO(report.to_csv(), newline="")))
    assert rows[2] == ["'=1+1", "'+b", "'@x", "-1", "value", "-2.000000", "1.000000", "2"]
    assert len(rows) == 5


@pytest.mark.parametrize("xs", [[f"a rather long name {n}" for n in range(9)], [0, 1, 2, 300]])
def test_nothing_in_a_crowded_figure_is_hidden_or_unnamed(run, xs):
    series = {f"one of many long names, {n}": {} for n in range(3)}
    measures = VALUE | {"last": lambda arrays: arrays["shares"][:, -1]}
    figure = run(Points("a", {}, series, "x", {x: {} for x in xs}, "y", measures)).figure
    figure.draw_without_rendering()
    (panel,), (legend,) = figure.axes, figure.legends
    places = np.concatenate([bars[0].get_xdata() for bars in panel.containers])
    assert len(set(places)) == 6 * len(xs)
    assert panel.get_ylim()[0] < -3
    assert labels(legend) == {*series, *measures}
    box = legend.get_window_extent()
    assert box.x0 >= 0 and box.x1 <= figure.bbox.x1 and box.y1 <= panel.get_tightbbox().y0
    ticks = [
        each.get_window_extent() for each in panel.get_xticklabels() if not each.get_rotation()
    ]
    assert not any(a.overlaps(b) for a, b in combinations(ticks, 2))


def test_cells_that_differ_only_in_a_nested_order_keep_their_own_runs(tmp_path):
    def first(cell, seeds):
        return {"value": [next(iter(cell["types"].values()))]}

    xs = {"xy": {"types": {"x": 1, "y": 2}}, "yx": {"types": {"y": 2, "x": 1}}}
    experiment = Experiment(first, [Points("", {}, {"a": {}}, "", xs, "", VALUE)], runs=9)
    assert experiment.run(tmp_path, runs=1, n_workers=0).to_frame()["mean"].tolist() == [1, 2]


def test_a_bad_declaration_is_named(run):
    one, curve = {"a": {}}, {"curve": itemgetter("shares")}
    for declare, message in (
        (lambda: Curves("", {}, ["local"]), "series must be a dict with a dict of settings"),
        (lambda: Points("", {}, one, "", {}, "", VALUE), "xs must be"),
        (lambda: Points("", {}, one, "", one, "", {"a": "value"}), "with a function for each"),
        (lambda: Experiment(made_up, Curves("", {}, one), 2), "panels must be a list"),
        (lambda: run(Curves("", {}, one, array="share")), "did you mean 'shares'"),
        (lambda: run(Curves("", {}, one, array="value")), r"must be \(runs, episodes\)"),
        (lambda: run(Points("", {}, one, "", one, "", curve)), "a number per run"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            declare()


def test_a_frame_has_a_row_per_run_and_episode_and_counts_each_number_once(swept):
    results = swept({"level": 1}, {"level": 5, "episodes": 3})
    frame = results.to_frame()
    assert list(frame) == ["cell", "level", "episodes", "seed", "episode", "value", "shares"]
    assert frame.seed.tolist() == [*np.repeat(SEEDS, 2), *np.repeat(SEEDS, 3)]
    assert frame.episode.tolist() == [1, 2, 1, 2, 1, 2, 3, 1, 2, 3]
    assert frame.shares.tolist() == [0, 1, 2, 3, 4, 5, 6, 6, 7, 8]
    assert_allclose(frame.groupby("level").value.agg(["mean", "sem"]), [[1, 1], [5, 1]])
    assert results.to_frame("value").value.tolist() == [0, 2, 4, 6]
    with pytest.raises(ValueError, match="did you mean 'value'"):
        results.to_frame("values")


def test_a_frame_loses_no_setting_or_result_whatever_its_name_or_shape(swept):
    def awkward(cell, seeds):
        return {"seed": [7] * len(seeds), "map": [[[1, 2]]] * len(seeds)}

    cell = {"seed": 3, "options": {"sizes": [1, 2], "rule": made_up}}
    assert swept(cell, f=awkward).to_frame(axis="row").iloc[0].to_dict() == {
        **{"cell": 0, "cell.seed": 3, "options.sizes": "[1, 2]", "options.rule": "<made_up>"},
        **{"seed": SEEDS[0], "row": 1, "result.seed": 7, "map[0]": 1, "map[1]": 2},
    }


def test_rewards_rules_and_functions_that_differ_have_different_labels(swept, tmp_path):
    def scaled(n):
        return lambda *arguments: n

    rule = TeamRule(lambda attendance, value, terms: (1.0, value, True), params=(1.0,))
    codes = [
        *(kind(scaled(n)) for kind in (credit.Batched, credit.Difference) for n in (1, 2)),
        *(rule, replace(rule, params=(2.0,)), scaled(1), scaled(2)),
        *(defined("def f(): return 1"), defined("def f(): return 2"), made_up),
    ]
    results = swept(*({"own": code, "level": n} for n, code in enumerate(codes)))
    for frame in (results.to_frame("value"), stored_frame(tmp_path, "value")):
        means = frame.groupby("own").value.mean().sort_values()
        assert means.tolist() == list(range(len(codes)))
        assert "<Batched(" in means.index[0] and means.index[-1] == "<made_up>"


def test_runs_that_two_panels_share_stand_once_in_a_frame(run):
    series = {"a": {"level": 1}, "b": {"level": 5}}
    report = run(Curves("", {}, series), Points("", {}, series, "", {0: {}}, "", VALUE))
    by_level = report.results.to_frame("value").groupby("level").value
    assert_allclose(by_level.agg(["count", "mean", "sem"]), [[2, 1, 1], [2, 5, 1]])


def test_a_stores_frame_keeps_apart_the_runs_of_other_code(swept, tmp_path):
    swept({"level": 1})
    swept({"level": 1}, f=lambda cell, seeds: {"value": [10] * len(seeds)})
    by_cell = stored_frame(tmp_path, "value").groupby(["cell", "level", "made_by.function"])
    assert sorted(by_cell.value.mean()) == [1, 10]
    old = stored_frame(Path(__file__).parent / "stored" / "sweep_v1")
    assert old[["scale", "seed", "value"]].to_numpy().tolist() == [[2, 7711540714544783, 1566]]
    with pytest.raises(FileNotFoundError, match="no store"):
        stored_frame(tmp_path / "misspelt")
