"""Runs the code that a docs page shows."""

import re
import shlex
from pathlib import Path
from typing import Any

DOCS = Path(__file__).parent.parent / "docs"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]


def run_page(path: str | Path) -> dict[str, Any]:
    """Run the page's Python blocks in order, in one namespace, and return that namespace."""
    text = Path(path).read_text(encoding="utf-8")
    namespace = {"__name__": "__main__"}
    for block in re.finditer(r"^```python\n(.*?)^```$", text, re.MULTILINE | re.DOTALL):
        padding = "\n" * text.count("\n", 0, block.start(1))  # so tracebacks give the page's lines
        exec(compile(padding + block[1], str(path), "exec"), namespace)
    return namespace


def commands_in(path: Path) -> list[list[str]]:
    """Each command in the page's shell blocks, as words."""
    blocks = re.findall(r"^```sh\n(.*?)^```$", path.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    lines = "".join(blocks).replace("&&", "\n").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]
