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
from typing import TypeVar

import tyro

from baselines.experiments.provenance import Record, versions

Args = TypeVar("Args")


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
        out = flags.pop("out")
        self._overwrite = flags.pop("overwrite")
        self._files = list(files)
        self._settings = json.loads(json.dumps({"script": name, **flags}, default=str))
        defaults = {field.name: field.default for field in fields(args)}  # type: ignore[arg-type]
        changed = {flag: value for flag, value in flags.items() if value != defaults[flag]}
        self._path = Path(out).expanduser() if out else Path("results", _folder_name(name, changed))
        if out and not self._overwrite:
            try:
                self._record(self._path).refuse_to_overwrite()
            except FileExistsError as error:
                raise SystemExit(str(error)) from None
        self._path.mkdir(parents=True, exist_ok=True)

    def claim(self) -> Path:
        """Record the flags, and return the folder: a numbered one if another run is in the way."""
        path = self._path.resolve() if self._path.name in ("", "..") else self._path
        names = (f"{path.name}-{n}" if n > 1 else path.name for n in count(1))
        records = (self._record(path.with_name(name)) for name in names)
        record = next(each for each in records if self._overwrite or not each.obstacle())
        record.write(files=self._files, versions=versions())
        return record.path.parent

    def _record(self, folder: Path) -> Record:
        return Record(folder / "settings.json", self._files, {"settings": self._settings})


def _folder_name(name: str, changed: dict[str, object]) -> str:
    full = name
    for flag, value in changed.items():
        full += f"_{flag}-{'-'.join(map(str, value)) if isinstance(value, tuple) else value}"
    safe = re.sub(r"[^\w.-]", "-", full)[:100]
    return (
        safe if safe == full else f"{safe}_{hashlib.sha256(ascii(full).encode()).hexdigest()[:8]}"
    )
