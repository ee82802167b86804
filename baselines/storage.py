"""Files of arrays and settings: versioned, written atomically, and free of pickle."""

import json
import os
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

PathLike = str | os.PathLike[str]
_HEADER = "header"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError)


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
    path = Path(path)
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
    path: PathLike, kind: str, version: int, settings: Mapping[str, Any], **arrays: np.ndarray
) -> None:
    """Write an .npz whose `header` entry is JSON with the kind, the version and the settings."""
    header = json.dumps({"kind": kind, "version": version, "settings": settings})
    with replacing(path) as file:
        np.savez_compressed(file, **{_HEADER: np.array(header)}, **arrays)  # type: ignore[arg-type]


def load(path: PathLike, kind: str, version: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The settings and arrays of a file that `save` wrote with this kind and version."""
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                arrays = dict(archive)
            header = json.loads(str(arrays.pop(_HEADER)))
            found_kind, found_version = header["kind"], header["version"]
            settings = dict(header["settings"])
        except (*_DAMAGE, OSError, NotImplementedError) as error:
            raise ValueError(f"{path} is damaged, or is not a saved {kind}: {error}") from error
    if found_kind != kind:
        raise ValueError(f"{path} holds a {found_kind}, not a {kind}")
    if found_version != version:
        raise ValueError(
            f"{path} has format version {found_version}; this release reads version {version}"
        )
    return settings, arrays
