"""Measure everything, and put the figures into the pages: python -m benchmarks"""

import os
import platform
import re
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

import tyro

from benchmarks.pages import MACHINE, PAGES, goals_table, refreshed
from benchmarks.parts import PARTS

ALL = (*PARTS, "matrix")


def _machine() -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy"))
    return (
        f"Measured on {os.cpu_count()} cores of {(processor or [platform.machine()])[0]}, "
        f"with Python {platform.python_version()}, {libraries}.\n"
    )


def main(
    parts: tuple[str, ...] = ALL, /, benchmarl: Path | None = None, earlier: Path | None = None
) -> None:
    """Run each part in a process of its own. One that fails leaves its stored figures as they are.

    Args:
        parts: The parts to measure.
        benchmarl: A folder that holds BenchMARL, VMAS and the TorchRL that they take.
        earlier: A checkout of an earlier version, to compare with.
    """
    if unknown := set(parts) - set(ALL):
        sys.exit(f"there is no part {unknown.pop()!r}: choose from {', '.join(ALL)}")
    folders, failed = {"collection": benchmarl, "earlier": earlier}, []
    for part in parts:
        folder, start = folders.get(part), time.monotonic()
        if part in folders and folder is None:
            print(f"\n== {part}: left out, since its folder was not given")
            continue
        print(f"\n== {part}", flush=True)
        command = ["benchmarks.figures", part, *([str(folder.resolve())] if folder else [])]
        if part == "matrix":
            command = ["benchmarks.matrix", "--store"]
        variables = os.environ | {"OMP_NUM_THREADS": "1"}
        if subprocess.run([sys.executable, "-m", *command], env=variables).returncode:
            failed.append(part)
        print(f"== {part} took {time.monotonic() - start:.0f} s")
    MACHINE.write_text(_machine(), "utf-8")
    for page in PAGES:
        page.write_text(refreshed(page), "utf-8")
    print(f"\n{goals_table()}")
    if failed:
        sys.exit(f"These failed, and keep their stored figures: {', '.join(failed)}")


if __name__ == "__main__":
    tyro.cli(main)
