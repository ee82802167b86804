"""The runs of a sweep's cells, and their layout as a pandas frame."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from baselines.experiments.cells import FUNCTION_LABEL, Cell
from baselines.experiments.run_files import Arrays
from baselines.storage import Json
from rover_envs.toolkit import one_of

if TYPE_CHECKING:
    from pandas import DataFrame


class Result(NamedTuple):
    """The runs of one cell. Each of the `arrays` has a row per seed."""

    cell: Cell
    seeds: list[int]
    arrays: Arrays


def runs_frame(cells: Mapping[int, Result], names: Sequence[str], axis: str) -> "DataFrame":
    """Lay out runs as `Results.to_frame` describes.

    Args:
        cells: The runs of each cell, by its number. Its code is labelled.
        names: The arrays to take; if there are none, all.
        axis: The name of the column that counts along the arrays.

    Returns:
        The frame.
    """
    import pandas

    known = list(dict.fromkeys(name for cell in cells.values() for name in cell.arrays))
    chosen = [one_of("array", name, known) for name in names] or known
    results = [dict(_columns(cell.arrays, chosen)) for cell in cells.values()]
    settings = [dict(_flattened(cell)) for cell in _plainly_named([c.cell for c in cells.values()])]
    has_axis = any(values.ndim > 1 for columns in results for values in columns.values())
    own = ["cell", "seed", axis] if has_axis else ["cell", "seed"]
    result_names = _apart(results, "result", own)
    setting_names = _apart(settings, "cell", [*own, *result_names.values()])

    frames = []
    for (number, cell), own_settings, columns in zip(cells.items(), settings, results, strict=True):
        length = max([1, *(values.shape[1] for values in columns.values() if values.ndim > 1)])
        rows = np.arange(len(cell.seeds) * length).reshape(-1, length)
        frame: dict[str, object] = {"cell": number, "seed": np.repeat(cell.seeds, length)}
        frame |= {axis: rows.ravel() % length + 1} if has_axis else {}
        frame |= {setting_names[k]: [value] * rows.size for k, value in own_settings.items()}
        for name, values in columns.items():
            # A run's one number stands once, so that counts and standard errors are right.
            places = rows[:, : values.shape[1]] if values.ndim > 1 else rows[:, -1]
            frame[result_names[name]] = pandas.Series(values.ravel(), places.ravel())
        frames.append(pandas.DataFrame(frame, rows.ravel()))
    order = ["cell", *setting_names.values(), *own[1:], *result_names.values()]
    whole = pandas.concat(frames, ignore_index=True) if frames else pandas.DataFrame()
    return whole.reindex(columns=order)


def _plainly_named(cells: list[Cell]) -> list[Cell]:
    """A function is "<its name>", unless two of that name are among the cells."""
    text = json.dumps(cells)
    labels = {match[0]: match[1] for match in FUNCTION_LABEL.finditer(text)}
    counts = Counter(labels.values())
    return json.loads(FUNCTION_LABEL.sub(lambda m: m[0] if counts[m[1]] > 1 else f"<{m[1]}>", text))


def _columns(arrays: Arrays, names: Iterable[str]) -> Iterator[tuple[str, np.ndarray]]:
    """Each as (runs,) or (runs, entries). Further axes give a column per place along them."""
    for name in filter(arrays.__contains__, names):
        for place in np.ndindex(arrays[name].shape[2:]):
            yield f"{name}{list(place) or ''}", arrays[name][(..., *place)]


def _flattened(settings: Mapping[str, Json], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Lists become JSON text, by which pandas can group."""
    for name, value in settings.items():
        if isinstance(value, Mapping) and value:
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, json.dumps(value) if isinstance(value, list | Mapping) else value


def _apart(named: Iterable[Iterable[str]], prefix: str, taken: Sequence[str]) -> dict[str, str]:
    """A column for each name. One that is taken gets the prefix."""
    return {name: f"{prefix}.{name}" if name in taken else name for each in named for name in each}
