"""The examples that drive pyribs and pymoo."""

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from baselines.experiments.parallel import run_seeds
from baselines.neuroevolution import Team, evaluate, run_random
from examples import pareto_front, quality_diversity

pytestmark = pytest.mark.trainers


def test_the_measures_are_distances_from_the_centre_and_to_the_nearest_rover():
    positions = np.array([[[[15, 15], [18, 19], [18, 11]]]])
    assert quality_diversity.measures(positions)[0] == approx([10 / 3, 5])


def test_quality_diversity_saves_the_team_that_it_reports(tmp_path, capsys):
    quality_diversity.main(quality_diversity.Args(generations=10, out=tmp_path))
    fresh = run_seeds(0, 116)[16:]
    share = evaluate(Team.load(tmp_path / "best.npz"), fresh).mean()
    assert f"{share:.1%} in 100 new" in capsys.readouterr().out
    assert share > 2 * run_random("rover_classic_v0", fresh, 1).shares.mean()
    assert Image.open(tmp_path / "archive.png").width > 500


def test_the_front_is_a_trade_off_that_the_search_improves(tmp_path):
    def front(generations):
        out = tmp_path / str(generations)
        pareto_front.main(pareto_front.Args(generations=generations, out=out))
        return np.loadtxt(out / "front.csv", delimiter=",", skiprows=1, ndmin=2)

    first, later = front(1), front(15)
    assert len(later) > 2
    assert (np.diff(later[:, 0]) >= 0).all() and (np.diff(later[:, 1]) <= 0).all()
    assert (later[:, 2:].max(axis=0) > first[:, 2:].max(axis=0)).all()
