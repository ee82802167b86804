"""Import, make and first step, each in a new process: python -m benchmarks.start_up"""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.timing import one_core, print_header, print_row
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
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            for name, limit in (("first time", 10), ("cached", 1)):
                start = time.perf_counter()
                command = [sys.executable, "-c", FIRST_STEP, env_id]
                subprocess.run(command, env=environment, check=True)
                seconds = time.perf_counter() - start
                print_row(f"{env_id}, {name}", seconds, seconds, "s", at_most=limit)


if __name__ == "__main__":
    print_header()
    with one_core():
        main()
