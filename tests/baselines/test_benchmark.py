import csv
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pytest import approx

from baselines.benchmark import TEST_SEEDS, interquartile_mean, protocol, score
from baselines.experiments.parallel import run_seeds
from baselines.neuroevolution import Team, evaluate, run_random, train
from baselines.planner import planner_scores
from baselines.reproduce.__main__ import Args, main
from rover_envs import learning_settings, make_batch

CLASSIC = "rover_classic_v0"


def test_the_interquartile_mean_cuts_a_quarter_of_the_runs_from_each_end():
    runs = np.array([0, 1, 2, 3, 5, 6, 7, 100.0])[:, None] + [-1, 1]
    assert interquartile_mean(runs.tolist()).iqm == 4
    assert interquartile_mean(runs.reshape(2, 4, 2)).iqm == 4
    assert interquartile_mean(runs[3:]).iqm == 6
    for bad in ([1, 2], [[np.nan]], [[]]):
        with pytest.raises(ValueError, match="runs, worlds"):
            interquartile_mean(bad)


@pytest.mark.parametrize("shape", [(1, 1), (1, 200), (5, 200), (3, 5, 7)])
def test_the_mean_lies_in_its_interval(shape):
    for share in (0.9, 0.1, 1 / 3):
        assert interquartile_mean(np.full(shape, share)) == (share, share, share)
    iqm, low, high = interquartile_mean([np.full(shape[-2:], share) for share in (0.9, 0.3, 0.7)])
    assert low <= iqm <= high


def test_the_interval_draws_worlds_and_each_tasks_runs_anew():
    worlds = np.random.default_rng(0).normal(size=400)
    mean, low, high = interquartile_mean([worlds])
    assert [mean - low, high - mean] == approx([1.96 * worlds.std() / 20] * 2, rel=0.06)
    # Three draws from runs of 0, 0 and 1 are all 0 with chance 8/27, and all 1 with 1/27 > 2.5%.
    assert interquartile_mean([[0], [0], [1]]) == approx((1 / 3, 0, 1))
    assert interquartile_mean([[[0], [0]], [[1], [1]]]) == (0.5, 0.5, 0.5)


def test_a_function_and_a_team_are_scored_on_the_same_worlds():
    team = Team.pretrained(CLASSIC)
    act, kept = team.policy_for(make_batch(CLASSIC, 200, **team.interface)), []

    def policy(observations):
        kept.append(observations)
        return act(observations).tolist()

    settings = learning_settings(CLASSIC) | {"memory_steps": 1, "n_rovers": 12}
    both = score(CLASSIC, [policy, team], **settings, reward_mode=lambda episode: 1 / 0)
    assert_array_equal(both.shares, [evaluate(team, TEST_SEEDS)] * 2)
    assert both == score(CLASSIC, [team] * 2) and both.iqm == approx(both.shares.mean())
    assert [kept[0][0, 0, -1], kept[20][0, 0, -1]] == [1, 0.5]


def test_a_team_from_an_easier_world_is_scored_in_the_ids_own():
    team = train(CLASSIC, [0], 200, learner="es", team_size=1).teams[0]
    assert_array_equal(score(CLASSIC, team).shares[0], evaluate(team, TEST_SEEDS, team_size=3))
    with pytest.raises(ValueError, match="team_size would change"):
        score(CLASSIC, team, team_size=1)
    with pytest.raises(ValueError, match="log_readings"):
        score(CLASSIC, team, log_reading=True)
    with pytest.raises(TypeError, match="a Team, a function"):
        score(CLASSIC, "team.npz")


def test_the_last_row_is_over_all_ids():
    runs = {"rover_required_v0": [0, 0.1], "rover_encouraged_v0": [0.3, 1]}
    whole = protocol.benchmark(9)
    panels = [panel for panel in whole.panels if panel.title in runs]
    report = replace(whole, panels=panels).report(
        lambda cell: {"tested": np.array(runs[cell["env_id"]])[:, None]}, []
    )
    assert report.to_csv().splitlines()[-5].startswith("all,es,system,9,2,0.200000,")
    assert report.to_frame().iloc[0].tolist() == ["rover_required_v0", "random", "", 0, 1, 0, 0, 0]
    heading, _, first, _, last = (line.split(" | ") for line in report.summary.splitlines())
    assert [heading[4], first[4], last[4][:6]] == ["ES, G", "5.0 (0.0–10.0)", "20.0 ("]
    assert [first[0], last[0]] == ["| required", "| all"]


@pytest.mark.thorough
def test_the_command_reports_each_method_and_carries_on(tmp_path, capsys):
    def rows(runs):
        main(Args("benchmark", runs, tmp_path, panel=4, episodes=30, workers=1, overwrite=True))
        with (tmp_path / f"benchmark-{CLASSIC}.csv").open() as file:
            return {(row["learner"], row["reward_mode"]): row for row in csv.DictReader(file)}

    found = rows(2)
    assert len(found) == 8 and "| classic | " in capsys.readouterr().out
    expected = {
        ("random", ""): run_random(CLASSIC, TEST_SEEDS, 1).shares,
        ("planner", ""): planner_scores(CLASSIC, TEST_SEEDS),
    }
    for learner, reward in list(found)[1:-1]:
        teams = train(CLASSIC, run_seeds(0, 2), 30, learner=learner, reward_mode=reward).teams
        expected[learner, reward] = [evaluate(team, TEST_SEEDS) for team in teams]
    for method, shares in expected.items():
        assert float(found[method]["iqm"]) == approx(np.mean(shares), abs=1e-6)
    written = {path: path.stat().st_mtime_ns for path in (tmp_path / "runs").rglob("*.npz")}
    assert rows(2) == found and len(written) == 16
    assert written == {path: path.stat().st_mtime_ns for path in written}
