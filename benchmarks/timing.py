"""How every benchmark measures: in CPU time, which other jobs disturb little."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any

_SHORTEST_SAMPLE = 2e-4  # seconds; reading the clock takes a microsecond


def seconds_per_call(
    work: Callable[[], Any],
    prepare: Callable[[], Any] | None = None,
    budget: float = 0.2,
    clock: Callable[[], float] = time.process_time,
) -> float:
    """The median time of `work`, after a call to warm up. `prepare` runs before each, untimed."""

    def sample(n_calls: int) -> float:
        if prepare:
            prepare()
        start = clock()
        for _ in range(n_calls):
            work()
        return (clock() - start) / n_calls

    sample(1)
    times, deadline = list[float](), clock() + budget
    while len(times) < 3 or clock() < deadline:
        is_short = times and not prepare
        times.append(sample(1 + int(_SHORTEST_SAMPLE / times[-1]) if is_short else 1))
    return median(times)


def seconds_of(work: Callable[[], Any], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    work()
    return clock() - start


def in_turns(
    own: Callable[[], float], other: Callable[[], float], n_turns: int = 5
) -> tuple[float, float]:
    """The median of one measurement, and of its ratio to another. Turns alternate, for drift."""
    turns = [(own(), other()) for _ in range(n_turns)]
    return median(first for first, _ in turns), median(first / second for first, second in turns)


@contextmanager
def one_core() -> Iterator[None]:
    """Keep this thread, and the threads that it starts, on one core. Needs Linux."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
