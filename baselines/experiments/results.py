"""What a sweep gives, and what its store holds."""

import json
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from baselines.experiments.frames import Result, runs_frame
from baselines.experiments.keys import without_code
from baselines.experiments.run_files import Arrays, stored_runs
from baselines.storage import PathLike

if TYPE_CHECKING:
    from pandas import DataFrame


class Results(list[Result]):
    """A result per cell."""

    def to_frame(self, *names: str, axis: str = "episode") -> "DataFrame":
        """A row per run, or per run and episode if an array has an axis. Needs the `pandas` extra.

        Among rows per episode, a result that is one number stands only in its run's last row.

        Args:
            *names: The arrays to take; by default all.
            axis: What to call the column that counts along the arrays, from 1.

        Returns:
            The columns `cell` (its place in this list), each setting, `seed`, any axis, and each
            array.
        """
        cells = [Result(without_code(cell), seeds, arrays) for cell, seeds, arrays in self]
        return runs_frame(cells, names, axis)


def stored_frame(store: PathLike, *names: str, axis: str = "episode") -> "DataFrame":
    """Every run in a store, whatever made it, as `Results.to_frame` lays runs out.

    Args:
        store: The folder that `sweep` was given.
        *names: The arrays to take; by default all.
        axis: What to call the column that counts along the arrays, from 1.

    Returns:
        The frame, with the further columns `made_by.function`, `made_by.rover-envs` and so on.
        Runs have the same `cell` only if the same code made them from the same settings.
    """
    if not Path(store).expanduser().is_dir():
        raise FileNotFoundError(f"there is no store at {store}")
    by_origin: dict[str, dict[int, Arrays]] = defaultdict(dict)
    for header, arrays in stored_runs(store):
        seed, shapes = header.pop("seed"), {name: each.shape for name, each in arrays.items()}
        by_origin[json.dumps([header, shapes], sort_keys=True)][seed] = arrays
    cells = []
    for origin, runs in by_origin.items():
        header, shapes = json.loads(origin)
        made_by = {"function": header["function"], **header["versions"]}
        stacked = {name: np.stack([run[name] for run in runs.values()]) for name in shapes}
        cells.append(Result(header["cell"] | {"made_by": made_by}, list(runs), stacked))
    return runs_frame(cells, names, axis)
