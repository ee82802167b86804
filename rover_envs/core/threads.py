"""Runs a kernel over worlds on several threads. numba's own pool does not survive a fork."""

import os
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import Any

from rover_envs.core.jit import Kernel

MAX_THREADS = 256


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool per process: a forked child inherits the object but not its threads."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="rover_envs")


def run_over_worlds(kernel: Kernel, n_worlds: int, n_threads: int, *args: Any) -> int:
    """Call `kernel(first, stop, *args)` on a share of the worlds per thread; sum the results."""
    if n_threads == 1:
        return kernel.run(0, n_worlds, *args)
    kernel.run(0, 0, *args)  # compiles once, not on every thread
    own, *others = pairwise(n_worlds * thread // n_threads for thread in range(n_threads + 1))
    futures = [_pool(os.getpid()).submit(kernel.run, *share, *args) for share in others]
    try:
        return kernel.run(*own, *args) + sum(future.result() for future in futures)
    finally:
        wait(futures)
