"""Recorded episodes as plots and as frames."""

import io
import pickle

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from rover_envs import make_batch
from rover_envs.render import plot_episode
from tests.playing import random_actions
from tests.predator_prey.scenes import EAST, NORTH, SOUTH, STAY, WEST, scene, step

pytestmark = pytest.mark.filterwarnings("error")


def played(env_id, n_steps=4, **settings):
    batch = make_batch(env_id, 1, record_trajectories=True, **settings)
    batch.reset(seed=0)
    for actions in random_actions(batch, n_steps):
        batch.step(actions)
    return batch.episode()


def driven(n_steps, **settings):
    """Two rovers go east and north at a unit a step. The first reaches a POI of value 8."""
    layout = {"rover_positions": [(1, 2), (20, 28)], "rover_headings": [0, np.pi / 2]}
    layout |= {"poi_positions": [(5, 2), (25, 10)], "poi_values": [8, 2]} | settings.pop("also", {})
    sizes = {"n_rovers": 2, "n_pois": 2, "team_size": 1, "observation_radius": 2.5}
    batch = make_batch("rover_classic_v0", 1, record_trajectories=True, **sizes, **settings)
    batch.reset(seed=0, options={"layout": layout})
    for _ in range(n_steps):
        batch.step([[(1, 0), (1, 0)]])
    return batch.episode()


def plotted(episode, layout=None, **options):
    return plot_episode(episode, Figure((3.3, 3.7), layout=layout).subplots(), **options)


def part(ax, name):
    return next(each for each in ax.get_children() if each.get_gid() == name)


def trails(ax):
    return [path.vertices for path in part(ax, "trails").get_paths()]


def labels(ax):
    return {text.get_text().strip() for text in ax.get_legend().get_texts()}


def test_every_id_has_a_trail_and_rows_for_each_agent(env_id):
    episode = played(env_id)
    ax, frame = plotted(episode), episode.to_frame()
    assert len(trails(ax)) == len(episode.agents) and not ax.get_title()
    assert frame.step.tolist() == np.arange(5).repeat(len(episode.agents)).tolist()
    assert frame.agent.tolist() == [*make_batch(env_id, 1).agents] * 5


def test_rovers_and_pois_are_drawn_as_they_were():
    ax = plotted(driven(2, also={"failure_steps": [99, 2]}))
    assert_allclose(trails(ax), [[(1, 2), (2, 2), (3, 2)], [(20, 28), (20, 29), (20, 29)]])
    places = {"starts": [(1, 2), (20, 28)], "rovers": [(3, 2)], "absent": [(20, 29)]}
    for name, expected in (places | {"earned": [(5, 2)]}).items():
        assert_allclose(part(ax, name).get_offsets(), expected)
    # From a distance of 2, it earns half.
    assert_allclose(part(ax, "earned").get_paths()[0].get_extents(), [(0, -1), (1, 1)], atol=1e-6)
    (disc,) = part(ax, "fully observed").get_paths()
    assert_allclose(disc.get_extents(), [(2.5, -0.5), (7.5, 4.5)])
    assert len({tuple(colour) for colour in part(ax, "trails").get_colors()}) == 2
    assert {"rover_0", "rover_1", "absent", "start"} <= labels(ax)


def test_a_stretch_of_steps_is_drawn_as_it_stood():
    ax = plotted(driven(3), steps=slice(1, 2), colour_by="type")
    assert_allclose(part(ax, "starts").get_offsets(), [(2, 2), (20, 29)])
    assert labels(ax) == {"rover", "start", "POI, share earned", "radius"}


def test_the_view_holds_the_world_and_whoever_left_it():
    ax = plotted(driven(9, walls=False, world_size=(60, 30)))
    assert ax.get_xlim()[1] > 60 and 37 < ax.get_ylim()[1] < 40 and ax.get_aspect() == 1


def test_types_differ_in_more_than_colour_and_the_legend_names_what_occurs():
    ax = plotted(played("rover_typed_v0", poi_speed=0.4))
    assert len({str(dashes) for dashes in part(ax, "trails").get_linestyles()}) == 3
    assert len(part(ax, "letters").get_paths()) == 10
    assert {"scout", "digger", "hauler", "vein", "cache", "wreck", "POI's path"} <= labels(ax)
    assert {"urgent, steps 0–16", "closed or locked"} <= labels(
        plotted(played("rover_timed_v0", 17))
    )
    pois = {"pit": {"count": 1, "poi_weight": -1}, "start": {"count": 1}}
    assert {"hazard", "hazard that cost", "pit"} <= labels(plotted(driven(2, pois=pois)))


