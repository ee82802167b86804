"""The pieces of Markdown that the written pages share."""

import json
from collections.abc import Mapping

WRITTEN_BY = "<!-- Written by `python -m manual`. Edit the code, not this page. -->"


def literal(value: object) -> str:
    """A setting's value, as a user would type it."""
    if isinstance(value, str):
        return json.dumps(value)
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{literal(key)}: {literal(each)}' for key, each in value.items())}}}"
    return str(value)
