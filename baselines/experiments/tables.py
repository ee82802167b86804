"""Tables as CSV and as Markdown."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|-inf")


def csv_text(columns: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """A table in which text stays text: an apostrophe goes before what looks like a formula.

    Args:
        columns: The first line.
        rows: The other lines.

    Returns:
        The CSV, with lines that end in a line feed.
    """
    text = io.StringIO()
    lines = (map(_never_a_formula, row) for row in chain([columns], rows))
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue()


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table of these cells, which are Markdown themselves."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _never_a_formula(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    return text.replace("\r", "\n")  # csv would not quote it, and it would start a new row
