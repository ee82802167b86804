"""One measured number, and the files that hold them. Each part has a file in `data`.

Run as a module, it measures the part that it is given.
"""

import csv
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from benchmarks.goals import Goal

DATA = Path(__file__).parent / "data"
MATRIX = DATA / "matrix.csv"


class Figure(NamedTuple):
    """Figures with the same place in a table are shown as a range. Some serve only a goal."""

    table: str
    row: str
    column: str
    case: str
    value: float
    unit: str
    goal: Goal | None = None


def for_goal(goal: Goal, case: str, value: float, unit: str) -> Figure:
    return Figure("", "", "", case, value, unit, goal)


def against_peer(
    work: str, case: str, seconds: float, peer_seconds: float, peer: str, goal: Goal
) -> Iterator[Figure]:
    yield Figure("peers", work, "µs per world and step", case, seconds * 1e6, "")
    yield Figure("peers", work, "as fast as", case, peer_seconds / seconds, f"× {peer}", goal)


def write_figures(part: str, figures: Iterable[Figure]) -> None:
    """Prints each as it comes. The file is replaced only once all are there."""
    rows = []
    for each in figures:
        rows.append([*each[:4], f"{each.value:.4g}", each.unit, each.goal and each.goal.name])
        print(*filter(None, rows[-1][1:-1]), sep=" | ", flush=True)
    with (DATA / f"{part}.csv").open("w", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([Figure._fields, *rows])


def read_rows(path: Path) -> list[list[str]]:
    return list(csv.reader(path.read_text("utf-8").splitlines()))[1:]


def read_figures(parts: Iterable[str]) -> list[Figure]:
    paths = filter(Path.exists, (DATA / f"{part}.csv" for part in parts))
    return [
        Figure(table, row, column, case, float(value), unit, Goal[goal] if goal else None)
        for path in paths
        for table, row, column, case, value, unit, goal in read_rows(path)
    ]


if __name__ == "__main__":
    part, *arguments = sys.argv[1:]
    write_figures(part, import_module(f"benchmarks.parts.{part}").figures(*arguments))
