"""Where calls run. Both ways start new processes, and yield (number, result) as each finishes."""

import os
import threading
import time
import uuid
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import as_completed
from typing import Any, TypeVar

import joblib
from joblib.externals.loky import ProcessPoolExecutor

from baselines.experiments.inputs import THREAD_LIMITS

Result = TypeVar("Result")


def _end_with_parent(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":  # elsewhere an orphan keeps its parent's id
        threading.Thread(target=watch, daemon=True).start()


def on_this_machine(
    calls: Sequence[Callable[[], Result]], n_workers: int | None = None
) -> Generator[tuple[int, Result], None, None]:
    """Run in workers that end when this process does.

    Args:
        calls: Functions of no arguments.
        n_workers: The most calls at once; by default one per core.

    Yields:
        A call's place in `calls`, and its result.
    """
    n_workers = min(len(calls), n_workers or joblib.cpu_count())
    threads = str(max(1, joblib.cpu_count() // n_workers))
    limits = {name: os.environ.get(name, threads) for name in THREAD_LIMITS}
    pool = ProcessPoolExecutor(
        n_workers, initializer=_end_with_parent, initargs=(os.getpid(),), env=limits
    )
    try:
        pending = {pool.submit(call): number for number, call in enumerate(calls)}
        for done in as_completed(pending):
            yield pending.pop(done), done.result()
        pool.shutdown()  # lets the workers flush what they printed
    finally:
        pool.shutdown(kill_workers=True)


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
    pending: dict[Any, int] = {}
    try:
        # Ray keeps its workers apart by their environment, so this one gets new ones.
        environment = {"env_vars": {"ROVER_ENVS_SWEEP": uuid.uuid4().hex}}
        task: Any = ray.remote(runtime_env=environment)(lambda call: call())
        pending = {task.remote(call): number for number, call in enumerate(calls)}
        while pending:
            (ready,), _ = ray.wait(list(pending))
            yield pending.pop(ready), ray.get(ready)
    finally:
        for unfinished in pending:
            ray.cancel(unfinished)
        if not connected_already:
            ray.shutdown()
