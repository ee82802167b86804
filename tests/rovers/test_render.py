import numpy as np
from numpy.testing import assert_array_equal

from rover_envs.core import canvas
from rover_envs.rovers.render import draw_episode, episode_frames
from tests.rovers.driving import drive, place


def where(frame, colour):
    """The mean (x, y) of the pixels of this colour above the legend, with y upward; their count."""
    rows, columns = np.nonzero((abs(frame[:660].astype(int) - colour) < 12).all(axis=2))
    return (columns.mean(), -rows.mean(), len(rows)) if len(rows) else (0, 0, 0)


def test_rovers_are_drawn_where_they_are_in_their_types_colour():
    env, _ = place("heterogeneous", [(20, 20), (200, 220)], [(99, 99)], render_mode="rgb_array")
    blue, green = where(env.render(), canvas.BLUE), where(env.render(), canvas.GREEN)
    assert np.allclose(np.subtract(green, blue)[:2], np.array([180, 200]) * 608 / 250, atol=2)


def test_a_poi_fills_as_it_is_earned():
    def filled(distance):
        env, _ = drive("required", [[(100 + distance, 100)], [(9, 9)]], team_size=1, **drawn)
        return where(env.render(), canvas.ORANGE)[2]

    drawn = {"render_mode": "rgb_array"}
    assert filled(50) == 0
    assert 0.4 < filled(10**0.5) / filled(0) < 0.6


def test_a_recorded_episode_is_drawn_as_it_was_rendered():
    stops = [[(90, 90)], [(100, 102)], [(150, 60)]]
    env, _ = drive("encouraged", stops, render_mode="rgb_array", record_trajectories=True)
    assert_array_equal(draw_episode(env.episode()), env.render())
    assert len({frame.tobytes() for frame in episode_frames(env.episode())}) == 4
