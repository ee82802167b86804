"""The picture shows what it should, where it should."""

import numpy as np
import pytest

from rover_envs.core import canvas as paint
from tests.predator_prey.scenes import STAY, WEST, scene, step


def colour_at(frame, x, y):
    """At a point in the units of a 20×20 grid's cells, whose centres are whole numbers."""
    return frame[int(48 + 608 - 30.4 * (y + 0.5)), int(16 + 30.4 * (x + 0.5))].astype(int)


def test_animals_perception_and_messages():
    batch = scene([(1, 5), (16, 5)], [(10, 15)], lossless=True)
    silent = batch.renderer().draw()
    step(batch)
    frame = batch.renderer().draw()
    assert colour_at(frame, 10, 15) == pytest.approx(paint.RED, abs=3)
    assert colour_at(frame, 1.25, 5) == pytest.approx(paint.BLUE, abs=3)
    assert colour_at(frame, 4, 7).min() > 250
    for x in (3, 19):  # perception wraps round
        red, _, blue = colour_at(frame, x, 7)
        assert blue > red + 10
    changed = np.flatnonzero((frame != silent)[60:650].any((0, 2)))
    assert changed.min() < 30 and changed.max() > 610  # the message takes the short way
    assert not ((changed > 90) & (changed < 500)).any()


def test_a_predator_that_is_away_is_not_drawn():
    batch = scene([(1, 5), (16, 5)], [(10, 15)])
    layout = {"predator_positions": [(1, 5), (16, 5)], "prey_positions": [(10, 15)]}
    batch.reset(options={"layout": layout | {"join_steps": [1, 0]}})
    frame = batch.renderer().draw()
    assert colour_at(frame, 16.25, 5) == pytest.approx(paint.BLUE, abs=3)
    assert all(colour_at(frame, *cell).min() > 250 for cell in [(1.25, 5), (0, 0), (19, 19)])
    step(batch)
    assert colour_at(batch.renderer().draw(), 1.25, 5) == pytest.approx(paint.BLUE, abs=3)


def test_a_stale_belief_is_drawn_where_the_prey_was():
    batch = scene([(5, 5)], [(7, 5)], n_worlds=3, prey_move_probability=1, belief_lifetime=3)
    step(batch, WEST)
    world = next(w for w in range(3) if batch.positions()[w, 1, 0] > 6)
    red, _, blue = colour_at(batch.renderer(world).draw(), 7.2, 4.95)
    assert red > blue + 8


@pytest.mark.parametrize("size", [3, 1000])
def test_extreme_grids_are_drawn(size):
    batch = scene([(0, 0), (2, 2)], [(1, 1)], grid_size=size, perception_range=1000, lossless=True)
    step(batch, STAY, STAY)
    frame = batch.renderer().draw()
    assert frame.shape == (704, 640, 3)
    assert (np.abs(frame[48:656].astype(int) - paint.BLUE).sum(2) < 200).any()
