"""Runs code in a fresh process, without this one's numba settings."""

import os
import subprocess
import sys


def start(folder, code, *args, **variables):
    """A process that imports the packages from `folder`."""
    inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    command, environment = [sys.executable, "-c", code, *args], inherited | variables
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE)


def printed(process):
    output, _ = process.communicate()
    assert process.returncode == 0
    return output
