"""Kernels name the type of their state, so that mypy sees a misspelt field."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def untyped_holders(function):
    """The arguments that are `Any`, and named as a kernel's state is or read by field."""
    arguments = [each for each in function.args.args if each.annotation]
    untyped = {each.arg for each in arguments if ast.unparse(each.annotation) == "Any"}
    read = {ast.unparse(node.value) for node in ast.walk(function) if type(node) is ast.Attribute}
    return untyped & (read | {"state", "params"})


def test_no_kernel_takes_its_state_as_any():
    compiled, faults = 0, []
    for package in ("rover_envs", "predator_prey_env"):
        for path in (ROOT / package).rglob("*.py"):
            source = path.read_text("utf-8")
            if "core" not in path.parts[-3:] and ("@jit" in source or "Kernel(" in source):
                compiled += 1
                for node in ast.walk(ast.parse(source)):
                    if isinstance(node, ast.FunctionDef) and untyped_holders(node):
                        faults.append(f"{path.name}: {node.name}")
    assert compiled > 30
    assert faults == []


@pytest.mark.slow
def test_mypy_sees_a_misspelt_field(tmp_path):
    pytest.importorskip("mypy")
    path, misspelt = "rover_envs/rovers/scoring/visits.py", tmp_path / "visits.py"
    source = (ROOT / path).read_text("utf-8")
    misspelt.write_text(source.replace("params.first_open", "params.frist_open"), "utf-8")
    command = ["mypy", "--cache-dir", tmp_path, "--shadow-file", path, misspelt, path]
    run = subprocess.run([sys.executable, "-m", *command], cwd=ROOT, capture_output=True, text=True)
    assert '"Params" has no attribute "frist_open"' in run.stdout
