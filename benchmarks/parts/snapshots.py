"""`snapshot` and `restore`, in plain steps of their own task."""

from collections.abc import Iterator
from functools import partial

from benchmarks.figures import Figure, for_goal
from benchmarks.goals import Goal
from benchmarks.stepping import N_WORLDS, batch_step
from benchmarks.timing import in_turns, one_core, seconds_per_call
from rover_envs import list_envs, make_batch


def figures() -> Iterator[Figure]:
    with one_core():
        for env_id in list_envs():
            batch = make_batch(env_id, N_WORLDS)
            step = partial(batch_step, batch, budget=0.05)
            step()
            restore = partial(batch.restore, batch.snapshot())
            for name, call in ("snapshot", partial(batch.snapshot)), ("restore", restore):
                _, ratio = in_turns(partial(seconds_per_call, call, budget=0.05), step)
                yield for_goal(Goal.SNAPSHOT, f"{env_id}, {name}", ratio / N_WORLDS, "×")
