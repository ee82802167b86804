"""What the example scripts share: reading their flags, and a folder for each run's results."""

import hashlib
import io
import json
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import fields
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import tyro

from baselines.experiments.provenance import versions
from baselines.storage import replacing

Args = TypeVar("Args")
_RECORD, _FORMAT_VERSION = "settings.json", 1


def parse_flags(kind: type[Args], description: str | None, program: str | None = None) -> Args:
    """Read the command line, and keep a character that the output cannot show from being fatal.

    Args:
        kind: A dataclass with a field per flag.
        description: The top of `--help`.
        program: How `--help` names the command.

    Returns:
        The flags' values.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    return tyro.cli(kind, description=description, prog=program)


def run_command(
    main: Callable[[Args], None], kind: type[Args], description: str | None, module: str
) -> None:
    """Call `main` with the flags of `python -m module`. Bad input gets one line of error."""
    try:
        main(parse_flags(kind, description, f"python -m {module}"))
    except (ValueError, OSError, ModuleNotFoundError) as error:
        raise SystemExit(f"error: {error}") from error


class ResultsFolder:
    """Where one run of a script writes. Make it before the work, and `claim` it after.

    Without `--out`, it is `results/NAME`, followed by the flags that differ from their defaults.
    Files that other flags made are replaced only with `--overwrite`.

    Args:
        name: The script's name.
        args: A dataclass of the flags, among them `out` and `overwrite`.
        files: The names of the files that the run will write.
    """

    def __init__(self, name: str, args: object, files: Iterable[str]) -> None:
        flags = dict(vars(args))
        out, self._overwrite = flags.pop("out"), flags.pop("overwrite")
        self._files = list(files)
        self._settings = json.loads(json.dumps({"script": name, **flags}, default=str))
        defaults = {field.name: field.default for field in fields(args)}  # type: ignore[arg-type]
        changed = {flag: value for flag, value in flags.items() if value != defaults[flag]}
        self._path = Path(out).expanduser() if out else Path("results", _folder_name(name, changed))
        if out and not self._is_free(self._path):
            raise SystemExit(
                f"{out} holds the files of another run. Choose another --out, or pass --overwrite."
            )
        self._path.mkdir(parents=True, exist_ok=True)

    def claim(self) -> Path:
        """Record the flags, and return the folder: a numbered one if another run is in the way."""
        path = self._path.resolve() if self._path.name in ("", "..") else self._path
        names = (f"{path.name}-{n}" if n > 1 else path.name for n in count(1))
        folder = next(filter(self._is_free, map(path.with_name, names)))
        # An earlier run's files must not stand beside this run's record.
        for name in (*self._files, *_record_in(folder).get("files", ())):
            (folder / Path(name).name).unlink(missing_ok=True)
        record = {"format_version": _FORMAT_VERSION, "settings": self._settings}
        record |= {"files": self._files, "versions": versions()}
        with replacing(folder / _RECORD) as file:
            file.write(json.dumps(record, indent=1).encode())
        return folder

    def _is_free(self, folder: Path) -> bool:
        is_empty = not any((folder / name).exists() for name in (_RECORD, *self._files))
        return self._overwrite or is_empty or _record_in(folder).get("settings") == self._settings


def _record_in(folder: Path) -> dict[str, Any]:
    try:
        record = dict(json.loads((folder / _RECORD).read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}
    return record if record.keys() >= {"format_version", "settings", "files"} else {}


def _folder_name(name: str, changed: dict[str, object]) -> str:
    full = name
    for flag, value in changed.items():
        full += f"_{flag}-{'-'.join(map(str, value)) if isinstance(value, tuple) else value}"
    safe = re.sub(r"[^\w.-]", "-", full)[:100]
    return (
        safe if safe == full else f"{safe}_{hashlib.sha256(ascii(full).encode()).hexdigest()[:8]}"
    )
