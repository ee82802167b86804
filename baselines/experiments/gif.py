"""Frames to an animated GIF."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from baselines.storage import PathLike, replacing


def write_gif(path: PathLike, frames: Sequence[np.ndarray], fps: float = 12) -> None:
    """Loop the frames, resting on the last. One palette for all keeps colours from flickering."""
    sample = Image.fromarray(np.concatenate([frames[0], frames[len(frames) // 2], frames[-1]]))
    palette = sample.reduce(2).quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in frames
    )
    milliseconds = [1000 / fps] * len(rest) + [2000]
    with replacing(path) as file:
        options = {"duration": milliseconds if rest else 2000, "loop": 0, "optimize": False}
        first.save(file, "GIF", save_all=True, append_images=rest, **options)
