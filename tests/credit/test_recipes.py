"""The recipes of docs/credit.md, as they stand there, in a world small enough to work out."""

import numpy as np
import pytest
from pytest import approx

from rover_envs import credit, make_batch
from tests.snippets import DOCS, run_page


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("page"))
        return run_page(DOCS / "credit.md")


def rewards(mode, rover_xs, values):
    """(steps, rovers) for two steps east, along a line with POIs at x = 10 and x = 20."""
    layout = {
        "rover_positions": [(x, 10) for x in rover_xs],
        "poi_positions": [(10, 10), (20, 10)],
        "poi_values": values,
    }
    settings = {"n_rovers": 2, "n_pois": 2, "team_size": 1, "frame": "world", "layout": layout}
    batch = make_batch("rover_classic_v0", reward_mode=mode, **settings)
    batch.reset(seed=0)
    return np.array([batch.step([[(1, 0)] * 2]).rewards[0] for _ in range(2)])


@pytest.mark.parametrize(
    ("values", "earned"), [((4, 8), (4, 8)), ((8, 4), (0, 0)), ((5, 5), (5, 0)), ((6, 8), (0, 8))]
)
def test_cfl_pays_a_rover_only_at_its_own_pois(page, values, earned):
    # Each rover has one POI to itself, at a distance of 2 and then 1.
    assert rewards(page["cfl"], (7, 17), values) == approx(np.array([earned, earned]) / 2)


def test_shaping_adds_the_change_in_potential_from_the_first_step_on(page):
    # One nears a POI, from 3 to 2 to 1. The other leaves one, out of its reach.
    expected = [[4 / 2 + 0.1, -0.1], [4 / 1 - 4 / 2 + 0.1, -0.1]]
    assert rewards(page["pbrs"], (7, 25), (4, 8)) == approx(np.array(expected), abs=1e-6)


def test_the_first_step_pays_the_whole_starting_value(page):
    bare = credit.Batched(lambda scene, _: page["potential"](scene.rover_positions, scene))
    expected = [[-0.2, -0.6], [0.1, -0.1]]
    assert rewards(bare, (7, 25), (4, 8)) == approx(np.array(expected), abs=1e-6)
