"""Run a function over a grid of settings, many runs each, so that an interruption loses little."""

import multiprocessing
import os
import sys
import uuid
import warnings
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from tqdm import tqdm

from baselines.experiments.calls import Code, Job, Orders, call
from baselines.experiments.cells import Cell, Function, checked_cell, labelled, name_of
from baselines.experiments.data_frames import Result
from baselines.experiments.inputs import Inputs, Reads
from baselines.experiments.parallel import RUNS_PER_BATCH, in_batches, run_seeds
from baselines.experiments.provenance import versions
from baselines.experiments.results import Results, stored_frame
from baselines.experiments.run_files import Arrays, load_run, run_name, save_run, stored_runs
from baselines.experiments.shipping import Loaded, Mismatch, Shipment, pickled
from baselines.experiments.workers import on_cluster, on_this_machine
from baselines.neuroevolution import PRESETS
from baselines.storage import Json, PathLike
from rover_envs.toolkit import fingerprint, optional, registrations, whole_number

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
_IN_THIS_PROCESS = "the calling process"
_NOT_DATA = ".py", ".log", ".pdf", ".png", ".svg"  # such a file counts only if a run opens it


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

    Runs are made in new worker processes. One is reused only while the code, the cell and all
    that its worker read are unchanged: files, environment variables, `sys.argv` and modules.

    Args:
        function: Gives a dict of arrays with a row per seed. A row must depend on its own seed
            alone.
        cells: Dicts of numbers, text, lists, dicts, and functions or rules of your own.
        runs: Runs per cell. Every cell gets the same seeds.
        store: The folder for the runs.
        seed: Decides the seeds of the runs.
        n_workers: The most processes at once; by default one per core. The results do not depend
            on it. With 0, the function runs in this process, and those runs are never reused.
        ray_address: A running Ray cluster to use in place of this machine's cores.
        batch_size: The most seeds in one call.

    Returns:
        A list with a result per cell, in the cells' order.
    """
    seeds = run_seeds(whole_number("seed", seed, 0), whole_number("runs", runs, 1, MAX_RUNS))
    batch_size = whole_number("batch_size", batch_size, 1)
    n_workers = optional(whole_number)("n_workers", n_workers, 0)
    if n_workers is not None and ray_address:
        raise ValueError("a number of workers is for this machine: leave it out on a Ray cluster")
    if not callable(function):
        raise TypeError(f"a sweep needs a function, not {function!r}")
    own_cells = [checked_cell(cell) for cell in cells]
    plan = _Plan(function, Path(store).expanduser())
    digests = list(map(plan.add, own_cells))
    found = {digest: plan.reusable(digest, seeds) for digest in plan.headers}
    jobs = [
        Job(digest, plan.headers[digest]["cell"], plan.files[digest], batch)
        for digest, done in found.items()
        for batch in in_batches([each for each in seeds if each not in done], batch_size)
    ]
    plan.store.mkdir(parents=True, exist_ok=True)
    doubts: set[str] = set()
    stored = sum(map(len, found.values()))
    with tqdm(total=len(found) * len(seeds), initial=stored, unit="run", smoothing=0) as bar:
        for job, arrays, reads in plan.finished(jobs, n_workers, ray_address):
            for row, run_seed in enumerate(job.seeds):
                run = {name: array[row] for name, array in arrays.items()}
                header = plan.headers[job.digest] | {"seed": run_seed, "reads": reads}
                save_run(plan.store / job.digest, header, run)
                found[job.digest][run_seed] = run
            doubts.update(plan.inputs.changed(reads))
            bar.update(len(job.seeds))
    if doubts := doubts - {_IN_THIS_PROCESS}:
        warnings.warn(
            "some runs will not be resumed, because what they read has changed or cannot be "
            f"checked: {', '.join(sorted(doubts))}",
            stacklevel=2,
        )
    return Results(
        Result(cell, list(seeds), _stacked(cell, [found[digest][each] for each in seeds]))
        for cell, digest in zip(own_cells, digests, strict=True)
    )


class _Plan:
    """Where one sweep's runs belong, which of them are stored, and how to make the others."""

    def __init__(self, function: Function, store: Path) -> None:
        self.store = store
        self.headers: dict[str, dict[str, Json]] = {}
        self.files: dict[str, list[str]] = {}
        self._code = Code(function, {}, registrations())
        self._function = _loaded(name_of(function), (function, PRESETS))
        ids = {name: Loaded(each) for name, each in self._code.ids.items()}
        self._ids = {name: each.reach.digest for name, each in ids.items()}
        self._files = _files_named(self._function, *ids.values())
        self.inputs = Inputs(self._ids)

    def add(self, cell: Cell) -> str:
        """Take in a cell, and give the name of the folder for its runs."""
        settings = _loaded("a cell", sorted(cell.items()))  # only the cell's own keys have no order
        header = {
            "function": f"{name_of(self._code.function)} {self._function.reach.digest}",
            "versions": versions(),
            "key": settings.reach.digest,
        }
        digest = fingerprint(header)[:24]
        self.headers[digest] = header | {"cell": labelled(cell)}
        self.files[digest] = self._files + _files_named(settings)
        if self.headers[digest]["cell"] != cell or settings.named:
            self._code.cells[digest] = cell
        return digest

    def reusable(self, digest: str, seeds: list[int]) -> dict[int, Arrays]:
        """By seed, the stored runs of a cell whose inputs are as they were."""
        wanted = set(map(str, seeds))
        runs = {}
        for path in sorted((self.store / digest).glob("*.npz")):
            if path.name.partition("-")[0] in wanted:
                header, arrays = load_run(path)
                origin = {key: header.get(key) for key in ("function", "versions", "key")}
                if fingerprint(origin)[:24] != digest or run_name(header) != path.name:
                    raise ValueError(f"{path} belongs to another run: move it away")
                if not self.inputs.changed(header["reads"]):
                    runs[header["seed"]] = arrays
        return runs

    def finished(
        self, jobs: list[Job], n_workers: int | None, ray_address: str | None
    ) -> Iterator[tuple[Job, Arrays, Reads]]:
        """Do the jobs in workers if they can be done there, and otherwise in this process."""
        token = uuid.uuid4().hex
        left = dict(enumerate(jobs))
        try:
            if jobs and n_workers != 0:
                with closing(self._in_workers(jobs, token, n_workers, ray_address)) as workers:
                    for number, (arrays, reads) in workers:
                        yield left.pop(number), arrays, reads
        except Mismatch as cause:
            problem = f"workers cannot get {name_of(self._code.function)} as it is here: {cause}"
            if ray_address:
                raise RuntimeError(problem) from cause
            warnings.warn(f"running on one core, without resuming, as {problem}", stacklevel=3)
        for job in left.values():
            cell = self._code.cells.get(job.digest, job.cell)
            yield job, call(self._code.function, cell, job.seeds), {_IN_THIS_PROCESS: token}

    def _in_workers(
        self, jobs: list[Job], token: str, n_workers: int | None, ray_address: str | None
    ) -> Generator[tuple[int, tuple[Arrays, Reads]], None, None]:
        shipment = Shipment(self._code)
        orders = Orders(shipment, pickled(PRESETS), self._ids, token, sys.argv, versions())
        calls = [partial(orders.carry_out, job) for job in jobs]
        if ray_address:
            return on_cluster(calls, ray_address)
        if multiprocessing.current_process().daemon:
            raise Mismatch("a worker of multiprocessing.Pool may not start processes")
        return on_this_machine(calls, n_workers)


def _loaded(what: str, value: object) -> Loaded[object]:
    loaded = Loaded(value)
    if loaded.reach.unreadable:
        warnings.warn(
            f"these runs will not be resumed: {what} reaches {loaded.reach.unreadable[0]}, "
            "whose changes cannot be seen",
            stacklevel=4,
        )
    return loaded


def _files_named(*values: Loaded) -> list[str]:
    texts = (text for each in values for text in each.reach.texts)
    return [text for text in texts if not text.endswith(_NOT_DATA) and os.path.isfile(text)]


def _stacked(cell: Cell, runs: list[Arrays]) -> Arrays:
    shapes = [{name: array.shape for name, array in run.items()} for run in runs]
    for other in shapes:
        if other != shapes[0]:
            raise ValueError(f"one run of {cell} holds {shapes[0]}, but another {other}")
    return {name: np.stack([run[name] for run in runs]) for name in runs[0]}
