"""The legend: an entry for each type and symbol that a scenario can show, in rows."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from rover_envs.core import canvas as paint
from rover_envs.core.canvas import BAND, MARGIN, SIDE, Canvas, Point, blend, text_width
from rover_envs.rovers.render import symbols
from rover_envs.rovers.render.symbols import PoiStyle
from rover_envs.rovers.tables import Tables

_TEXT_SIZE, _ROW_HEIGHT, _LEFT, _LONGEST_NAME = 19, 24, MARGIN + 8.0, 24


class _Entry(NamedTuple):
    symbol: Callable[[Canvas, np.ndarray], None]
    label: str
    indent: int = 15
    room: int = 44  # beside that for the label


_Row = list[tuple[float, _Entry]]  # each with its x


class Legend:
    """Its height holds for every frame, as videos need."""

    def __init__(self, tables: Tables) -> None:
        rovers, pois = list(_rover_entries(tables)), list(_poi_entries(tables))
        meanings = list(_symbol_entries(tables))
        failed = _Entry(partial(symbols.rover, shape=0, colour=paint.MUTED), "failed", 14, 40)
        self._rows = [_laid_out(rovers + extra + pois, meanings) for extra in ([], [failed])]
        self.height = BAND + _ROW_HEIGHT * (max(map(len, self._rows)) - 1)

    def draw(self, canvas: Canvas, top: float, anyone_failed: bool) -> None:
        for number, row in enumerate(self._rows[anyone_failed]):
            y = top + BAND / 2 + _ROW_HEIGHT * number
            for x, entry in row:
                entry.symbol(canvas, np.array([x, y]))
                canvas.text(entry.label, (x + entry.indent, y), _TEXT_SIZE, paint.MUTED)


def _laid_out(types: list[_Entry], meanings: list[_Entry]) -> list[_Row]:
    """All in one row if they fit; otherwise the meanings start a row of their own."""
    together = _in_rows(types + meanings)
    return together if len(together) == 1 else _in_rows(types) + _in_rows(meanings)


def _in_rows(entries: list[_Entry]) -> list[_Row]:
    rows: list[_Row] = [[]]
    x = _LEFT
    for entry in entries:
        width = text_width(entry.label, _TEXT_SIZE)
        if x + entry.indent + width > MARGIN + SIDE:
            rows.append([])
            x = _LEFT
        rows[-1].append((x, entry))
        x += entry.room + width
    return rows


def _rover_entries(tables: Tables) -> Iterator[_Entry]:
    for number, kind in enumerate(tables.rovers):
        shape, colour = symbols.rover_shape(number, tables), symbols.rover_colour(number)
        yield _Entry(partial(symbols.rover, shape=shape, colour=colour), _short(kind.name), 14, 40)


def _poi_entries(tables: Tables) -> Iterator[_Entry]:
    for kind, style in zip(tables.pois, symbols.poi_styles(tables), strict=True):
        if style.letter:
            symbol = partial(symbols.poi, style=style, size=7, earned=not style.is_hazard)
            yield _Entry(symbol, f"{style.letter}: {_short(kind.name)}")


def _symbol_entries(tables: Tables) -> Iterator[_Entry]:
    kinds, styles = tables.pois, symbols.poi_styles(tables)
    if plain := next((style for style in styles if not style.is_hazard), None):
        dial = partial(symbols.poi, style=plain, size=8, earned=0.7)
        yield _Entry(dial, "POI: size is value, fill is earned")
        yield _Entry(partial(_radius, style=plain), "its radius", 17, 46)
    if hazard := next((style for style in styles if style.is_hazard), None):
        sign = partial(symbols.poi, style=hazard, size=8, earned=1)
        yield _Entry(sign, "hazard, filled once it costs")
    faded = partial(symbols.poi, style=symbols.vanished(plain or styles[0]), size=7, earned=1)
    fates = {kind.when_observed for kind in kinds}
    layout_moves = "poi_velocities" in (tables.config.layout or ())
    for entry, can_occur in (
        (_Entry(symbols.padlock, "locked"), any(kind.after for kind in kinds)),
        (_Entry(symbols.clock, "closed"), not all(kind.is_always_open for kind in kinds)),
        (_Entry(symbols.flag, "flagged"), "flag" in fates),
        (_Entry(faded, "vanished"), "vanish" in fates),
        (_Entry(_arrow, "moving"), layout_moves or any(kind.poi_speed for kind in kinds)),
    ):
        if can_occur:
            yield entry


def _short(name: str) -> str:
    """Names that differ only at the end stay apart."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def _radius(canvas: Canvas, at: Point, style: PoiStyle) -> None:
    canvas.circle(at, 11, blend(style.colour, paint.WHITE, 0.85))
    canvas.circle(at, 11, blend(style.colour, paint.WHITE, 0.6), 1)


def _arrow(canvas: Canvas, at: Point) -> None:
    symbols.arrow(canvas, at, (1, 0), -7, paint.INK)
