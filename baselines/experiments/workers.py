"""Where a sweep's calls run. Both ways yield (number, result) as each call finishes."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import joblib

Calls = Sequence[Callable[[], Any]]


def _numbered(number: int, call: Callable[[], Any]) -> tuple[int, Any]:
    return number, call()


def on_this_machine(calls: Calls) -> Iterator[tuple[int, Any]]:
    """On all cores."""
    n_workers = max(1, min(len(calls), joblib.cpu_count()))
    pool = joblib.Parallel(n_workers, batch_size=1, return_as="generator_unordered")
    return pool(joblib.delayed(_numbered)(*each) for each in enumerate(calls))


def on_cluster(calls: Calls, address: str) -> Iterator[tuple[int, Any]]:
    """On a running Ray cluster, whose nodes have this package installed."""
    if address == "local":
        raise ValueError("give the address of a running Ray cluster; leave it out to run here")
    try:
        import ray
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError('a cluster needs Ray: pip install ".[ray]"') from error

    connected_already = ray.is_initialized()
    ray.init(address, ignore_reinit_error=True)
    pending = []
    try:
        task = ray.remote(_numbered)
        pending = [task.remote(*each) for each in enumerate(calls)]
        while pending:
            (ready,), pending = ray.wait(pending)
            yield ray.get(ready)
    finally:
        for unfinished in pending:
            ray.cancel(unfinished)
        if not connected_already:
            ray.shutdown()
