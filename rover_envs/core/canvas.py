"""Antialiased drawing with pygame. Points are pixels from the top left, as pairs or complex."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, TypeAlias

import numpy as np
import pygame

Colour = tuple[int, int, int]
Point = Any  # (x, y)

PAPER: Colour = (250, 249, 246)
WHITE: Colour = (255, 255, 255)
INK: Colour = (38, 42, 51)
MUTED: Colour = (120, 124, 133)
FAINT: Colour = (218, 217, 212)
# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE: Colour = (0, 114, 178)
GREEN: Colour = (0, 158, 115)
ORANGE: Colour = (230, 159, 0)
RED: Colour = (213, 94, 0)
SKY: Colour = (86, 180, 233)
PURPLE: Colour = (204, 121, 167)

# A square field, with a band above for the header and one below for the legend.
SIDE, MARGIN, BAND = 608, 16, 48
FIELD = (MARGIN, BAND, SIDE, SIDE)

LegendEntry: TypeAlias = tuple[str, Callable[["Canvas", np.ndarray], None]]  # a label, a symbol
LegendRow: TypeAlias = list[tuple[float, LegendEntry]]  # each entry with the x of its symbol
LEGEND_ROW_HEIGHT = 24

_OVERSAMPLING = 2
_LEGEND_SIZE, _LABEL_INDENT, _ENTRY_ROOM = 18, 15, 40  # an entry takes this room beside its label


def blend(colour: Colour, other: Colour, share: float) -> Colour:
    """`colour` with `share` of `other` mixed in."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(colour, other, strict=True))
    return red, green, blue


@cache
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    pygame.register_quit(_font.cache_clear)  # fonts die with pygame
    return pygame.font.Font(None, size)


def legend_rows(entries: Sequence[LegendEntry]) -> list[LegendRow]:
    """Break the entries into rows as wide as the field."""
    rows: list[LegendRow] = []
    x = math.inf
    for entry in entries:
        width = _font(_LEGEND_SIZE * _OVERSAMPLING).size(entry[0])[0] / _OVERSAMPLING
        if x + _LABEL_INDENT + width > MARGIN + SIDE:
            rows.append([])
            x = MARGIN + 9
        rows[-1].append((x, entry))
        x += _ENTRY_ROOM + width
    return rows


def as_points(points: Any) -> np.ndarray:
    """Complex numbers as (x, y), and any others as they are."""
    given = np.asarray(points)
    return np.stack([given.real, given.imag], axis=-1) if given.dtype.kind == "c" else given


def _fine(points: Any) -> Any:
    return (as_points(points).astype(float, copy=False) * _OVERSAMPLING).tolist()


def _stroke(width: float) -> int:
    return round(width * _OVERSAMPLING)


class Canvas:
    """One frame. A shape with `width` 0 is filled."""

    def __init__(self, width: int, height: int) -> None:
        self._size = width, height
        self._surface = pygame.Surface(_fine(self._size), depth=32)
        self._surface.fill(PAPER)

    def clip(self, box: Sequence[float] | None) -> None:
        """Draw only within (left, top, width, height) from now on, or anywhere."""
        self._surface.set_clip(None if box is None else _fine(box))

    def rectangle(self, box: Sequence[float], colour: Colour, width: float = 0) -> None:
        pygame.draw.rect(self._surface, colour, _fine(box), _stroke(width))

    def circle(self, centre: Point, radius: float, colour: Colour, width: float = 0) -> None:
        x, y, radius = (float(each) * _OVERSAMPLING for each in (centre[0], centre[1], radius))
        pygame.draw.circle(self._surface, colour, (x, y), radius, _stroke(width))

    def polygon(self, points: Any, colour: Colour, width: float = 0) -> None:
        pygame.draw.polygon(self._surface, colour, _fine(points), _stroke(width))

    def line(self, points: Any, colour: Colour, width: float = 1) -> None:
        if len(points) > 1:
            pygame.draw.lines(self._surface, colour, False, _fine(points), _stroke(width))

    def text(
        self,
        text: str,
        at: Point,
        size: int = 20,
        colour: Colour = INK,
        anchor: Literal["midleft", "center", "midright"] = "midleft",
    ) -> None:
        image = _font(size * _OVERSAMPLING).render(text, True, colour)
        self._surface.blit(image, image.get_rect(**{anchor: _fine(at)}))

    def header(self, outcome: str, progress: str) -> None:
        """Fill the band above the field."""
        self.text(outcome, (MARGIN, BAND / 2), 26)
        self.text(progress, (MARGIN + SIDE, BAND / 2 + 1), 19, MUTED, "midright")

    def legend(self, rows: Sequence[LegendRow], top: float) -> None:
        """Fill the band below the field. Each row after the first needs more height."""
        for number, row in enumerate(rows):
            y = top + BAND / 2 + LEGEND_ROW_HEIGHT * number
            for x, (label, symbol) in row:
                symbol(self, np.array([x, y]))
                self.text(label, (x + _LABEL_INDENT, y), _LEGEND_SIZE, MUTED)

    def pixels(self) -> np.ndarray:
        """The frame as (height, width, 3) bytes."""
        frame = pygame.transform.smoothscale(self._surface, self._size)
        flat = np.frombuffer(pygame.image.tobytes(frame, "RGB"), np.uint8)
        return flat.reshape(self._size[1], self._size[0], 3).copy()
