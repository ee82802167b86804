"""Shares worlds between threads. numba's own pool does not survive a fork."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

from rover_envs.core.jit import Kernel

MAX_THREADS = 256
Share = TypeVar("Share")


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool per process: a forked child inherits the object but not its threads."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="rover_envs")


def shares_of(n_worlds: int, n_threads: int) -> list[tuple[int, int]]:
    """The first world of each thread, and the one after its last."""
    return list(pairwise(n_worlds * thread // n_threads for thread in range(n_threads + 1)))


def run_on_threads(work: Callable[..., int], shares: Sequence[Share], *args: Any) -> int:
    """Call `work(share, *args)` for each share on a thread of its own; sum the results."""
    if len(shares) == 1:
        return work(shares[0], *args)
    futures = []
    try:
        for share in shares[1:]:
            futures.append(_pool(os.getpid()).submit(work, share, *args))
        return work(shares[0], *args) + sum(future.result() for future in futures)
    finally:
        wait(futures)


def run_over_worlds(kernel: Kernel, n_worlds: int, n_threads: int, *args: Any) -> int:
    """Call `kernel(first, stop, *args)` on a share of the worlds per thread; sum the results."""
    if n_threads == 1:
        return kernel.run(0, n_worlds, *args)
    return run_on_threads(lambda share: kernel.run(*share, *args), shares_of(n_worlds, n_threads))
