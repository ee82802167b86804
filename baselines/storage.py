"""Files of arrays and settings: versioned, written atomically, and free of pickle."""

import json
import os
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from rover_envs.toolkit import is_policy

PathLike = str | os.PathLike[str]
Json: TypeAlias = Any  # read from a file, so only its reader can say what it holds
HEADER = "header"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError)


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
    path = Path(path).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def save(
    path: PathLike, kind: str, version: int, settings: Mapping[str, object], /, **arrays: np.ndarray
) -> None:
    """Write an .npz whose `header` entry is JSON with the kind, the version and the settings.

    Args:
        path: Where to write.
        kind: What the file holds, in words.
        version: The version of that kind's format.
        settings: JSON data.
        **arrays: The other entries.
    """
    header = json.dumps({"kind": kind, "version": version, "settings": settings})
    # np.savez would take some names of arrays for arguments of its own.
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, array in dict(**{HEADER: np.array(header)}, **arrays).items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, np.asarray(array), allow_pickle=False)


def load(
    path: PathLike, kind: str, *versions: int
) -> tuple[dict[str, Json], dict[str, np.ndarray]]:
    """Read a file that `save` wrote.

    Args:
        path: The file.
        kind: What it must hold.
        *versions: The versions of the format that the caller can read.

    Returns:
        Its settings, and its arrays by name.

    Raises:
        ValueError: If it is damaged, or of another kind or version.
    """
    with Path(path).expanduser().open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                arrays = dict(archive)
            header = json.loads(str(arrays.pop(HEADER)))
            found_kind, found_version = header["kind"], header["version"]
            settings = dict(header["settings"])
        except (*_DAMAGE, OSError, NotImplementedError) as error:
            raise ValueError(f"{path} is damaged, or is not a saved {kind}: {error}") from error
    if found_kind != kind:
        raise ValueError(f"{path} holds a {found_kind}, not a {kind}")
    if found_version not in versions:
        readable = " and ".join(map(str, versions))
        raise ValueError(
            f"{path} has format version {found_version}; this release reads version {readable}"
        )
    return settings, arrays


def plain_data(place: str, value: object, for_code: Callable[[str, object], object]) -> Json:
    """A copy of `value` as JSON would give it back, with numpy's numbers and arrays as Python's.

    Args:
        place: What to call the value in errors.
        value: Numbers, text, and lists and dicts of them, in which functions and rules may stand.
        for_code: Given the place of a function or rule, and itself, gives what takes its place.

    Returns:
        The copy.
    """
    if isinstance(value, str | int | float | None):
        return json.loads(json.dumps(value))
    if is_policy(value) or is_dataclass(value):  # any function passes for a policy
        return for_code(place, value)
    if hasattr(value, "tolist"):
        return plain_data(place, value.tolist(), for_code)
    if isinstance(value, Mapping):
        return {
            key if isinstance(key, str) else json.dumps(plain_data(place, key, for_code)): (
                plain_data(f"{place}[{key!r}]", each, for_code)
            )
            for key, each in value.items()
        }
    if isinstance(value, Sequence) and not isinstance(value, bytes):
        return [plain_data(place, each, for_code) for each in value]
    raise TypeError(
        f"{place} may hold only numbers, text, lists, dicts and functions, not {value!r}"
    )
