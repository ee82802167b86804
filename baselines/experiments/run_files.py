"""The files in which a sweep keeps its runs."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from baselines import storage
from baselines.storage import Json
from rover_envs.toolkit import fingerprint

_KIND = "sweep run"
_FORMAT_VERSION = 3

Arrays = dict[str, np.ndarray]
"""Results by name."""
Run = tuple[dict[str, Json], Arrays]
"""A header, and the arrays of one seed."""


def run_name(header: Mapping[str, Json]) -> str:
    """Runs of one seed that read different things have different files."""
    return f"{header['seed']}-{fingerprint(sorted(header['reads'].items()))[:16]}.npz"


def save_run(folder: Path, header: Mapping[str, Json], arrays: Arrays) -> None:
    """Write one run. A result whose name cannot be an entry's is listed under `renamed`."""
    path = folder / run_name(header)
    entries = {
        name if name.isidentifier() and name != storage.HEADER else str(place): name
        for place, name in enumerate(arrays)
    }
    renamed = {entry: name for entry, name in entries.items() if entry != name}
    by_entry = {entry: arrays[name] for entry, name in entries.items()}
    storage.save(path, _KIND, _FORMAT_VERSION, {**header, "renamed": renamed}, **by_entry)


def load_run(path: Path) -> Run:
    """The header and the arrays that `save_run` was given."""
    header, arrays = storage.load(path, _KIND, 1, 2, _FORMAT_VERSION)
    renamed = header.pop("renamed", {})
    return header, {renamed.get(entry, entry): array for entry, array in arrays.items()}


def stored_runs(store: storage.PathLike) -> Iterator[Run]:
    """Read each run in a store, whatever made it.

    Args:
        store: The folder that `sweep` was given.

    Yields:
        A dict of the run's `function`, `cell`, `seed` and `versions`, and its arrays by name.
    """
    for path in sorted(Path(store).expanduser().glob("*/*.npz")):
        yield load_run(path)
