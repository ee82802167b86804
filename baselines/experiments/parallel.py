"""Jobs side by side on all cores, under one progress bar."""

import tempfile
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from tqdm import tqdm

RUNS_PER_BATCH = 8  # more than this and their networks no longer fit in the processor's cache


def run_seeds(seed: int, n_runs: int) -> list[int]:
    """A seed for each run. Run r's does not depend on `n_runs`, and no two `seed`s share one."""
    words = np.random.SeedSequence(seed).generate_state(n_runs, np.uint64)
    return (words >> np.uint64(11)).tolist()  # 53 bits, which JSON readers keep exact


def in_batches(runs: Sequence[Any], size: int = RUNS_PER_BATCH) -> list[list[Any]]:
    return [list(runs[start : start + size]) for start in range(0, len(runs), size)]


def run_with_progress(jobs: Sequence[Callable[..., Any]], total: int, unit: str) -> list[Any]:
    """Call each job as `job(progress=...)`; it reports each amount of work as it finishes it."""
    finished = threading.Event()
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        tqdm(total=total, unit=unit, smoothing=0.05) as bar,
    ):
        done = np.memmap(Path(folder, "progress"), np.int64, "w+", shape=len(jobs))

        def watch() -> None:
            while not finished.wait(0.2):
                bar.update(int(done.sum()) - bar.n)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        calls = (joblib.delayed(_call)(job, done, number) for number, job in enumerate(jobs))
        try:
            return joblib.Parallel(min(len(jobs), joblib.cpu_count()), batch_size=1)(calls)
        finally:
            finished.set()
            watcher.join()
            bar.update(int(done.sum()) - bar.n)


def _call(job: Callable[..., Any], done: np.ndarray, number: int) -> Any:
    return job(progress=partial(_add, np.asarray(done), number))


def _add(done: np.ndarray, number: int, amount: int) -> None:
    done[number] += amount
