"""Import, make and first step, each in a new process: python -m benchmarks.start_up"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from timeit import timeit

from benchmarks.timing import one_core, print_header, print_row, seconds_per_call
from rover_envs import list_envs

FIRST_STEP = """
import sys, rover_envs
env = rover_envs.make_env(sys.argv[1])
env.reset()
env.step({agent: env.action_space(agent).sample() for agent in env.agents})
"""


def main() -> None:
    for env_id in list_envs():
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-c", FIRST_STEP, env_id]
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            run = partial(subprocess.run, command, env=environment, check=True)
            first, cached = timeit(run, number=1), seconds_per_call(run, budget=3)
        print_row(f"{env_id}, first time", first, first, "s", at_most=5)
        print_row(f"{env_id}, cached", cached, cached, "s", at_most=1)


if __name__ == "__main__":
    print_header()
    with one_core():
        main()
