"""Frames to a video, in the format that its file's name asks for."""

import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import ArrayLike

from baselines.experiments.gif import write_gif
from baselines.experiments.pictures import checked_pictures
from baselines.storage import PathLike, replacing
from rover_envs.toolkit import real_number

# What every player takes: H.264 with even sides and halved chroma, its colour space stated.
_H264 = (
    "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white,scale=out_color_matrix=bt709 -colorspace bt709 "
    "-vcodec libx264 -pix_fmt yuv420p -crf 18 -movflags +faststart"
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
    with TemporaryDirectory() as folder:
        encoded = Path(folder, "video.mp4")
        command = [get_ffmpeg_exe(), *f"-v error {source} {_H264}".split(), str(encoded)]
        # imageio-ffmpeg's own writer would not notice that ffmpeg has failed.
        with subprocess.Popen(command, stdin=subprocess.PIPE) as ffmpeg:
            _feed(ffmpeg, chain([first], pictures))
        if ffmpeg.returncode:
            raise OSError(f"ffmpeg could not make {path}: its exit status is {ffmpeg.returncode}")
        with encoded.open("rb") as video, replacing(path) as file:
            shutil.copyfileobj(video, file)


def _feed(ffmpeg: subprocess.Popen[bytes], pictures: Iterable[np.ndarray]) -> None:
    """If the pipe breaks, ffmpeg's exit status tells why. An error of `pictures` goes through."""
    assert ffmpeg.stdin
    try:
        for picture in pictures:
            try:
                ffmpeg.stdin.write(picture.data)
            except BrokenPipeError:
                return
    finally:
        with suppress(BrokenPipeError):
            ffmpeg.stdin.close()
