"""Every interface at every size, ranked by distance from the floor.

python -m benchmarks.matrix "classic.*make_env"
"""

import csv
import re
import sys
from contextlib import nullcontext

import tyro
from tqdm import tqdm

from benchmarks.cells import all_cells
from benchmarks.figures import MATRIX
from benchmarks.timing import one_core


def main(pattern: str = "", /, store: bool = False) -> None:
    """Measure cells, and print them as CSV.

    Args:
        pattern: A regular expression, to find in a cell's "id,interface,case".
        store: Write them in place of the stored matrix instead.
    """
    cells, rows = [cell for cell in all_cells() if re.search(pattern, ",".join(cell[:3]))], []
    with one_core():
        for cell in tqdm(cells, unit="cell", disable=None):
            seconds, floor = cell.measure()
            rows.append([*cell[:3], f"{seconds * 1e6:.3f}", f"{seconds / floor:.1f}"])
    with MATRIX.open("w", encoding="utf-8") if store else nullcontext(sys.stdout) as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["id", "interface", "case", "microseconds", "floors"])
        table.writerows(sorted(rows, key=lambda row: -float(row[-1])))


if __name__ == "__main__":
    tyro.cli(main)
