"""Independent runs side by side: their seeds, their batches, and one progress bar over them."""

from collections.abc import Callable, Sequence
from contextlib import closing
from multiprocessing import current_process
from typing import TypeVar

import joblib
import numpy as np
from tqdm import tqdm

from baselines.experiments.workers import on_this_machine

RUNS_PER_BATCH = 8  # more than this and their networks no longer fit in the processor's cache

Item = TypeVar("Item")


def run_seeds(seed: int, n_runs: int) -> list[int]:
    """A seed for each run. Run r's does not depend on `n_runs`, and no two `seed`s share one."""
    words = np.random.SeedSequence(seed).generate_state(n_runs, np.uint64)
    return (words >> np.uint64(11)).tolist()  # 53 bits, which JSON readers keep exact


def in_batches(runs: Sequence[Item], size: int = RUNS_PER_BATCH) -> list[list[Item]]:
    """`runs` cut into lists of `size`, the last of which may be shorter."""
    return [list(runs[start : start + size]) for start in range(0, len(runs), size)]


def run_with_progress(jobs: Sequence[Callable[[], Item]]) -> list[Item]:
    """Call the jobs on all cores, under a bar that counts them.

    Args:
        jobs: Functions of no arguments.

    Returns:
        Their results, in the order of the jobs.
    """
    if min(len(jobs), joblib.cpu_count()) <= 1 or current_process().daemon:
        return [job() for job in tqdm(jobs, unit="job", smoothing=0)]
    with closing(on_this_machine(jobs)) as finished:
        results = dict(tqdm(finished, total=len(jobs), unit="job", smoothing=0))
    return [results[number] for number in range(len(jobs))]
