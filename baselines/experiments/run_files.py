"""The files in which a sweep keeps its runs."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from baselines import storage
from baselines.storage import Json

_KIND, _FORMAT_VERSION = "sweep run", 2

Arrays = dict[str, np.ndarray]
"""Results by name."""


def save_run(path: Path, header: Mapping[str, object], arrays: Arrays) -> None:
    """Write one run. A result whose name cannot be an entry's is listed under `renamed`."""
    entries = {
        name if name.isidentifier() and name != storage.HEADER else str(place): name
        for place, name in enumerate(arrays)
    }
    renamed = {entry: name for entry, name in entries.items() if entry != name}
    by_entry = {entry: arrays[name] for entry, name in entries.items()}
    storage.save(path, _KIND, _FORMAT_VERSION, {**header, "renamed": renamed}, **by_entry)


def load_run(path: Path) -> tuple[dict[str, Json], Arrays]:
    """The header and the arrays that `save_run` was given."""
    header, arrays = storage.load(path, _KIND, 1, _FORMAT_VERSION)
    renamed = header.pop("renamed", {})
    return header, {renamed.get(entry, entry): array for entry, array in arrays.items()}


def stored_runs(store: storage.PathLike) -> Iterator[tuple[dict[str, Json], Arrays]]:
    """Read each run in a store, whatever made it.

    Args:
        store: The folder that `sweep` was given.

    Yields:
        A dict of the run's `function`, `cell`, `seed` and `versions`, and its arrays by name.
    """
    for path in sorted(Path(store).expanduser().glob("*/*.npz")):
        yield load_run(path)
