"""Frames to an animated GIF."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from baselines.experiments.pictures import checked_pictures
from baselines.storage import PathLike, replacing
from rover_envs.toolkit import real_number

_N_EXACT, _N_SPREAD = 48, 207  # of a GIF's 256 colours
_PLACE_VALUES = np.array([1 << 16, 1 << 8, 1], np.float32)  # exact for 24 bits, and fast


def _colours_by_use(pictures: list[np.ndarray]) -> np.ndarray:
    """Every colour as a row of 3 bytes, beginning with those that are painted most."""
    tallies = [np.unique(pictures[0] @ _PLACE_VALUES, return_counts=True)]
    for before, after in pairwise(pictures):
        changed = after.reshape(-1, 3).take(np.flatnonzero(before != after) // 3, axis=0)
        tallies.append(np.unique(changed @ _PLACE_VALUES, return_counts=True))
    codes, counts = np.concatenate(tallies, axis=1)
    distinct, places = np.unique(codes, return_inverse=True)
    by_use = distinct[np.argsort(-np.bincount(places, counts), kind="stable")]
    return (by_use[:, None] // _PLACE_VALUES % 256).astype(np.uint8)


def _palette_of(pictures: list[np.ndarray]) -> Image.Image:
    """Large areas keep their exact colour. The other entries spread out, for small marks."""
    colours = _colours_by_use(pictures)
    levels = colours[:_N_EXACT].ravel().tolist()
    if len(colours) > _N_EXACT:
        others = Image.fromarray(colours[None, _N_EXACT:])
        levels += others.quantize(_N_SPREAD, Image.Quantize.MAXCOVERAGE).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette(levels)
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
    fps = real_number("fps", fps, 0.01, 100)
    pictures = list(checked_pictures(frames))
    palette = _palette_of(pictures)
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in pictures
    )
    milliseconds = [1000 / fps] * len(rest) + [2000]
    with replacing(path) as file:
        options = {"duration": milliseconds if rest else 2000, "loop": 0, "optimize": False}
        first.save(file, "GIF", save_all=True, append_images=rest, **options)