@pytest.mark.parametrize("layout", [None, "tight", "constrained"])
def test_the_scale_is_true_and_nothing_is_cut_off(layout):
    ax = plotted(played("rover_typed_v0"), layout)
    ax.figure.set_figheight(2.5)
    ax.figure.draw_without_rendering()
    scale, legend = part(ax, "scale"), ax.get_legend().get_window_extent()
    label, bar = scale.get_child().get_children()
    assert label.get_text() == "5 units"
    assert_allclose(bar.get_window_extent().width / ax.bbox.width, 5 / np.ptp(ax.get_xlim()))
    assert legend.y1 <= scale.get_window_extent().y0 < scale.get_window_extent().y1 <= ax.bbox.y0
    assert legend.x0 >= 0 and legend.y0 >= 0 and legend.x1 <= ax.figure.bbox.x1


def test_a_new_figure_is_written_without_bitmaps_and_can_take_a_legend_of_ones_own():
    ax = plot_episode(driven(2), legend=False)
    pyplot.close(ax.figure)
    assert ax.get_legend() is None
    assert len(ax.figure.legend(*ax.get_legend_handles_labels()).get_texts()) == 6
    for ending, bitmap in (("pdf", b"/Subtype /Image"), ("svg", b"<image")):
        ax.figure.savefig(file := io.BytesIO(), format=ending, bbox_inches="tight")
        assert bitmap not in file.getvalue()
    assert len(pickle.loads(pickle.dumps(ax.figure)).axes) == 1


def test_bad_arguments_are_named():
    episode = driven(2)
    for arguments, message in (
        ({"episode": episode.scenes}, r"the result of env.episode\(\)"),
        ({"ax": Figure().subplots(1, 2)}, "one matplotlib Axes"),
        ({"steps": 2}, "must be a slice"),
        ({"steps": slice(3, 9)}, "none of the steps 0 to 2"),
        ({"colour_by": "types"}, "did you mean 'type'"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            plot_episode(**{"episode": episode} | arguments)
    assert not pyplot.get_fignums()


def test_the_rovers_frames_hold_what_happened():
    episode = driven(2, also={"failure_steps": [99, 2]})
    rovers, pois = episode.to_frame(), episode.poi_frame()
    assert rovers.iloc[4].tolist() == [2, "rover_0", "rover", 3, 2, 0, True, 4]
    assert rovers.iloc[5].tolist() == pytest.approx(
        [2, "rover_1", "rover", 20, 29, np.pi / 2, False, 4]
    )
    assert pois.iloc[4].tolist() == [2, 0, "poi", 5, 2, 8, 4, True, True, False]
    rovers.loc[0, "x"] = 9
    assert episode.rover_positions[0, 0, 0] == 1


def test_a_trail_leaves_at_one_edge_and_enters_at_the_other():
    batch = scene([(19, 0)], record_trajectories=True)
    step(batch, EAST), step(batch, SOUTH), step(batch, SOUTH)
    gap = np.nan, np.nan
    expected = [(19, 0), (20, 0), gap, (-1, 0), (0, 0), (0, -1), gap, (0, 20), (0, 19), (0, 18)]
    assert_array_equal(trails(plotted(batch.episode()))[0], expected)


def test_a_predators_trail_runs_from_where_it_joins_to_where_it_leaves():
    layout = {"predator_positions": [(3, 3), (9, 9), (7, 7)], "prey_positions": [(15, 15)]}
    layout |= {"join_steps": [1, 0, 9], "leave_steps": [4, 9, 9]}
    batch = make_batch(
        "predator_prey_v0", n_predators=3, n_prey=1, layout=layout, record_trajectories=True
    )
    batch.reset(seed=0)
    for _ in range(4):
        step(batch, NORTH, NORTH, NORTH)
    ax = plotted(batch.episode())
    lane = 0.08
    assert_allclose(part(ax, "left").get_offsets() + lane, [(3, 5)])
    assert_allclose(part(ax, "starts").get_offsets()[0] + lane, (3, 3))
    assert_allclose(part(ax, "predators").get_offsets(), [(9, 13)])


def test_a_capture_is_shown_where_the_prey_had_moved_to():
    # The prey is hemmed in but for the north, where four predators arrive round it.
    predators = [(5, 4), (4, 5), (6, 5), (5, 7), (4, 6), (6, 6)]
    batch = scene(predators, [(5, 5), (15, 15)], prey_move_probability=1, record_trajectories=True)
    step(batch, NORTH, *[STAY] * 5), step(batch, STAY, WEST, *[STAY] * 4), step(batch)
    episode = batch.episode()
    assert episode.capture_cells.tolist() == [[5, 6], [-1, -1]]
    assert part(plotted(episode), "captures").get_offsets().tolist() == [[5, 6]]
    assert "capture" not in labels(plotted(episode, steps=slice(1, None)))
    prey = episode.prey_frame().query("prey == 0")
    assert prey[["y", "captured"]].to_numpy().tolist() == [[5, False], *[[6, True]] * 3]
    assert episode.to_frame().iloc[6].tolist() == [1, "predator_0", 5, 5, False, 1, 0, 1, True]
