"""Run a function over a grid of settings, many runs each, so that an interruption loses little."""

import hashlib
import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from baselines import storage
from baselines.experiments.parallel import RUNS_PER_BATCH, in_batches, run_seeds
from baselines.experiments.provenance import versions
from baselines.experiments.workers import on_cluster, on_this_machine
from rover_envs.core.validation import whole_number

KIND, FORMAT_VERSION = "sweep run", 1
MAX_RUNS = 10**6

Cell = dict[str, Any]
Arrays = dict[str, np.ndarray]
Function = Callable[[Cell, list[int]], Mapping[str, Any]]


class Result(NamedTuple):
    cell: Cell
    seeds: list[int]
    arrays: Arrays  # each with a leading axis of runs


def grid(**axes: Iterable[Any]) -> list[Cell]:
    """Every combination of the values, the last axis varying fastest."""
    for name, values in axes.items():
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise TypeError(f"{name} must be a list of values, such as [{values!r}]")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def sweep(
    function: Function,
    cells: Iterable[Mapping[str, Any]],
    *,
    runs: int,
    store: storage.PathLike,
    seed: int = 0,
    ray_address: str | None = None,
    batch_size: int = RUNS_PER_BATCH,
) -> list[Result]:
    """Call `function(cell, seeds)` for each cell, and return the results in the cells' order.

    The function returns a dict of arrays with a row per seed; a row must depend on its own seed
    alone. Each run is stored under a digest of the function, the cell and the versions, and runs
    found there are not made again. Every cell gets the same seeds.
    """
    seeds = run_seeds(whole_number("seed", seed, 0), whole_number("runs", runs, 1, MAX_RUNS))
    batch_size = whole_number("batch_size", batch_size, 1)
    shared = {"function": _identity(function), "versions": versions()}
    origins = [shared | {"cell": _as_json(cell)} for cell in cells]
    folders = [Path(store, _digest(origin)) for origin in origins]
    origin_of = dict(zip(folders, origins, strict=True))

    jobs = [
        (folder, batch)
        for folder in origin_of
        for batch in in_batches([s for s in seeds if not _file(folder, s).exists()], batch_size)
    ]
    calls = [partial(_compute, function, origin_of[folder], batch) for folder, batch in jobs]
    Path(store).mkdir(parents=True, exist_ok=True)
    total = len(origin_of) * len(seeds)
    stored = total - sum(len(batch) for _, batch in jobs)
    with tqdm(total=total, initial=stored, unit="run", smoothing=0) as bar:
        finished = on_cluster(calls, ray_address) if ray_address else on_this_machine(calls)
        for number, arrays in finished:
            folder, batch = jobs[number]
            for row, run_seed in enumerate(batch):
                header = origin_of[folder] | {"seed": run_seed}
                one_run = {name: array[row] for name, array in arrays.items()}
                storage.save(_file(folder, run_seed), KIND, FORMAT_VERSION, header, **one_run)
            bar.update(len(batch))
    return [_gather(folder, origin_of[folder], seeds) for folder in folders]


def stored_runs(store: storage.PathLike) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """Each run in a store, whatever made it: its function, cell, seed and versions, and arrays."""
    for path in sorted(Path(store).glob("*/*.npz")):
        yield storage.load(path, KIND, FORMAT_VERSION)


def _file(folder: Path, seed: int) -> Path:
    return folder / f"{seed}.npz"


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def _identity(function: Function) -> str:
    """The name and a digest of the source, so that an edited function starts afresh."""
    if not inspect.isfunction(function) or function.__closure__ or function.__name__ == "<lambda>":
        raise TypeError("a sweep needs a plain, named function: put all that varies in the cells")
    try:
        source = inspect.getsource(function)
    except OSError:  # typed at a prompt
        source = repr((function.__code__.co_code, function.__code__.co_consts))
    return f"{function.__name__} {_digest(source)}"


def _as_json(cell: Mapping[str, Any]) -> Cell:
    def plain(value: Any) -> Any:
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        raise TypeError(f"a cell holds only numbers, text, lists and dicts, not {value!r}")

    return json.loads(json.dumps(dict(cell), default=plain))


def _compute(function: Function, origin: dict[str, Any], seeds: list[int]) -> Arrays:
    if versions() != origin["versions"]:
        raise RuntimeError(f"a worker has {versions()}, but the sweep has {origin['versions']}")
    results = function(_as_json(origin["cell"]), seeds)
    arrays = {name: np.asarray(values) for name, values in results.items()}
    for name, array in arrays.items():
        if array.shape[:1] != (len(seeds),) or array.dtype.kind not in "biuf":
            raise ValueError(f"{function.__name__} must give numbers, a row per seed, as {name!r}")
    return arrays


def _gather(folder: Path, origin: dict[str, Any], seeds: Sequence[int]) -> Result:
    runs = []
    for seed in seeds:
        header, arrays = storage.load(_file(folder, seed), KIND, FORMAT_VERSION)
        if header != origin | {"seed": seed}:
            raise ValueError(f"{_file(folder, seed)} belongs to another run: move it away")
        runs.append(arrays)
    stacked = {name: np.stack([run[name] for run in runs]) for name in runs[0]}
    return Result(origin["cell"], list(seeds), stacked)
