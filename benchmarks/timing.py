"""How every benchmark measures and prints. Machines drift, so results are ratios within a run."""

import os
import platform
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any


def seconds_per_call(
    work: Callable[[], Any], prepare: Callable[[], Any] = lambda: None, budget: float = 0.5
) -> float:
    """The median time of `work`, after a call to warm up. `prepare` runs before each, untimed."""
    prepare()
    work()
    times: list[float] = []
    deadline = time.perf_counter() + budget
    while len(times) < 3 or time.perf_counter() < deadline:
        prepare()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[len(times) // 2]


@contextmanager
def one_core() -> Iterator[None]:
    """Keep this thread, and the threads that it starts, on one core. Needs Linux."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def print_header() -> None:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "pettingzoo"))
    print(f"{platform.machine()}, Python {platform.python_version()}, {libraries}")


def print_row(
    work: str,
    seconds: float,
    ratio: float,
    unit: str,
    at_least: float | None = None,
    at_most: float | None = None,
) -> None:
    """One measurement, its ratio to a peer or the floor, and whether that meets its target."""
    verdict = ""
    if at_least is not None:
        verdict = f"target ≥ {at_least:g}: {'met' if ratio >= at_least else 'MISSED'}"
    if at_most is not None:
        verdict = f"target ≤ {at_most:g}: {'met' if ratio <= at_most else 'MISSED'}"
    print(f"{work:<52}{seconds * 1e6:>13,.2f} µs {ratio:>10,.2f} {unit:<16}{verdict}", flush=True)
