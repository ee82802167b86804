"""A fingerprint changes with all that can change a result, and with nothing else."""

import importlib
import sys

import numba
import numpy as np
import pytest

from rover_envs.toolkit import Reach, fingerprint
from tests.processes import printed, start

PRELUDE = """
import collections, dataclasses, enum, functools, logging, math, operator, re, threading, typing
import numpy as np
"""
# Each defines f, and gives another result when X goes from 1 to 2.
PROGRAMS = [
    "def f(): return X",
    "N = X\ndef f(): return [N for _ in range(3)]",
    "def f(a=X): return a",
    "def f(*, a=X): return a",
    "f = (lambda n: lambda: n)(np.arange(X, 4))",
    "f = (lambda n: [lambda: n, lambda: -n])(X)",
    "def g(n): return f(n - 1) + X\ndef f(n): return g(n)",
    "def f(a): return a in {'a', 'b', 'c', 'X'}",
    "S = {'a', 'b', ('c', X)}\ndef f(): return S",
    "D = dict([('a', 1), ('b', 2)][:: 3 - 2 * X])\ndef f(): return list(D)",
    "g = (np.min, np.max)[X - 1]\ndef f(a): return g(a)",
    "g = (np.sin, np.cos)[X - 1]\ndef f(a): return g(a)",
    "g = (math.sin, math.cos)[X - 1]\ndef f(a): return g(a)",
    "def f(a): return np.logXp(a)",
    "f = functools.partial(max, X)",
    "f = operator.itemgetter(X)",
    "f = {'a': X}.get",
    "f = functools.cache(lambda: X)",
    "f = np.vectorize(lambda a: a + X)",
    "import contextlib\n@contextlib.contextmanager\ndef f(): yield X",
    "def f(): return f.n\nf.n = X",
    "class A:\n def g(self): return X\nclass f(A): pass",
    "class A:\n @property\n def g(self): return X\nf = A()",
    "class A:\n __slots__ = 'n'\n def g(self): return self.n\na = A(); a.n = X; f = a.g",
    "@dataclasses.dataclass(frozen=True)\nclass A:\n n: int | None = 0\nf = A(X)",
    "@dataclasses.dataclass(slots=True)\nclass A:\n n: int\nf = A(X)",
    "@functools.cache\ndef f(n): return f(n - 1) if n else X",
    "import numba\nf = numba.njit(lambda: X)",
    "import abc\nclass f(abc.ABC):\n @abc.abstractmethod\n def g(self): return X",
    "class f(typing.NamedTuple):\n n: int = X",
    "f = collections.namedtuple('A', 'a bX')",
    "f = collections.defaultdict(lambda: X)",
    "class A(enum.Enum):\n B = X\nf = A.B",
    "f = np.dtype([('a', 'iX')])",
    "f = np.zeros(4).reshape(X, -1)",
    "f = np.array([None, X])",
    "f = np.float32(X)",
    "import numba\nf = (numba.float32, numba.int8[:])[X - 1]",
    "f = (1, 1.0, True)[X]",
    "f = np.random.default_rng(X)",
    "f = [re.compile('X'), logging.getLogger('a'), threading.Lock()]; f.append(f)",
    "class A: pass\nf = A(); f.peers = {f, X}",
    "nX = 0\ndef f(name): return globals()[name]",
]


def defined(source, file="<prompt>"):
    scope = {"__name__": "__main__"}
    exec(compile(PRELUDE + source, file, "exec"), scope)
    return scope["f"]


def digests(x):
    return [fingerprint(defined(program.replace("X", str(x)))) for program in PROGRAMS]


@pytest.mark.parametrize("program", PROGRAMS)
def test_it_follows_what_decides_the_result(program):
    one, again, two = (Reach(defined(program.replace("X", x))) for x in "112")
    assert one.unreadable == []
    assert one.digest == again.digest != two.digest


def test_it_is_the_same_in_another_process(pytestconfig):
    script = "from tests.core.test_fingerprint import digests; print(*digests(1))"
    output = printed(start(pytestconfig.rootpath, script, PYTHONHASHSEED="7"))
    assert output.decode().split() == digests(1)


def test_docstrings_comments_places_and_unreached_code_do_not_count():
    source = """
class A(typing.NamedTuple):
    DOC
    n: int
def f(a):
    DOC
    class B:
        DOC
        n = 2
    def g():
        DOC
        return None if a else 3
    return g, A, B, None
"""
    variants = [
        defined(source.replace("DOC", "")),
        defined(source.replace("DOC", "'One.'"), "elsewhere.py"),
        defined("\n\n" + source.replace("DOC", "'Two.' # why\n") + "def plot(): pass"),
    ]
    assert len(set(map(fingerprint, variants))) == 1


@pytest.mark.parametrize(
    "source",
    [
        "import helpers\ndef f(): return helpers.g()",
        "import helpers\ndef f(name): return getattr(helpers, name)()",
        "import helpers, pickle\nclass A:\n def __getstate__(self): return pickle.dumps(vars(self))"
        "\nf = A(); f.g = helpers.g",
    ],
)
def test_another_module_counts_as_it_is_loaded(source, tmp_path, monkeypatch, request):
    monkeypatch.syspath_prepend(tmp_path)
    request.addfinalizer(lambda: sys.modules.pop("helpers"))
    (tmp_path / "helpers.py").write_text("def g(): return 1")
    function = defined(source)
    before = fingerprint(function)
    (tmp_path / "helpers.py").write_text("def g(): return 22")
    assert fingerprint(function) == before
    importlib.reload(sys.modules["helpers"])
    assert fingerprint(defined(source)) != before


def test_what_is_compiled_or_cached_so_far_does_not_count():
    cached = defined("f = functools.cache(lambda a: a)")
    compiled = numba.njit(defined("f = lambda a: a"))
    before = fingerprint([cached, compiled])
    assert cached(1) == compiled(1)
    assert fingerprint([cached, compiled]) == before
    assert fingerprint(compiled) != fingerprint(numba.njit(fastmath=True)(compiled.py_func))


def test_the_names_in_import_statements_are_met():
    function = defined("def f(a):\n import one.two\n from .three import four\n return a.five")
    assert {"one.two", "three", "four"} <= Reach(function).texts
    assert "five" not in Reach(function).texts


@pytest.mark.parametrize("value", [(n for n in range(3)), np.frompyfunc(abs, 1, 1)])
def test_what_cannot_be_read_matches_nothing(value):
    assert Reach(value).unreadable
    assert fingerprint(value) != fingerprint(value)


def test_the_walk_enters_this_project_unless_told_not_to():
    function = defined("from rover_envs.toolkit import uniform\ndef f(s): return uniform(s)")
    assert "rover_envs.core.rng" in Reach(function).modules
    assert Reach(function, by_name=["rover_envs"]).modules == {"__main__"}
