"""Sensing and acting in a scenario, against values worked out by hand."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.rovers.driving import EDGED, placed_batch, stay


@pytest.mark.parametrize(
    ("settings", "reading", "empty"),
    [
        ({}, 10 / 25 + 20 / 100, 0),
        ({"sensor_floor": 50}, 10 / 50 + 20 / 100, 0),
        ({"sensor_range": 10}, 10 / 25, 0),
        ({"sensor_falloff": "inverse"}, 10 / 5 + 20 / 10, 0),
        ({"sensor_falloff": "exponential", "sensor_scale": 5}, 10 / math.e + 20 / math.e**2, 0),
        ({"sensor_falloff": "none"}, 30, 0),
        ({"sensor_reduce": "mean", "empty_reading": -1}, (0.4 + 0.2 + 0) / 3, -1),
        ({"sensor_reduce": "max", "empty_reading": -1}, 0.4, -1),
    ],
)
def test_sensor_forms(settings, reading, empty):
    pois = [(13, 14), (18, 16), (11, 12)]
    _, seen = placed_batch([(10, 10)], pois, [10, 20, 0], **EDGED, **settings)
    assert_allclose(seen[0, 0], [reading] + [empty] * 7, rtol=1e-5)


@pytest.mark.parametrize("n_sectors", [4, 8])
def test_a_thing_on_an_edge_is_in_the_sector_that_begins_there(n_sectors):
    pois = [(12, 10), (10, 12), (8, 10), (10, 8), (10, 10)]
    _, seen = placed_batch([(10, 10)], pois, [4, 8, 12, 16, 10], n_sectors=n_sectors, **EDGED)
    assert_allclose(seen[0, 0, : n_sectors : n_sectors // 4], [1 + 10, 2, 3, 4], rtol=1e-5)


def test_an_edged_sector_weighs_most_at_its_centre():
    _, seen = placed_batch([(10, 10)], [(11, 11), (10, 8)], [8, 8], sectors="edged")
    assert_allclose(seen[0, 0, :4], [4, 0, 0, 0], atol=1e-4)


def test_each_type_has_its_own_channel_senses_and_range():
    rovers = {
        "rover": {"count": 1, "senses": ["ice", "uav"]},
        "uav": {"count": 1, "sensor_range": 3},
    }
    batch, seen = placed_batch(
        [(10, 10), (12, 10)],
        [(10, 14), (13, 10)],
        rovers=rovers,
        pois={"ice": {"count": 1}, "ore": {"count": 1}},
        n_sectors=1,
        empty_reading=-1,
        observe_type=True,
        **EDGED,
    )
    assert batch.agents == ("rover_0", "uav_0")
    assert_allclose(seen[0], [[1 / 16, -1, -1, 1 / 4, 0], [-1, 1, 1 / 4, -1, 1]], rtol=1e-5)


@pytest.mark.parametrize(
    ("settings", "readings"),
    [
        ({}, [[2], [2], [2]]),
        ({"when_observed": "vanish"}, [[2], [0], [0]]),
        ({"when_observed": "flag"}, [[2, 0], [0, 2], [0, 2]]),
        ({"when_observed": "vanish", "score_start": True}, [[0], [0], [0]]),
        ({"open_steps": (1, 1)}, [[0], [2], [0]]),
    ],
)
def test_when_a_poi_is_sensed(settings, readings):
    batch, first = placed_batch([(10, 10)], [(12, 10)], [8], n_sectors=1, **EDGED, **settings)
    seen = [first, stay(batch).observations, stay(batch).observations]
    assert_allclose(np.array(seen)[:, 0, 0, :-1], readings, rtol=1e-5)
    assert batch.metrics()["team_score"] == 4


def test_discrete_actions_are_unit_vectors():
    batch, _ = placed_batch([(10, 10)] * 9, [(0, 0)], actions="discrete", max_speed=2)
    batch.step([range(9)])
    d = math.sqrt(2)
    moves = [(0, 0), (2, 0), (d, d), (0, 2), (-d, d), (-2, 0), (-d, -d), (0, -2), (d, -d)]
    assert_allclose(batch.scene().rover_positions[0] - 10, moves, atol=1e-5)


@pytest.mark.parametrize(
    ("walls", "rover", "poi", "velocity"),
    [(True, (20, 0), (18, 1), (-3, 2)), (False, (21, -1), (22, -1), (3, -2))],
)
def test_walls_stop_rovers_and_reflect_pois(walls, rover, poi, velocity):
    settings = {"world_size": (20, 5), "walls": walls}
    batch, _ = placed_batch([(20, 0)], [(19, 1)], velocities=[(3, -2)], **settings)
    batch.step([[(1, -1)]])
    scene = batch.scene()
    found = scene.rover_positions, scene.poi_positions, scene.poi_velocities
    assert_allclose(np.squeeze(found), [rover, poi, velocity], atol=1e-5)
