"""Imports run one way through the layers of docs/architecture.md."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def nodes_that_run(node):
    """All nodes but those under `if TYPE_CHECKING`."""
    if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from nodes_that_run(child)


def imports_in(pattern):
    """The modules of this distribution that the matching files import."""
    modules = set()
    for path in ROOT.glob(pattern):
        if path != ROOT / "rover_envs" / "__init__.py":
            for node in nodes_that_run(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Import):
                    modules |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom):
                    modules |= {f"{node.module}.{alias.name}" for alias in node.names}
    return {m for m in modules if m.startswith(("rover_envs", "predator_prey_env", "baselines"))}


@pytest.mark.parametrize(
    ("pattern", "allowed"),
    [
        ("rover_envs/core/**/*.py", ("rover_envs.core",)),
        ("rover_envs/api/*.py", ("rover_envs.core", "rover_envs.api", "rover_envs.rovers.tasks")),
        ("predator_prey_env/*.py", ("rover_envs.core", "predator_prey_env")),
    ],
)
def test_a_layer_imports_only_from_below(pattern, allowed):
    modules = imports_in(pattern)
    assert modules
    assert {module for module in modules if not module.startswith(allowed)} == set()


def test_the_rover_domain_knows_no_adapter_and_no_user():
    forbidden = ("rover_envs.api", "predator_prey_env", "baselines")
    assert {m for m in imports_in("rover_envs/rovers/**/*.py") if m.startswith(forbidden)} == set()
