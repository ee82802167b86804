import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rover_envs import make_env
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


def scenario(rovers_at, pois_at, steps=1, velocities=None, **settings):
    """An env on this map, after some steps of standing still."""
    layout = {"rover_positions": rovers_at, "poi_positions": pois_at}
    layout |= {"poi_values": [10] * len(pois_at), "rover_headings": [0] * len(rovers_at)}
    sizes = {"n_rovers": len(rovers_at), "n_pois": len(pois_at), "team_size": 1}
    drawn = {"render_mode": "rgb_array", "record_trajectories": True}
    env = make_env("rover_classic_v0", **sizes, **drawn, **settings)
    layout |= {"poi_velocities": velocities} if velocities else {}
    env.reset(seed=0, options={"layout": layout})
    for _ in range(steps):
        env.step(dict.fromkeys(env.agents, (0, 0)))
    return env


def around(frame, x, y, half=30):
    """The pixels round this point of a square world of 30."""
    column, row = round(16 + x * 608 / 30), round(656 - y * 608 / 30)
    return frame[row - half : row + half, column - half : column + half].tobytes()


def test_sixteen_types_of_each_look_different_and_their_legend_fits():
    spots = [(3.75 * (1 + n % 7), 3.75 * (1 + n // 7)) for n in range(32)]  # on whole pixels
    rovers, pois = ({f"{k * 40}{n}": {"count": 1} for n in range(16)} for k in "WM")
    frame = scenario(
        spots[:16], spots[16:], rovers=rovers, pois=pois, observation_radius=1
    ).render()
    assert len({around(frame, *spot) for spot in spots}) == 32
    assert frame.shape[0] > 704 and frame.shape[0] % 16 == 0
    for edge in (frame[660:, :8], frame[660:, -12:], frame[-8:]):
        assert (abs(edge.astype(int) - canvas.PAPER) < 4).all()


def test_each_state_of_a_poi_has_its_own_look():
    def look(visited=False, velocity=(0, 0), **own):
        pois = {"shown": {"count": 1, **own}, "key": {"count": 1}}
        rover = (18.5, 15) if visited else (2, 2)
        env = scenario([rover], [(15, 15), (28, 28)], 1, [velocity, (0, 0)], pois=pois)
        return around(env.render(), 15, 15)

    unvisited = [{}, {"after": ["key"]}, {"open_steps": (5, 9)}, {"velocity": (1e-3, 0)}]
    visited = [{}, {"when_observed": "flag"}, {"when_observed": "vanish"}]
    looks = [look(**own) for own in (*unvisited, {"poi_weight": -1})]
    looks += [look(True, **own) for own in (*visited, {"poi_weight": -1})]
    assert len(set(looks)) == len(looks)
    assert look(when_observed="flag") == look(when_observed="vanish") == look()


@pytest.mark.parametrize(
    ("size", "height", "corner"), [((40, 10), 256, (16, 200)), ((10, 40), 704, (244, 656))]
)
def test_a_rectangular_world_keeps_its_proportions(size, height, corner):
    frame = scenario([(5, 5)], [(1, 1)], world_size=size, observation_radius=1).render()
    assert frame.shape == (height, 640, 3)
    x, y, _ = where(frame[: corner[1]], canvas.BLUE)
    assert np.allclose([x - corner[0], y + corner[1]], 5 * 608 / 40, atol=2)


def test_without_walls_the_view_holds_a_rover_far_outside():
    frame = scenario([(-500, 900)], [(1, 1)], walls=False).render()
    x, y, count = where(frame, canvas.BLUE)
    assert count > 10 and x < 200 and -y < 100


def test_a_scenario_is_drawn_alike_live_from_its_recording_and_from_a_pickle():
    pois = {"a": {"count": 1, "poi_speed": 1}, "b": {"count": 1, "after": ["a"]}}
    failing = {"failure_fraction": 1, "failure_step": 3}
    env = scenario([(15, 15)], [(9, 9), (20, 9)], 0, pois=pois, walls=False, **failing)
    live = [env.render()]
    for _ in range(4):
        env = pickle.loads(pickle.dumps(env))
        env.step({"rover_0": (1, 1)})
        live.append(env.render())
    assert_array_equal(episode_frames(env.episode()), live)
