"""Notes every input that a worker reads."""

import os
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from traceback import walk_stack
from types import CodeType
from typing import Any

from baselines.experiments.inputs import Inputs, Reads
from rover_envs.toolkit import OWN_PACKAGES, is_users_own

# What these read is no input of a run. A library's import counts by the library's version.
_MACHINERY = (
    *("importlib._bootstrap", "numba.", "rover_envs.core.jit.", "rover_envs.core.fingerprint."),
    *("baselines.experiments.inputs.", "tempfile.", "traceback.", "warnings.", "_py_warnings."),
)
_ABOUT_THE_MACHINE = "/proc/", "/sys/", os.devnull
_OUT_OF_SIGHT = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "socket.connect")


class Watch:
    """Hooks into this process for good, so it is only for a worker that serves one sweep.

    Args:
        ids: A digest of each id that the user has registered.
        token: Stands for an input that cannot be checked. No other sweep has it.
    """

    def __init__(self, ids: Mapping[str, str], token: str) -> None:
        self._inputs = Inputs(ids)
        self._token = token
        self._folder = os.getcwd()
        self._is_on = False
        self._thread = threading.local()
        self._reads: Reads = {}
        self._named: Reads = {}
        self._written: set[str] = set()
        self._made: set[str] = set()
        sys.addaudithook(self._audit)
        sys.meta_path.insert(0, self)
        self._watch_what_has_no_audit_event()

    @contextmanager
    def on(self, files: Iterable[str]) -> Iterator[None]:
        """Watch one call. Compiled code may read the `files` unseen, so they count in any case."""
        self._named |= {f"file {path}": self._inputs.digest(f"file {path}") for path in files}
        self._is_on = True
        try:
            yield
        finally:
            self._is_on = False

    def reads(self) -> Reads:
        """Those of all calls so far, since a cache may keep what an earlier one read."""
        named = {k: v for k, v in self._named.items() if k.partition(" ")[2] not in self._written}
        tested_outputs = {f"path {path}" for path in self._written}
        reads = named | {k: v for k, v in self._reads.items() if k not in tested_outputs}
        return reads | dict.fromkeys(self._inputs.edited() & reads.keys(), self._token)

    def find_spec(self, name: str, folders: Sequence[str] | None, *_: object) -> ModuleSpec | None:
        """Note the import of a user's module, or a user's import of a library."""
        if not self._is_on or getattr(self._thread, "is_finding", False):
            return None
        self._thread.is_finding = True  # the questions below come back to this finder
        try:
            is_own = is_users_own(name)
            importer = next(each for each in _callers() if not each.startswith("importlib"))
            is_library = name.partition(".")[0] not in (*sys.stdlib_module_names, *OWN_PACKAGES)
            if is_own or (is_library and (is_users_own(importer) or importer == "pkgutil")):
                self._reads[f"module {name}"] = self._inputs.digest(f"module {name}")
        finally:
            self._thread.is_finding = False
        spec = PathFinder.find_spec(name, folders) if is_own else None
        if spec and type(spec.loader) is SourceFileLoader:
            spec.loader = _FromSource(name, spec.loader.path)
            return spec
        return None

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _OUT_OF_SIGHT and self._is_for_the_run():
            self._reads[f"through {event}"] = self._token
        elif event == "rover_envs.id" and self._is_on:
            self._reads[f"id {arguments[0]}"] = self._inputs.digest(f"id {arguments[0]}")
        elif event == "os.mkdir":
            self._written.add(self._path(arguments[0]))
        elif event in ("os.listdir", "os.scandir"):
            self._note_path("folder", arguments[0] or ".")
        elif event in ("sqlite3.connect", "ctypes.dlopen") and arguments[0]:
            self._note_path("file", arguments[0])
        elif event == "open" and not isinstance(arguments[0], int):
            path, _, flags = arguments
            if str(path).endswith(".nbi") and "site-packages" not in str(path):
                # numba's cache on disk holds the globals of the day it was made.
                raise FileNotFoundError(path)
            if flags & (os.O_WRONLY | os.O_RDWR):
                self._written.add(self._path(path))
            if flags & (os.O_TRUNC | os.O_EXCL):
                self._made.add(self._path(path))
            if not flags & os.O_WRONLY:
                self._note_path("file", path)

    def _watch_what_has_no_audit_event(self) -> None:
        note, stat = self._note, os.stat
        arguments = vars(sys).pop("argv")

        class Environment(os._Environ):
            def __getitem__(self, name: Any) -> Any:
                note(f"variable {os.fsdecode(name)}")
                return super().__getitem__(name)

            def __iter__(self) -> Iterator[Any]:
                note("environment")
                return super().__iter__()

        def missing_from_sys(name: str) -> list[str]:
            if name != "argv":
                raise AttributeError(f"module 'sys' has no attribute {name!r}")
            note("sys.argv")
            return arguments

        def noted_stat(path: Any, **options: Any) -> os.stat_result:
            self._note_path("path", path)
            return stat(path, **options)

        for environment in (os.environ, getattr(os, "environb", os.environ)):
            environment.__class__ = Environment
        vars(sys)["__getattr__"] = missing_from_sys
        os.stat = noted_stat
        os.supports_follow_symlinks.add(noted_stat)

    def _note(self, name: str) -> None:
        if name not in self._reads and self._is_for_the_run():
            self._reads[name] = self._inputs.digest(name)

    def _note_path(self, kind: str, path: Any) -> None:
        if isinstance(path, int):
            return
        path = self._path(path)
        if path not in self._made and not path.startswith(_ABOUT_THE_MACHINE):
            self._note(f"{kind} {path}")

    def _path(self, path: Any) -> str:
        """A relative path stays one, since from another folder it means another file."""
        return os.fsdecode(path if os.getcwd() == self._folder else os.path.abspath(path))

    def _is_for_the_run(self) -> bool:
        """Whether the user's code is nearer on the stack than any of the machinery."""
        if not self._is_on:
            return False
        for module in _callers():
            if f"{module}.".startswith(_MACHINERY):
                return False
            if is_users_own(module):
                break
        return True


def _callers() -> Iterator[str]:
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe(1)))
    return (module for module in modules if module != __name__)


class _FromSource(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Cached bytecode misses an edit that keeps the file's size and its second."""
        return self.source_to_code(self.get_data(self.path), self.path)
