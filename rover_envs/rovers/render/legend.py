"""The legend of a frame: an entry for each type and symbol that a scenario can show."""

from collections.abc import Iterator
from functools import partial

from rover_envs.core import canvas as paint
from rover_envs.core.canvas import Canvas, LegendEntry, LegendRow, Point, blend, legend_rows
from rover_envs.rovers.render import symbols
from rover_envs.rovers.render.symbols import PoiStyle
from rover_envs.rovers.tables import Tables

_LONGEST_NAME = 24


def legend_of(tables: Tables, anyone_absent: bool) -> list[LegendRow]:
    """One row if all fits. Otherwise the meanings of the symbols start a row of their own."""
    types = list(_type_entries(tables, anyone_absent))
    meanings = list(_symbol_entries(tables))
    together = legend_rows(types + meanings)
    return together if len(together) == 1 else legend_rows(types) + legend_rows(meanings)


def _type_entries(tables: Tables, anyone_absent: bool) -> Iterator[LegendEntry]:
    for number, kind in enumerate(tables.rovers):
        shape, colour = symbols.rover_shape(number, tables), symbols.rover_colour(number)
        yield _short(kind.name), partial(symbols.rover, shape=shape, colour=colour)
    if anyone_absent:
        yield "absent", partial(symbols.rover, shape=0, colour=paint.MUTED)
    for poi, style in zip(tables.pois, symbols.poi_styles(tables), strict=True):
        if style.letter:
            symbol = partial(symbols.poi, style=style, size=7, earned=not style.is_hazard)
            yield f"{style.letter}: {_short(poi.name)}", symbol


def _symbol_entries(tables: Tables) -> Iterator[LegendEntry]:
    kinds, styles = tables.pois, symbols.poi_styles(tables)
    dial = partial(symbols.poi, size=8, earned=0.7)
    if plain := next((style for style in styles if not style.is_hazard), None):
        yield "POI: size is value, fill is earned", partial(dial, style=plain)
        yield "its radius", partial(_radius, style=plain)
    if hazard := next((style for style in styles if style.is_hazard), None):
        yield "hazard, filled once it costs", partial(dial, style=hazard)
    if any(kind.after for kind in kinds):
        yield "locked", symbols.padlock
    if not all(kind.is_always_open for kind in kinds):
        yield "closed", symbols.clock
    if any(kind.when_observed == "flag" for kind in kinds):
        yield "flagged", symbols.flag
    if any(kind.when_observed == "vanish" for kind in kinds):
        yield "vanished", partial(dial, style=symbols.vanished(plain or styles[0]), earned=1)
    if "poi_velocities" in (tables.config.layout or ()) or any(kind.poi_speed for kind in kinds):
        yield "moving", partial(symbols.arrow, direction=(1, 0), gap=-7, colour=paint.INK)


def _short(name: str) -> str:
    """Names that differ only at the end stay apart."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def _radius(canvas: Canvas, at: Point, style: PoiStyle) -> None:
    canvas.circle(at, 11, blend(style.colour, paint.WHITE, 0.85))
    canvas.circle(at, 11, blend(style.colour, paint.WHITE, 0.6), 1)
