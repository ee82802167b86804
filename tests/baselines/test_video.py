from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageSequence

from baselines.experiments.gif import write_gif
from baselines.experiments.video import write_video

COLOURS = [(0, 114, 178), (213, 94, 0), (0, 158, 115)]
FRAMES = [np.full((33, 47, 3), colour, np.uint8) for colour in COLOURS]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_mp4_holds_each_frame_at_the_rate_and_gains_a_pixel_on_odd_sides():
    write_video("-a: b/c.MP4", iter(FRAMES), fps=np.int64(5))
    about, *frames = imageio_ffmpeg.read_frames(Path("-a: b/c.MP4").resolve())
    assert (about["codec"], about["size"], about["fps"]) == ("h264", (48, 34), 5)
    assert_allclose([list(frame[:3]) for frame in frames], COLOURS, atol=4)


def test_a_gif_holds_each_frame_even_of_a_reused_array():
    canvas = np.empty((33, 47, 3))
    write_video("a.gif", (np.add(frame, 0, out=canvas) for frame in FRAMES), fps=5)
    with Image.open("a.gif") as gif:
        assert gif.info["duration"] == 200
        assert [f.convert("RGB").getpixel((0, 0)) for f in ImageSequence.Iterator(gif)] == COLOURS


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ([], "rgb_array"),
        ([FRAMES[0], None], "rgb_array"),
        (FRAMES[0], r"frame 0 must be \(height, width, 3\)"),
        ([FRAMES[0], FRAMES[1][1:]], "frame 1 is .* but the first is"),
        ([FRAMES[0] / 255], "whole numbers from 0 to 255"),
    ],
)
def test_bad_frames_are_named_and_replace_nothing(name, frames, message):
    Path(name).write_text("earlier")
    with pytest.raises(ValueError, match=message):
        write_video(name, frames)
    assert [path.read_text() for path in Path().iterdir()] == ["earlier"]


def test_a_failure_of_ffmpeg_leaves_no_file():
    with pytest.raises(OSError, match="ffmpeg could not make"):
        write_video("a.mp4", [np.zeros((2, 40_000, 3), np.uint8)] * 9)  # too wide for H.264
    assert not list(Path().iterdir())


def test_nothing_is_written_under_another_formats_name():
    with pytest.raises(ValueError, match=r"must end in \.gif$"):
        write_gif("c.mp4", FRAMES)
    with pytest.raises(ValueError, match=r"must end in \.gif or \.mp4"):
        write_video("c.avi", FRAMES)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
@pytest.mark.parametrize("error", [BrokenPipeError, KeyboardInterrupt])
def test_an_error_in_the_source_of_the_frames_goes_through_and_replaces_nothing(name, error):
    def frames():
        yield from FRAMES
        raise error("from the source")

    Path(name).write_text("earlier")
    with pytest.raises(error, match="from the source"):
        write_video(name, frames())
    assert [path.read_text() for path in Path().iterdir()] == ["earlier"]


def test_a_gif_keeps_a_colour_that_one_pixel_has_in_one_frame():
    greys = np.arange(256, dtype=np.uint8)[:, None, None]
    frames = np.tile(greys, (9, 1, 40, 3))
    frames[1, 5, 5], frames[2, 100:] = COLOURS[:2]
    frames[:, 0, 0] = np.arange(9)[:, None] * 25  # Pillow would merge equal frames
    write_video("a.gif", frames)
    with Image.open("a.gif") as gif:
        shown = np.array([np.array(f.convert("RGB")) for f in ImageSequence.Iterator(gif)])
    assert (tuple(shown[1, 5, 5]), tuple(shown[2, 200, 5])) == tuple(COLOURS[:2])
    assert_allclose(shown, frames, atol=4)
