"""Every benchmark, each in a process of its own: python -m benchmarks"""

import subprocess
import sys

for name in (
    "rovers",
    "scenarios",
    "credit",
    "predator_prey",
    "vector",
    "start_up",
    "memory",
    "matrix",
):
    print(f"\n== benchmarks.{name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
