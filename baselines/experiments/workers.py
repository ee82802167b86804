"""Where calls run. Both ways yield (number, result) as each call finishes."""

import os
import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import nullcontext
from typing import Any, TypeVar

import joblib

Result = TypeVar("Result")
_WORKERS = threading.Lock()  # joblib has one set, which another thread would replace in mid-run


def _numbered(number: int, call: Callable[[], Result]) -> tuple[int, Result]:
    return number, call()


def _end_with_parent(parent: int, *_: object) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":  # elsewhere an orphan keeps its parent's id
        threading.Thread(target=watch, daemon=True).start()


def on_this_machine(
    calls: Sequence[Callable[[], Result]], code: str = "", n_workers: int | None = None
) -> Generator[tuple[int, Result], None, None]:
    """Run in workers that end when this process does.

    Args:
        calls: Functions of no arguments. A single one runs in this process.
        code: Workers that were started for another value of this are replaced.
        n_workers: The most calls at once; by default one per core. With 1, all run in this process.

    Yields:
        A call's place in `calls`, and its result.
    """
    surroundings = code, os.getcwd(), dict(os.environ)
    n_workers = max(1, min(len(calls), n_workers or joblib.cpu_count()))
    pool = joblib.Parallel(
        n_workers,
        backend="loky",
        batch_size=1,
        return_as="generator_unordered",
        initializer=_end_with_parent,
        initargs=(os.getpid(), surroundings),  # joblib keeps its workers while these stay equal
    )
    with _WORKERS if n_workers > 1 else nullcontext():
        yield from pool(joblib.delayed(_numbered)(*each) for each in enumerate(calls))


def on_cluster(
    calls: Sequence[Callable[[], Result]], address: str
) -> Generator[tuple[int, Result], None, None]:
    """Run on a Ray cluster whose nodes have this package installed.

    Args:
        calls: Functions of no arguments.
        address: That of a running cluster.

    Yields:
        A call's place in `calls`, and its result.
    """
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
        task: Any = ray.remote(_numbered)
        pending = [task.remote(*each) for each in enumerate(calls)]
        while pending:
            (ready,), pending = ray.wait(pending)
            yield ray.get(ready)
    finally:
        for unfinished in pending:
            ray.cancel(unfinished)
        if not connected_already:
            ray.shutdown()
