"""Puts the stored figures into the pages, between `<!-- name -->` and `<!-- end -->`."""

import re
from collections.abc import Sequence
from pathlib import Path

from baselines.experiments.tables import markdown_table
from benchmarks.figures import DATA, MATRIX, Figure, read_figures, read_rows
from benchmarks.goals import Goal
from benchmarks.parts import PARTS

PAGES = Path(__file__).parent / "README.md", Path(__file__).parents[1] / "docs" / "performance.md"
MACHINE = DATA / "machine.txt"
_BLOCK = re.compile(r"<!-- ([a-z ]+) -->\n.*?<!-- end -->", re.DOTALL)
_N_WORST = 10


def _number(value: float, digits: int) -> str:
    return f"{float(f'{value:.{digits}g}'):,g}"


def _span(figures: Sequence[Figure], digits: int = 2) -> str:
    if not figures:
        return ""
    values, unit = [each.value for each in figures], figures[0].unit
    ends = dict.fromkeys(_number(pick(values), digits) for pick in (min, max))
    return " to ".join(ends) + (unit if unit[:1] in "×" else f" {unit}")


def _table(figures: Sequence[Figure]) -> str:
    columns = list(dict.fromkeys(each.column for each in figures))

    def cells(row: str) -> list[str]:
        return [_span([f for f in figures if (f.row, f.column) == (row, c)]) for c in columns]

    rows = dict.fromkeys(each.row for each in figures)
    return markdown_table(["", *columns], ([row, *cells(row)] for row in rows))


def goals_table() -> str:
    figures, rows = read_figures(PARTS), []
    for goal in Goal:
        own = [each for each in figures if each.goal is goal]
        missed = sum(not goal.is_met_by(each.value) for each in own)
        verdict = f"**missed** in {missed} of {len(own)}" if missed else "met"
        bound = f"{goal.relation} {goal.bound:g}"
        rows.append([goal.work, _span(own, 3), bound, verdict if own else "not measured"])
    return markdown_table(["work", "measured", "goal", ""], rows)


def _worst_cells() -> str:
    """The file is ranked, so the first of each interface is its worst."""
    cells, worst = read_rows(MATRIX), dict[str, list[str]]()
    for cell in cells:
        worst.setdefault(cell[1], cell)
    near = sum(float(cell[-1]) <= 2 for cell in cells)
    table = markdown_table(
        ["id", "interface", "case", "µs", "floors"], [*worst.values()][:_N_WORST]
    )
    return f"Of {len(cells):,} cells, {near:,} are within twice their floor.\n\n{table}"


def refreshed(page: Path) -> str:
    figures = read_figures(PARTS)
    blocks = {"goals": goals_table(), "worst cells": _worst_cells()}
    blocks["machine"] = MACHINE.read_text("utf-8").strip()
    for name in {each.table for each in figures}:
        blocks[name] = _table([each for each in figures if each.table == name])
    return _BLOCK.sub(
        lambda found: (
            f"<!-- {found[1]} -->\n\n{blocks.get(found[1], 'Not measured.')}\n\n<!-- end -->"
        ),
        page.read_text("utf-8"),
    )
