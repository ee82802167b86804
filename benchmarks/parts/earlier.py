"""This checkout beside an earlier one. Each has a process, and they take turns."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.cases import CLASSIC, FIRST_TASKS, PREDATOR_PREY, REQUIRED
from benchmarks.figures import Figure, for_goal
from benchmarks.goals import Goal
from benchmarks.timing import in_turns, one_core

_TIMER = Path(__file__).parents[1] / "earlier_timer.py"
_WORK = [
    *(f"{name} {env_id}" for name in ("make_batch", "learning") for env_id in FIRST_TASKS),
    *(f"planner {env_id}" for env_id in FIRST_TASKS),
    *(
        f"{name} {env_id}"
        for name in ("make_env", "make_vec", "reset", "making")
        for env_id in (CLASSIC, REQUIRED, PREDATOR_PREY)
    ),
    f"make_batch {PREDATOR_PREY}",
    f"own_rule {REQUIRED}",
]


def _start(checkout: Path) -> subprocess.Popen:
    variables = os.environ | {"PYTHONPATH": str(checkout)}
    command, pipe = [sys.executable, "-P", str(_TIMER)], subprocess.PIPE
    return subprocess.Popen(command, 1, stdin=pipe, stdout=pipe, env=variables, text=True)


def _seconds(timer: Any, work: str) -> float:
    print(work, file=timer.stdin)
    return float(timer.stdout.readline())


def figures(checkout: str) -> Iterator[Figure]:
    if not Path(checkout, "rover_envs").is_dir():
        raise ValueError(f"{checkout} is no checkout of this project")
    with one_core(), _start(_TIMER.parents[1]) as own, _start(Path(checkout)) as earlier:

        def ratio(work: str) -> float:
            return in_turns(partial(_seconds, own, work), partial(_seconds, earlier, work))[1]

        for rule in ("td", "paper"):
            yield for_goal(Goal.OPENMAS, rule, 1 / ratio(f"{rule} {PREDATOR_PREY}"), "× as fast")
        for work in _WORK:
            yield for_goal(Goal.KEEP, work, ratio(work), "× as long")
