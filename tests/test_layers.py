"""Imports run one way through the layers of docs/architecture.md."""

import ast
import re
from importlib import import_module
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
        ("predator_prey_env/**/*.py", ("rover_envs.core", "predator_prey_env")),
    ],
)
def test_a_layer_imports_only_from_below(pattern, allowed):
    modules = imports_in(pattern)
    assert modules
    assert {module for module in modules if not module.startswith(allowed)} == set()


def test_the_rover_domain_knows_no_adapter_and_no_user():
    forbidden = ("rover_envs.api", "rover_envs.credit", "predator_prey_env", "baselines")
    assert {m for m in imports_in("rover_envs/rovers/**/*.py") if m.startswith(forbidden)} == set()


def all_imports_of(module):
    """The modules of this distribution that one imports, even for type checking alone."""
    path = ROOT / module.replace(".", "/")
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom):
            parts = [f"{node.module}.{alias.name}" for alias in node.names]
            names = [part if is_module(part) else node.module for part in parts]
        yield from filter(is_module, names)


def is_module(name):
    path = ROOT / name.replace(".", "/")
    return path.with_suffix(".py").is_file() or (path / "__init__.py").is_file()


@pytest.mark.parametrize(
    "config",
    [
        "predator_prey_env.config",
        "rover_envs.api.adapter",
        *(f"rover_envs.rovers.{name}" for name in ("config", "settings", "tables")),
    ],
)
def test_no_circle_of_imports_passes_through_the_settings_or_the_adapters(config):
    reached = set()
    new = {config}
    while new:
        new = {each for module in new for each in all_imports_of(module)} - reached
        reached |= new
    assert "rover_envs.core.validation" in reached
    assert config not in reached


def test_shorthands_are_read_only_where_they_are_expanded_or_refused():
    shorthand = re.compile(r"config\.(task|blue_fraction|start_fraction|poi_layout|beta_\w+)\b")
    sources = (ROOT / "rover_envs").rglob("*.py")
    readers = {path.name for path in sources if shorthand.search(path.read_text("utf-8"))}
    assert readers == {"shorthands.py", "consistency.py"}


PUBLIC_MODULES = {
    "rover_envs",
    "predator_prey_env",
    *(f"rover_envs.{name}" for name in ("credit", "render", "toolkit")),
}


def is_public(name):
    """A public module, a name that it lists, or a name from one of the documented adapters."""
    module, _, last = name.rpartition(".")
    if name in PUBLIC_MODULES or name.startswith("baselines"):
        return True
    if module in PUBLIC_MODULES:
        return last in import_module(module).__all__
    documented = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    return module.startswith("rover_envs.api.") and f"from {module} import" in documented


@pytest.mark.parametrize("pattern", ["baselines/**/*.py", "examples/*.py"])
def test_baselines_and_examples_use_only_public_names(pattern):
    assert {name for name in imports_in(pattern) if not is_public(name)} == set()


def test_numbas_private_modules_are_imported_in_two_files_only():
    importers = {
        path.relative_to(ROOT).as_posix()
        for package in ("rover_envs", "predator_prey_env", "baselines")
        for path in (ROOT / package).rglob("*.py")
        if re.search(r"^\s*(from|import) numba\.(core|np)", path.read_text("utf-8"), re.MULTILINE)
    }
    assert importers == {"rover_envs/core/numba_internals.py", "rover_envs/core/numba_support.py"}
