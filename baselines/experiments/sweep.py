"""Run a function over a grid of settings, many runs each, so that an interruption loses little."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from tqdm import tqdm

from baselines.experiments.frames import Result
from baselines.experiments.keys import Cell, Code, Function, identify, name_of
from baselines.experiments.parallel import RUNS_PER_BATCH, in_batches, run_seeds
from baselines.experiments.provenance import require_unedited, versions
from baselines.experiments.results import Results, stored_frame
from baselines.experiments.run_files import Arrays, load_run, save_run, stored_runs
from baselines.experiments.shipping import Mismatch, Shipment
from baselines.experiments.workers import on_cluster, on_this_machine
from baselines.storage import Json, PathLike, plain_data
from rover_envs import register
from rover_envs.toolkit import optional, registrations, whole_number

__all__ = [
    "MAX_RUNS",
    "Arrays",
    "Cell",
    "Function",
    "Result",
    "Results",
    "grid",
    "stored_frame",
    "stored_runs",
    "sweep",
]

MAX_RUNS = 10**6
"""The most runs of a cell."""


def grid(**axes: Iterable[object]) -> list[Cell]:
    """Every combination of the values.

    Args:
        **axes: The values of each setting. The last varies fastest.

    Returns:
        A dict per combination.
    """
    for name, values in axes.items():
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise TypeError(f"{name} must be a list of values, such as [{values!r}]")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def sweep(
    function: Function,
    cells: Iterable[Mapping[str, object]],
    *,
    runs: int,
    store: PathLike,
    seed: int = 0,
    n_workers: int | None = None,
    ray_address: str | None = None,
    batch_size: int = RUNS_PER_BATCH,
) -> Results:
    """Call `function(cell, seeds)` for each cell, making only the runs that are not yet stored.

    A run is stored under a digest of the cell, the versions, and the loaded code and values that
    the function and the cell reach.

    Args:
        function: Gives a dict of arrays with a row per seed. A row must depend on its own seed
            alone.
        cells: Dicts of numbers, text, lists, dicts, and functions or rules of your own.
        runs: Runs per cell. Every cell gets the same seeds.
        store: The folder for the runs.
        seed: Decides the seeds of the runs.
        n_workers: The most processes at once; by default one per core. With 1, the function
            runs in this process. The results do not depend on it.
        ray_address: A running Ray cluster to use in place of this machine's cores.
        batch_size: The most seeds in one call.

    Returns:
        A list with a result per cell, in the cells' order.
    """
    seeds = run_seeds(whole_number("seed", seed, 0), whole_number("runs", runs, 1, MAX_RUNS))
    batch_size, store = whole_number("batch_size", batch_size, 1), Path(store).expanduser()
    n_workers = optional(whole_number)("n_workers", n_workers, 1)
    if n_workers and ray_address:
        raise ValueError("a number of workers is for this machine: leave it out on a Ray cluster")
    if not callable(function):
        raise TypeError(f"a sweep needs a function, not {function!r}")
    own_cells = [_checked_cell(cell) for cell in cells]
    digests, origins, code = identify(function, own_cells)

    def file(digest: str, run_seed: int) -> Path:
        return store / digest / f"{run_seed}.npz"

    jobs = [
        (digest, batch)
        for digest in origins
        for batch in in_batches([s for s in seeds if not file(digest, s).exists()], batch_size)
    ]
    store.mkdir(parents=True, exist_ok=True)
    total = len(origins) * len(seeds)
    stored = total - sum(len(batch) for _, batch in jobs)
    with tqdm(total=total, initial=stored, unit="run", smoothing=0) as bar:
        for (digest, batch), arrays in _finished(code, origins, jobs, n_workers, ray_address):
            for row, run_seed in enumerate(batch):
                one_run = {name: array[row] for name, array in arrays.items()}
                save_run(file(digest, run_seed), origins[digest] | {"seed": run_seed}, one_run)
            bar.update(len(batch))
    return Results(
        Result(cell, list(seeds), _gather({s: file(digest, s) for s in seeds}, origins[digest]))
        for cell, digest in zip(own_cells, digests, strict=True)
    )


def _checked_cell(cell: Mapping[str, object]) -> Cell:
    return plain_data("cell", dict(cell), lambda _, code: code)


Job = tuple[str, list[int]]


def _finished(
    code: Code,
    origins: dict[str, Json],
    jobs: list[Job],
    n_workers: int | None,
    ray_address: str | None,
) -> Iterator[tuple[Job, Arrays]]:
    if not jobs:
        return
    require_unedited()
    shipment = Shipment(code)
    calls = [partial(_compute, shipment, digest, origins[digest], batch) for digest, batch in jobs]
    left = dict(enumerate(calls))
    workers = (
        on_cluster(calls, ray_address)
        if ray_address
        else on_this_machine(calls, shipment.digest, n_workers)
    )
    try:
        with closing(workers):
            for number, arrays in workers:
                del left[number]
                yield jobs[number], arrays
    except Mismatch as cause:
        problem = f"workers cannot get the code of {name_of(code.function)} as it is loaded here"
        if ray_address:
            raise RuntimeError(f"{problem}: {cause}") from cause
        warnings.warn(f"running on one core, because {problem}: {cause}", stacklevel=3)
        for number, call in left.items():
            yield jobs[number], call()


def _compute(shipment: Shipment[Code], digest: str, origin: Json, seeds: list[int]) -> Arrays:
    if versions() != origin["versions"]:
        raise RuntimeError(f"a worker has {versions()}, but the sweep has {origin['versions']}")
    function, cells, ids = shipment.open()
    for env_id, (base, settings) in ids.items():
        if registrations().get(env_id) != (base, settings):
            register(env_id, base, **settings)
    results = function(_checked_cell(cells.get(digest, origin["cell"])), list(seeds))
    if not isinstance(results, Mapping) or not all(isinstance(name, str) for name in results):
        raise TypeError(f"{name_of(function)} must give a dict of arrays by name, not {results!r}")
    arrays = {name: np.asarray(values) for name, values in results.items()}
    for name, array in arrays.items():
        if array.shape[:1] != (len(seeds),) or array.dtype.kind not in "biuf":
            raise ValueError(f"{name_of(function)} must give numbers, a row per seed, as {name!r}")
    return arrays


def _gather(files: Mapping[int, Path], origin: Json) -> Arrays:
    runs: list[Arrays] = []
    for seed, path in files.items():
        header, arrays = load_run(path)
        if [header.get(key) for key in ("function", "key", "seed")] != [
            origin["function"],
            origin["key"],
            seed,
        ]:
            raise ValueError(f"{path} belongs to another run: move it away")
        runs.append(arrays)
        if _shapes(arrays) != _shapes(runs[0]):
            raise ValueError(f"{path} holds {_shapes(arrays)}, but another run {_shapes(runs[0])}")
    return {name: np.stack([run[name] for run in runs]) for name in runs[0]}


def _shapes(arrays: Arrays) -> dict[str, Sequence[int]]:
    return {name: array.shape for name, array in arrays.items()}
