"""What a sweep gives, and what its store holds."""

import json
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from baselines.experiments.cells import labelled
from baselines.experiments.data_frames import Result, runs_frame
from baselines.experiments.inputs import Reads
from baselines.experiments.run_files import Arrays, stored_runs
from baselines.storage import PathLike
from rover_envs.toolkit import fingerprint

if TYPE_CHECKING:
    from pandas import DataFrame


class Results(list[Result]):
    """A result per cell."""

    def to_frame(self, *names: str, axis: str = "episode") -> "DataFrame":
        """A row per run, or per run and episode if an array has an axis. Needs the `pandas` extra.

        Among rows per episode, a result that is one number stands only in its run's last row.
        Runs that stand in this list twice, as when two panels share a cell, are given once.

        Args:
            *names: The arrays to take; by default all.
            axis: What to call the column that counts along the arrays, from 1.

        Returns:
            The columns `cell` (its first place in this list), each setting, `seed`, any axis,
            and each array.
        """
        distinct: dict[str, tuple[int, Result]] = {}
        for number, (cell, seeds, arrays) in enumerate(self):
            settings = labelled(cell)
            identity = fingerprint((sorted(settings.items()), seeds, arrays))
            distinct.setdefault(identity, (number, Result(settings, seeds, arrays)))
        return runs_frame(dict(distinct.values()), names, axis)


def stored_frame(store: PathLike, *names: str, axis: str = "episode") -> "DataFrame":
    """Every run in a store, whatever made it, as `Results.to_frame` lays runs out.

    Args:
        store: The folder that `sweep` was given.
        *names: The arrays to take; by default all.
        axis: What to call the column that counts along the arrays, from 1.

    Returns:
        The frame, with the further columns `made_by.function`, `made_by.rover-envs` and so on.
        Runs have the same `cell` only if the same code made them from the same settings and
        inputs.
    """
    if not Path(store).expanduser().is_dir():
        raise FileNotFoundError(f"there is no store at {store}")
    by_origin: dict[str, list[tuple[Reads, dict[int, Arrays]]]] = defaultdict(list)
    for header, arrays in stored_runs(store):
        seed = header.pop("seed")
        reads = header.pop("reads", {})
        shapes = {name: each.shape for name, each in arrays.items()}
        groups = by_origin[json.dumps([header, shapes], sort_keys=True)]
        for known, runs in groups:
            if seed not in runs and (reads | known) == (known | reads):  # they agree on each input
                known |= reads
                runs[seed] = arrays
                break
        else:
            groups.append((reads, {seed: arrays}))
    cells = []
    for origin, groups in by_origin.items():
        header, shapes = json.loads(origin)
        made_by = {"function": header["function"], **header["versions"]}
        for _, runs in groups:
            stacked = {name: np.stack([run[name] for run in runs.values()]) for name in shapes}
            cells.append(Result(header["cell"] | {"made_by": made_by}, list(runs), stacked))
    return runs_frame(dict(enumerate(cells)), names, axis)
