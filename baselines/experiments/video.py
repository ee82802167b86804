"""Frames to a video, in the format that its file's name asks for."""

import subprocess
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

from numpy.typing import ArrayLike

from baselines.experiments.gif import write_gif
from baselines.experiments.pictures import checked_pictures
from baselines.storage import PathLike, replacing
from rover_envs.toolkit import real_number

# What every player takes: H.264 with even sides and halved chroma, its colour space stated.
_H264 = (
    "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white,scale=out_color_matrix=bt709 -colorspace bt709 "
    "-vcodec libx264 -pix_fmt yuv420p -crf 18 -movflags +faststart -f mp4 -y"
)


def write_video(path: PathLike, frames: Iterable[ArrayLike | None], fps: float = 12) -> None:
    """Write frames as a looping GIF or as an MP4. A file is replaced only by a whole one.

    Args:
        path: Ends in `.gif` or `.mp4`. MP4 needs the `mp4` extra.
        frames: Pictures of one size, as (height, width, 3) bytes.
        fps: Frames per second.
    """
    write = {".gif": write_gif, ".mp4": _write_mp4}.get(Path(path).suffix.lower())
    if write is None:
        raise ValueError(f"a video's name must end in .gif or .mp4, unlike {path}")
    write(path, frames, real_number("fps", fps, 0.01, 100))


def _write_mp4(path: PathLike, frames: Iterable[ArrayLike | None], fps: float) -> None:
    try:
        from imageio_ffmpeg import get_ffmpeg_exe
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError('MP4 needs imageio-ffmpeg: pip install ".[mp4]"') from error

    pictures = checked_pictures(frames)
    first = next(pictures)
    source = f"-f rawvideo -pix_fmt rgb24 -s {first.shape[1]}x{first.shape[0]} -r {fps} -i -"
    with replacing(path) as file:
        options = f"-v error {source} {_H264}".split()
        # imageio-ffmpeg's own writer would not notice that ffmpeg has failed.
        command = [get_ffmpeg_exe(), *options, f"file:{file.name}"]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as ffmpeg:
            assert ffmpeg.stdin
            for picture in chain([first], pictures):
                with suppress(BrokenPipeError):  # ffmpeg's exit status tells why
                    ffmpeg.stdin.write(picture.data)
            ffmpeg.communicate()
        if ffmpeg.returncode:
            raise OSError(f"ffmpeg could not make {path}: its exit status is {ffmpeg.returncode}")
