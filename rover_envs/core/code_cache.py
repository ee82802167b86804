"""Compiled kernels on disk. A file that cannot be read or written only costs a compile."""

import hashlib
import os
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

from rover_envs.core import numba_support

MAX_FILES = 256
_SUFFIX = ".kernel"
_CHECKSUM_BYTES = 32
_folder = cache(numba_support.cache_folder)


def load(name: str, build: str) -> bytes:
    """What was saved under this name and build; empty if it is missing or damaged."""
    if (folder := _folder()) is None:
        return b""
    path = folder / f"{name}-{build}{_SUFFIX}"
    content = b""
    with suppress(OSError):
        content = path.read_bytes()
        os.utime(path)  # the files that were used longest ago go first
    checksum, data = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    return data if hashlib.sha256(data).digest() == checksum else b""


def save(name: str, build: str, data: bytes) -> None:
    """Store `data` in place of every other build of this name."""
    if (folder := _folder()) is None:
        return
    partial = folder / f"{uuid.uuid4().hex}{_SUFFIX}"
    with suppress(OSError):
        try:
            _make_room(folder, name)
            partial.write_bytes(hashlib.sha256(data).digest() + data)
            partial.replace(folder / f"{name}-{build}{_SUFFIX}")
        finally:
            partial.unlink(missing_ok=True)


def _make_room(folder: Path, name: str) -> None:
    newest_first = sorted(folder.glob(f"*{_SUFFIX}"), key=os.path.getmtime, reverse=True)
    for age, path in enumerate(newest_first, 1):
        if age >= MAX_FILES or path.name.startswith(f"{name}-"):
            path.unlink(missing_ok=True)
