import csv

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pytest import approx

from baselines.benchmark import TEST_SEEDS, interquartile_mean, protocol, score
from baselines.benchmark.table import Method, Table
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
    method = Method("es", "system")
    runs = {"rover_a_v0": [0, 0.1], "rover_b_v0": [0.3, 1]}
    table = Table({name: {method: np.array(each)[:, None]} for name, each in runs.items()}, 9)
    assert table.to_csv().splitlines()[-1].startswith("all,es,system,9,2,0.200000,")
    heading, _, first, _, last = table.to_markdown().splitlines()
    assert [heading, first, last[:14]] == [
        "| id | ES, G |",
        "| a | 5.0 (0.0–10.0) |",
        "| all | 20.0 (",
    ]


@pytest.mark.thorough
def test_the_command_reports_each_method_and_carries_on(tmp_path, capsys):
    def rows(runs):
        main(Args("benchmark", runs, tmp_path, panel=4, episodes=30, workers=1, overwrite=True))
        with (tmp_path / f"benchmark-{CLASSIC}.csv").open() as file:
            return {(row["learner"], row["reward_mode"]): row for row in csv.DictReader(file)}

    found = rows(2)
    assert list(found) == list(protocol.METHODS) and "| classic | " in capsys.readouterr().out
    expected = {
        ("random", ""): run_random(CLASSIC, TEST_SEEDS, 1).shares,
        ("planner", ""): planner_scores(CLASSIC, TEST_SEEDS),
    }
    for learner, reward in protocol.METHODS[1:-1]:
        teams = train(CLASSIC, run_seeds(0, 2), 30, learner=learner, reward_mode=reward).teams
        expected[learner, reward] = [evaluate(team, TEST_SEEDS) for team in teams]
    for method, shares in expected.items():
        assert float(found[method]["iqm"]) == approx(np.mean(shares), abs=1e-6)
    written = {path: path.stat().st_mtime_ns for path in (tmp_path / "runs").rglob("*.npz")}
    assert rows(2) == found and len(written) == 16
    assert written == {path: path.stat().st_mtime_ns for path in written}
