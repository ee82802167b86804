"""Frames to an animated GIF."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from baselines.experiments.pictures import checked_pictures
from baselines.storage import PathLike, replacing
from rover_envs.toolkit import real_number


def _palette_of(sample: Image.Image) -> Image.Image:
    """The first method keeps large areas true to their colour, and the second small marks."""
    parts = (
        sample.quantize(count, method).getpalette() or []
        for count, method in ((48, Image.Quantize.MEDIANCUT), (207, Image.Quantize.MAXCOVERAGE))
    )
    palette = Image.new("P", (1, 1))
    palette.putpalette([level for part in parts for level in part])
    return palette


def write_gif(path: PathLike, frames: Iterable[ArrayLike | None], fps: float = 12) -> None:
    """Loop the frames, resting on the last. One palette for all keeps colours from flickering.

    Args:
        path: Where to write. Another format's suffix is refused.
        frames: Pictures as (height, width, 3) bytes.
        fps: Frames per second.
    """
    if Path(path).suffix.lower() not in (".gif", ""):
        raise ValueError(f"write_gif writes only GIFs, so {path} must end in .gif")
    fps, pictures = real_number("fps", fps, 0.01, 100), list(checked_pictures(frames))
    sample = Image.fromarray(np.concatenate([pictures[at] for at in (0, len(pictures) // 2, -1)]))
    palette = _palette_of(sample.reduce(2))
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in pictures
    )
    milliseconds = [1000 / fps] * len(rest) + [2000]
    with replacing(path) as file:
        options = {"duration": milliseconds if rest else 2000, "loop": 0, "optimize": False}
        first.save(file, "GIF", save_all=True, append_images=rest, **options)
